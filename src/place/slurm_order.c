#include "place/slurm_order.h"

#include "base/config.h"
#include "base/fs.h"
#include "base/schema.h"
#include "base/str.h"
#include "base/yaml.h"

#include <math.h>

#define RESOURCES                                                 \
    "cores: {type: integer, minimum: 1, maximum: 65535}, "        \
    "memory_gb: {type: number, minimum: 0.004, maximum: 1e6}, "   \
    "minutes: {type: integer, minimum: 1, maximum: 1e7}, "        \
    "partition: {type: string, pattern: '^\\w[\\w.-]{0,63}$'}, "  \
    "license: {type: array, maxItems: 32, items: {type: string, " \
    "pattern: '^\\w[\\w.@-]{0,127}(:[1-9]\\d{0,5})?$'}}"

SETTINGS("slurm: {type: object, properties: {" RESOURCES ", "
         "submit: {type: string}, query: {type: string}, cancel: {type: string}, "
         "poll_s: {type: number, minimum: 0.01}, keeper: {type: string, pattern: '^/'}, "
         "folder: {type: string}, env: {type: object, additionalProperties: {type: string}}}}")

static void add_option(json_t *options, const char *name, const char *value)
{
    double number;
    if (str_eq(name, "license") && !json_get(options, name))
        json_put(options, name, json_array());
    if (str_eq(name, "license"))
        json_array_append_new(json_get(options, name), json_from_text(value));
    else if (!str_eq(name, "partition") && str_to_number(value, &number))
        json_put(options, name, json_real(number));
    else
        json_put_text(options, name, value);
}

json_t *slurm_order_options(const char *argument, struct error *err)
{
    AUTO_JSON json_t *options = json_object();
    AUTO_FREE char *list = xstrdup(argument);
    for (char *rest = *list ? list : NULL, *value; (value = strsep(&rest, ","));) {
        const char *name = str_trim(strsep(&value, "="));
        if (!value || (json_get(options, name) && !str_eq(name, "license")))
            return FAIL_NULL(
                err, E_ARGUMENT_ERROR,
                "place: '%.80s' %s; write such as slurm:cores=4,minutes=90,license=drc:2", name,
                value ? "is given twice" : "has no value");
        add_option(options, name, str_trim(value));
    }
    AUTO_JSON json_t *schema = yaml_literal("{type: object, properties: {" RESOURCES "}}");
    AUTO_ERROR(fault);
    return schema_check(schema, options, NULL, &fault)
               ? TAKE(options)
               : FAIL_NULL(err, E_ARGUMENT_ERROR, "place: %s", fault.message);
}

static void put_whole(json_t *variables, const char *name, double amount)
{
    if (amount > 0)
        json_put(variables, name, json_format("%.0f", ceil(amount)));
}

json_t *slurm_order_variables(const struct place_order *order, struct error *err)
{
    AUTO_JSON json_t *options = slurm_order_options(order->argument, err);
    if (!options)
        return NULL;
    /* What the caller lets the sandbox use is what the job needs. */
    const json_t *limits = json_get(order->request, "sandbox");
    AUTO_JSON json_t *wanted = json_copy(json_get(config(), "slurm")) ?: json_object();
    json_copy_members(wanted, limits, "memory_gb", NULL);
    json_object_set(wanted, "cores", json_get(limits, "cpu_cores"));
    json_object_update(wanted, options);

    json_t *variables = json_object();
    put_whole(variables, "HACOO_CORES", json_get_number(wanted, "cores", 0));
    put_whole(variables, "HACOO_MEMORY_MB", json_get_number(wanted, "memory_gb", 0) * 1024);
    put_whole(variables, "HACOO_MINUTES", json_get_number(wanted, "minutes", 0));
    AUTO_FREE char *licenses = json_join(json_get(wanted, "license"), ",");
    json_put_text(variables, "HACOO_LICENSES", licenses);
    json_put_text(variables, "HACOO_PARTITION", json_get_text(wanted, "partition"));
    return variables;
}

static void add_quoted(struct buf *script, const char *text)
{
    buf_putc(script, '\'');
    for (; *text; text++) {
        if (*text == '\'')
            buf_puts(script, "'\\'");
        buf_putc(script, *text);
    }
    buf_putc(script, '\'');
}

char *slurm_order_script(const json_t *launch_info, const char *file, char **other_half)
{
    const char *credential = json_get_text(launch_info, "credential");
    size_t half = strlen(credential) / 2;
    *other_half = xstrdup(credential + half);
    AUTO_JSON json_t *shown = json_deep_copy(launch_info);
    json_put(shown, "credential", json_stringn(credential, half));
    json_put_text(shown, "credential_file", file);

    AUTO_FREE char *own_keeper = fs_installed("hacoo-keeper"), *text = json_text(shown);
    struct buf script = {0};
    buf_puts(&script, "#!/bin/sh\n"
                      "TMPDIR=$(mktemp -d) && export TMPDIR || exit\n"
                      "trap 'rm -rf \"$TMPDIR\"' EXIT\n"
                      "trap 'exit 143' INT TERM\n");
    add_quoted(&script, json_get_text_or(json_get(config(), "slurm"), "keeper", own_keeper));
    buf_printf(&script, " <<'LAUNCH_INFO'\n%s\nLAUNCH_INFO\n", text);
    return buf_take(&script);
}
