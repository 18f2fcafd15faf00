#include "device/command.h"

#include "base/config.h"
#include "base/fs.h"
#include "base/schema.h"
#include "base/str.h"
#include "base/yaml.h"
#include "device/shares.h"
#include "sandbox/sandbox.h"
#include "wire/device.h"

#define DEFAULT_TIMEOUT_SEC 3600
/* Of each stream, this much of the start and as much of the end is kept. */
#define KEPT_BYTES ((size_t)128 << 10)
#define MAX_COMMAND_BYTES 32768

/* Nobody has agreed to a read-only command, so it may not weigh on the owner's machine. */
static const double UNASKED_LIMITS[LIMIT_COUNT] = {
    [LIMIT_TIMEOUT_SEC] = 600, [LIMIT_MEMORY_GB] = 2, [LIMIT_PROCESSES] = 256};

static json_t *limits_of(const json_t *message)
{
    struct limits limits = {.most[LIMIT_TIMEOUT_SEC] =
                                json_get_number(message, "timeout_sec", DEFAULT_TIMEOUT_SEC)};
    struct limits of_device = limits_read(json_get(config(), "sandbox"));
    for (int which = 0; which < LIMIT_COUNT; which++) {
        limits_lower(&limits, which, of_device.most[which]);
        if (json_get_flag(message, "read_only"))
            limits_lower(&limits, which, UNASKED_LIMITS[which]);
    }
    return limits_write(limits, NULL);
}

json_t *command_order(json_t *message, const json_t *shares, struct error *err)
{
    AUTO_JSON json_t *params = yaml_literal(DEVICE_COMMAND_PARAMS);
    AUTO_JSON json_t *schema = schema_of_params(params), *asked = json_object();
    json_copy_members(asked, message, "command", "read_only", "folder", "timeout_sec", NULL);
    if (!schema_check(schema, asked, NULL, err))
        return NULL;
    AUTO_FREE char *words = json_join(json_get(asked, "command"), " ");
    if (strlen(words) > MAX_COMMAND_BYTES)
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "the command is too long for its owner to read");
    AUTO_FREE char *folder = shares_resolve(shares, json_get_text_or(asked, "folder", "."), err);
    if (!folder)
        return NULL;
    bool read_only = json_get_flag(asked, "read_only");
    return json_make("{ss sO sb so so ss so}", "kind", "command", "command",
                     json_get(asked, "command"), "read_only", read_only, "folder",
                     json_from_text(folder), read_only ? "readable" : "writable",
                     json_deep_copy(shares), "network", read_only ? "none" : "host", "limits",
                     limits_of(asked));
}

static struct sandbox_spec *sandbox_of(const json_t *order, const json_t *shares)
{
    json_t *command = json_get(order, "command");
    struct sandbox_spec *spec = sandbox_spec_new();
    /* The shell finds the program, and the words stay its arguments. */
    if (json_is_string(command))
        json_add_words(spec->argv, "/bin/bash", "-c", "--", json_string_value(command), NULL);
    else
        json_add_words(spec->argv, "/bin/bash", "-c", "exec -- \"$@\"", "hacoo", NULL);
    json_array_extend(spec->argv, command);
    spec->cwd = xstrdup(json_get_text(order, "folder"));
    spec->limits = limits_read(json_get(order, "limits"));
    spec->limits.network = limits_read(order).network;
    JSON_EACH(path, json_get(order, "readable"))
        sandbox_spec_mount(spec, json_string_value(path), MOUNT_GUARDED);
    JSON_EACH(path, json_get(order, "writable"))
        sandbox_spec_mount(spec, json_string_value(path), MOUNT_GUARDED | MOUNT_WRITABLE);
    shares_protect(spec, shares);
    return spec;
}

static json_t *text_of(struct capture_output *output)
{
    if (output->total > 2 * KEPT_BYTES)
        buf_printf(&output->first, "\n[%zu bytes left out]\n", output->total - 2 * KEPT_BYTES);
    buf_add(&output->first, buf_text(&output->last), output->last.length);
    return json_from_bytes(buf_text(&output->first), output->first.length);
}

json_t *command_run(const json_t *order, const json_t *shares, int stop_fd, struct error *err)
{
    AUTO_SPEC(spec) = sandbox_of(order, shares);
    AUTO_CAPTURE(capture, KEPT_BYTES, KEPT_BYTES, .errors_apart = true, .stop_fd = &stop_fd);
    AUTO_JSON json_t *end = sandbox_run(spec, &capture, err);
    if (!end)
        return NULL;
    bool ok = str_eq(json_get_text(end, "termination"), "exited") &&
              json_get_integer(end, "exit_code", -1) == 0;
    json_t *result =
        json_make("{sb so so sb}", "ok", ok, "stdout", text_of(&capture.out), "stderr",
                  text_of(&capture.errors), "truncated",
                  capture.out.total > 2 * KEPT_BYTES || capture.errors.total > 2 * KEPT_BYTES);
    json_copy_members(result, end, "exit_code", "termination", NULL);
    return result;
}
