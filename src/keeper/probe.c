/* What is kept is the output, so a new pattern or capability in the adapter shows at once. */
#include "keeper/probe.h"

#include "adapter/version.h"
#include "base/clock.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "keeper/batch.h"

#include <sys/stat.h>

#define SHOWN_BYTES 300

bool probe_is_unseen(const struct sandbox_spec *sandbox)
{
    return sandbox->setup || limits_in_container(sandbox->limits);
}

static char *cache_file(const json_t *probe, const struct sandbox_spec *spec)
{
    AUTO_BUF(key);
    json_write(&key, spec->argv);
    json_write(&key, spec->env);
    buf_puts(&key, spec->image ?: "");
    struct stat program;
    if (stat(json_string_value(json_array_get(spec->argv, 0)), &program) == 0)
        buf_printf(&key, " %lu %ld %ld.%ld", program.st_ino, program.st_size,
                   program.st_ctim.tv_sec, program.st_ctim.tv_nsec);
    if (probe_is_unseen(spec))
        buf_printf(&key, " %s %.0f", spec->setup ?: "", clock_wall() / PROBE_UNSEEN_SEC);
    return fs_join(json_get_text(probe, "cache"), digest_of(key.data, key.length).hex);
}

json_t *probe_version(const json_t *probe, bool afresh, struct watch *watch, struct error *err)
{
    const json_t *adapter = json_get(probe, "adapter");
    AUTO_SPEC(sandbox) = sandbox_spec_read(json_get(probe, "sandbox"));
    AUTO_FREE char *file = cache_file(probe, sandbox);
    AUTO_BUF(kept);
    json_t *version = !afresh && fs_read(file, 4 * TRANSCRIPT_TAIL_BYTES, &kept, NULL)
                          ? version_read(adapter, buf_text(&kept))
                          : NULL;
    if (version)
        return version;

    AUTO_TRANSCRIPT(transcript, NULL);
    AUTO_JSON json_t *end = batch_run(sandbox, watch, &transcript, NULL, err);
    if (!end)
        return NULL;
    if (watch->stopped)
        return FAIL_NULL(err, E_CANCELLED, "the tool was still being asked for its version");
    AUTO_JSON json_t *output = transcript_tail(&transcript, TRANSCRIPT_TAIL_BYTES);
    if ((version = version_read(adapter, json_string_value(output)))) {
        fs_make_folders(json_get_text(probe, "cache"), 0700, NULL);
        fs_replace(file, json_string_value(output), json_string_length(output), 0600, NULL);
        return version;
    }
    AUTO_JSON json_t *shown = transcript_tail(&transcript, SHOWN_BYTES);
    return FAIL_NULL(err, E_BACKEND_ERROR,
                     "the tool printed no version (%s, after \"%s\"); give it an adapter whose "
                     "`version` has the right `args` and `pattern`",
                     json_get_text(end, "termination"), json_string_value(shown));
}

static void add_uses(json_t *uses, const json_t *spec, const json_t *call)
{
    const char *method = json_get_text(call, "method");
    AUTO_JSON json_t *more =
        method ? version_uses_of_call(spec, method, json_get(call, "arguments")) : NULL;
    json_array_extend(uses, more);
}

bool probe_admits_op(const json_t *spec, const json_t *request, json_t *warnings, struct error *err)
{
    const json_t *adapter = json_get(json_get(spec, "probe"), "adapter");
    if (!adapter)
        return true;
    AUTO_JSON json_t *uses = json_array();
    add_uses(uses, spec, request);
    add_uses(uses, spec, json_get(request, "measure"));
    JSON_EACH(candidate, json_get(request, "candidates"))
        JSON_EACH(call, json_get(candidate, "calls"))
            add_uses(uses, spec, call);
    return version_admits(adapter, json_get(spec, "version"), uses, warnings, err);
}
