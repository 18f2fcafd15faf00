/* Defaults that depend on the kit, on the tools that are installed, or on earlier parameters. */
#include "flow/flow.h"

#include "base/str.h"
#include "flow/expression.h"

/* Adds the names `kit` and `installed`. A kit that does not exist is null, and a stage says so. */
static bool add_site(json_t *names, struct client *client, struct error *err)
{
    AUTO_JSON json_t *pdks = client_call(client, "api_pdk_list", NULL, NULL, err);
    AUTO_JSON json_t *site =
        pdks ? client_call(client, "api_describe_tools", NULL, NULL, err) : NULL;
    json_t *installed = json_array();
    JSON_EACH(tool, json_get(site, "tools"))
        if (json_get_flag(tool, "installed"))
            json_array_append(installed, json_get(tool, "name"));
    json_put(names, "installed", installed);
    json_put(names, "kit", NULL);
    JSON_EACH(pdk, pdks)
        if (str_eq(json_get_text(pdk, "name"), json_get_text(names, "pdk")))
            json_object_set(names, "kit", pdk);
    return site != NULL;
}

/* The first entry of `default_if` whose condition holds, or else one for the plain default. */
static json_t *choose(const json_t *schema, const json_t *names, struct error *err)
{
    JSON_EACH(entry, json_get(schema, "default_if")) {
        AUTO_JSON json_t *holds = expression_value(json_get_text_or(entry, "when", ""), names, err);
        if (!holds)
            return NULL;
        if (expression_is_true(holds))
            return json_incref(entry);
    }
    return json_make("{sO?}", "value", json_get(schema, "default"));
}

json_t *flow_choose_defaults(const json_t *template, json_t *params, struct client *client,
                             char **where, struct error *err)
{
    AUTO_JSON json_t *names = json_copy(params), *chosen = json_object(), *reasons = json_object();
    JSON_EACH_PAIR(name, schema, json_get(template, "params")) {
        if (!json_get(schema, "default_if"))
            continue;
        json_object_set(params, "reasons", reasons);
        if (json_get(params, name))
            continue;
        if (!json_get(names, "installed") && !add_site(names, client, err))
            return NULL;
        AUTO_JSON json_t *entry = choose(schema, names, err);
        if (!entry) {
            *where = xasprintf("params.%s.default_if", name);
            return NULL;
        }
        json_object_set(reasons, name, json_get(entry, "reason"));
        json_object_set(chosen, name, json_get(entry, "value"));
        json_object_update(names, chosen);
    }
    json_object_update(params, chosen);
    return TAKE(chosen);
}
