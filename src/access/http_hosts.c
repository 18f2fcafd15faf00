#include "access/http_hosts.h"

#include "base/config.h"
#include "base/str.h"
#include "server/endpoint.h"
#include "wire/socket.h"
#include "wire/url.h"

SETTINGS("allowed_hosts: {type: string}")

static json_t *own_hosts, *named_hosts;
static bool on_loopback;

static json_t *split_names(const char *list)
{
    AUTO_FREE char *copy = xstrdup(list);
    json_t *names = json_array();
    for (char *rest = copy, *name; (name = strsep(&rest, ", "));)
        if (*name)
            json_array_append_new(names, json_from_text(name));
    return names;
}

void http_hosts_init(int fd)
{
    AUTO_URL(public, endpoint_url());
    AUTO_FREE char *own =
        xasprintf("localhost,127.0.0.1,[::1],%s,%s", json_get_text(config(), "host"), public.host);
    own_hosts = split_names(own);
    named_hosts = split_names(json_get_text_or(config(), "allowed_hosts", ""));
    on_loopback = socket_is_loopback(fd);
}

/* `authority` is host[:port]. */
static size_t host_length(const char *authority)
{
    return *authority == '[' ? strcspn(authority, "]") + 1 : strcspn(authority, ":");
}

static bool is_among(const json_t *hosts, const char *authority)
{
    size_t length = host_length(authority);
    JSON_EACH(host, hosts)
        if (json_string_length(host) == length &&
            strncasecmp(json_string_value(host), authority, length) == 0)
            return authority[length] == '\0' ||
                   (authority[length] == ':' &&
                    !authority[length + 1 + strspn(authority + length + 1, "0123456789")]);
    return false;
}

/* Another port of this host, or of loopback, may be another user's server. */
static bool is_allowed_origin(const char *origin, const char *host)
{
    const char *mark = str_starts(origin, "http") ? strstr(origin, "://") : NULL;
    const char *authority = mark ? mark + 3 : NULL, *url = endpoint_url();
    if (!authority)
        return false;
    if (str_eq(authority, host) || (str_starts(url, origin) && strchr("/", url[strlen(origin)])))
        return true;
    size_t length = host_length(authority);
    bool is_this_host =
        host && host_length(host) == length && strncasecmp(host, authority, length) == 0;
    return !is_this_host && is_among(named_hosts, authority);
}

bool http_hosts_check(const char *host, const char *origin, struct error *err)
{
    if (on_loopback && host && !is_among(own_hosts, host) && !is_among(named_hosts, host))
        return FAIL(err, E_DENIED,
                    "the Host '%.80s' is not this server's; add it to HACOO_ALLOWED_HOSTS", host);
    if (origin && !is_allowed_origin(origin, host))
        return FAIL(err, E_DENIED,
                    "the Origin '%.80s' may not call this server; name it in HACOO_PUBLIC_URL, or "
                    "another host in HACOO_ALLOWED_HOSTS",
                    origin);
    return true;
}
