#include "server/endpoint.h"

#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "wire/socket.h"
#include "wire/tls.h"

#include <limits.h>
#include <unistd.h>

SETTINGS("tls: {type: boolean}\n"
         "tls_certificate: {type: string}\n"
         "tls_key: {type: string}\n"
         "behind_tls_proxy: {type: boolean, default: false}\n"
         "public_url: {type: string, pattern: '^https?://[^/#?\\s]+(/[^#?\\s]*)?$'}\n"
         "public_trust: {type: string}")

static struct tls_server *tls;
static char *url;

static bool open_tls(struct error *err)
{
    AUTO_FREE char *certificate = config_path("tls_certificate"), *key = config_path("tls_key");
    if (key && !certificate)
        return FAIL(err, E_ARGUMENT_ERROR, "tls_key is set; set tls_certificate too");
    if (!certificate) {
        certificate = config_in_home("tls.pem");
        if (!fs_exists(certificate) && !tls_generate(certificate, err))
            return false;
    }
    return (tls = tls_server_new(certificate, key ?: certificate, err)) != NULL;
}

static char *own_url(void)
{
    char name[HOST_NAME_MAX + 1] = "";
    const char *host = json_get_text(config(), "host");
    if (!host[strspn(host, "0.:[]")] && gethostname(name, sizeof name - 1) == 0)
        host = name;
    AUTO_FREE char *address = socket_address(host, (int)json_get_integer(config(), "http_port", 0));
    return xasprintf("%s://%s", tls ? "https" : "http", address);
}

bool endpoint_open(bool on_loopback, struct error *err)
{
    bool needed = !on_loopback && !json_get_flag(config(), "behind_tls_proxy");
    bool wanted = json_get(config(), "tls") ? json_get_flag(config(), "tls")
                                            : needed || json_get(config(), "tls_certificate") ||
                                                  json_get(config(), "tls_key");
    if (needed && !wanted)
        return FAIL(err, E_DENIED,
                    "%s is not loopback, and tokens would cross the network in the clear; leave "
                    "HACOO_TLS on, or put a TLS proxy in front and set HACOO_BEHIND_TLS_PROXY=1",
                    json_get_text(config(), "host"));
    if (wanted && !open_tls(err))
        return false;
    url = xstrdup(json_get_text(config(), "public_url")) ?: own_url();
    while (str_ends(url, "/"))
        url[strlen(url) - 1] = '\0';
    return true;
}

struct tls_server *endpoint_tls(void)
{
    return tls;
}

const char *endpoint_pin(void)
{
    return tls ? tls_server_pin(tls) : NULL;
}

const char *endpoint_url(void)
{
    return url;
}

char *endpoint_link_address(const char *path)
{
    const char *rest = url + strlen("http"), *trust = json_get_text(config(), "public_trust");
    if (*rest != 's')
        return xasprintf("ws%s%s", rest, path);
    if (trust || !tls || json_get_flag(config(), "behind_tls_proxy"))
        return xasprintf("ws%s%s#%s", rest, path, trust ?: "system");
    /* A site's certificate is renewed with a new key, and then its authority vouches for it. */
    return xasprintf("ws%s%s#%s%s", rest, path, endpoint_pin(),
                     json_get(config(), "tls_certificate") ? ";system" : "");
}
