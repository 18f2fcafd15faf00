#include "sandbox/limits.h"

#include "base/str.h"

#include <math.h>

const char *const LIMIT_NAMES[] = {"cpu_cores", "memory_gb",     "io_mbps",
                                   "disk_gb",   "max_processes", "timeout_sec"};
const char *const ISOLATION_NAMES[] = {"native", "podman", "docker", "none"};
static const char *const NETWORK_NAMES[] = {NULL, "none", "license", "host"};

/* A name that is absent or unknown gives the first, which is the default. */
static int place_of(const char *name, const char *const *names, int last)
{
    while (last > 0 && !str_eq(name, names[last]))
        last--;
    return last;
}

struct limits limits_read(const json_t *object)
{
    struct limits limits = {
        place_of(json_get_text(object, "isolation"), ISOLATION_NAMES, ISOLATION_NONE),
        place_of(json_get_text(object, "network"), NETWORK_NAMES, NETWORK_HOST)};
    for (int which = 0; which < LIMIT_COUNT; which++)
        limits.most[which] = json_get_number(object, LIMIT_NAMES[which], 0);
    return limits;
}

json_t *limits_write(struct limits limits, const char *image)
{
    json_t *object = json_make("{ss* ss* ss*}", "isolation",
                               limits.isolation ? ISOLATION_NAMES[limits.isolation] : NULL,
                               "network", NETWORK_NAMES[limits.network], "image", image);
    for (int which = 0; which < LIMIT_COUNT; which++) {
        double most = limits.most[which];
        if (most > 0)
            json_put(object, LIMIT_NAMES[which],
                     most == floor(most) && most < 0x1p53 ? json_integer((json_int_t)most)
                                                          : json_real(most));
    }
    return object;
}

void limits_lower(struct limits *limits, enum limit which, double most)
{
    if (most > 0)
        limits->most[which] = fmin(most, limits->most[which] ?: most);
}

static bool widens(const json_t *granted, const char *key, const json_t *wish)
{
    if (json_is_number(wish))
        return json_number_value(wish) > json_get_number(granted, key, json_number_value(wish));
    const char *choice = json_string_value(wish);
    if (str_eq(key, "network"))
        return place_of(choice, NETWORK_NAMES, NETWORK_HOST) >
               (int)(limits_read(granted).network ?: NETWORK_NONE);
    if (str_eq(key, "isolation")) {
        const char *given = json_get_text_or(granted, key, "native");
        return !str_eq(choice, given) && !(str_eq(given, "none") && str_eq(choice, "native"));
    }
    return !json_equal(wish, json_get(granted, key));
}

bool limits_in_container(struct limits limits)
{
    return limits.isolation == ISOLATION_PODMAN || limits.isolation == ISOLATION_DOCKER;
}

json_t *limits_tighten(const json_t *granted, const json_t *wanted, struct error *err)
{
    AUTO_JSON json_t *limits = json_is_object(granted) ? json_deep_copy(granted) : json_object();
    JSON_EACH_PAIR(key, wish, wanted) {
        if (json_is_null(wish))
            continue;
        if (widens(granted, key, wish)) {
            AUTO_FREE char *asked = json_text(wish);
            AUTO_FREE char *given =
                json_get(granted, key) ? json_text(json_get(granted, key)) : xstrdup("the default");
            return FAIL_NULL(err, E_DENIED,
                             "sandbox.%s %s goes beyond what this tool is allowed (%s). A caller "
                             "can only tighten limits; ask an admin to change the tool's sandbox",
                             key, asked, given);
        }
        json_object_set(limits, key, wish);
    }
    return TAKE(limits);
}
