/* What a piece of work must lease. A caller can add to what its tool takes, never leave it out. */
#include "base/config.h"
#include "base/str.h"
#include "license/license.h"
#include "license/pools.h"

SETTINGS("license_max_priority: {type: object, additionalProperties: {enum: [low, normal, high]}}")

#define DEFAULT_LIFE_SECONDS 3600

const char *license_highest_priority(const struct caller *caller)
{
    /* An agent that runs on an admin's token has the role's name but not its rights. */
    const char *role =
        caller->for_agent && str_eq(caller->role, "admin") ? "engineer" : caller->role;
    return json_get_text_or(json_get(config(), "license_max_priority"), role,
                            caller_can(caller, CAN_ADMIN) ? "high" : "normal");
}

json_t *license_terms(const struct caller *caller, const json_t *wanted, struct error *err)
{
    const char *most = license_highest_priority(caller);
    const char *asked = json_get_text_or(wanted, "priority", str_eq(most, "low") ? most : "normal");
    if (lease_priority_parse(asked) > lease_priority_parse(most))
        return FAIL_NULL(err, E_UNAUTHORIZED,
                         "this token, of the role %s, may ask for a licence at priority %s at "
                         "most; an admin can raise that with the setting license_max_priority",
                         caller->role, most);
    json_t *terms = json_make("{ss}", "priority", asked);
    json_copy_members(terms, wanted, "feature", "timeout_sec", "wait_sec", NULL);
    return terms;
}

/* Raises each feature's seats to the number of times that `license` names it. */
static void add_features(json_t *features, const json_t *license, bool only_pooled)
{
    json_t *named = json_get(license, "feature");
    AUTO_JSON json_t *names = json_is_string(named) ? json_make("[O]", named) : json_incref(named);
    AUTO_JSON json_t *counts = json_object();
    JSON_EACH(name, names) {
        const char *feature = json_string_value(name);
        json_int_t seats = json_get_integer(counts, feature, 0) + 1;
        json_put(counts, feature, json_integer(seats));
        if (seats > json_get_integer(features, feature, 0) &&
            (!only_pooled || license_pool_find(feature, NULL)))
            json_put(features, feature, json_integer(seats));
    }
}

bool license_order_fits(const json_t *order, long copies, struct error *err)
{
    JSON_EACH_PAIR(feature, seats, json_get(order, "features")) {
        const struct lease_pool *pool = license_pool_find(feature, err);
        if (!pool)
            return false;
        if (copies * json_integer_value(seats) > pool->seats)
            return FAIL(err, E_LICENSE_UNAVAILABLE,
                        "this takes %lld of %s, whose pool has only %ld; an admin can change that "
                        "with api_license_pool_set",
                        copies * json_integer_value(seats), feature, pool->seats);
    }
    return true;
}

json_t *license_order(const char *owner, const char *tool, const json_t *adapter,
                      const json_t *site, const json_t *wanted, struct error *err)
{
    AUTO_JSON json_t *order =
        json_make("{ss ss* s{} ss sf}", "owner", owner, "tool", tool, "features", "priority",
                  json_get_text_or(wanted, "priority", "normal"), "life_sec",
                  json_get_number(wanted, "timeout_sec", DEFAULT_LIFE_SECONDS));
    json_copy_members(order, wanted, "wait_sec", NULL);
    /* An adapter knows nothing of this site, which need not count that feature at all. */
    const json_t *of_site = json_get(site, "license");
    add_features(json_get(order, "features"), of_site ? of_site : json_get(adapter, "license"),
                 !of_site);
    add_features(json_get(order, "features"), wanted, false);
    return license_order_fits(order, 1, err) ? TAKE(order) : NULL;
}

void license_explain_refusal(const json_t *order, struct error *err)
{
    AUTO_BUF(text);
    JSON_EACH_PAIR(feature, seats, json_get(order, "features")) {
        AUTO_FREE char *standing = license_pool_standing(feature);
        buf_printf(&text, "%s; ", standing);
    }
    error_set(err, E_LICENSE_UNAVAILABLE,
              "no licence was free within %g s: %sgive a longer wait_sec to queue for one, and see "
              "api_license_status",
              json_get_number(order, "wait_sec", 0), buf_text(&text));
}
