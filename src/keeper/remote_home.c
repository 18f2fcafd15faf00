#include "keeper/remote_home.h"

#include "adapter/spec.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "keeper/consent.h"

#include <math.h>
#include <unistd.h>

#define MAX_CREDENTIAL_BYTES 256

char *remote_home_path(const json_t *launch_info, const char *folder, const char *name)
{
    return xasprintf("%s/%s%s%s", json_get_text(launch_info, "remote_home"), folder,
                     name ? "/" : "", name ?: "");
}

static bool complete_credential(json_t *launch_info, struct error *err)
{
    const char *path = json_get_text(launch_info, "credential_file");
    AUTO_BUF(credential);
    buf_puts(&credential, json_get_text(launch_info, "credential"));
    if (path && !fs_read(path, MAX_CREDENTIAL_BYTES, &credential, err))
        return FAIL(err, err->code, "%s; the server and the nodes must share that folder",
                    err->message);
    if (path)
        unlink(path);
    json_put_text(launch_info, "credential", credential.data);
    return true;
}

bool remote_home_open(json_t *launch_info, struct error *err)
{
    static const char *const folders[] = {"logs", "state", "kept", "transit"};
    if (!complete_credential(launch_info, err))
        return false;
    AUTO_FREE char *temporary = fs_resolve(str_empty(getenv("TMPDIR")) ? "/tmp" : getenv("TMPDIR"));
    AUTO_FREE char *top = fs_join(temporary, "hacoo-keeper-XXXXXX"), *secret = random_id("", 48);
    if (!mkdtemp(top))
        return FAIL(err, E_BACKEND_ERROR, "cannot make a folder in %s: %m; set TMPDIR", temporary);
    json_put_text(launch_info, "remote_home", top);
    json_put_text(launch_info, "secret", secret);
    for (size_t i = 0; i < COUNT(folders); i++) {
        AUTO_FREE char *path = fs_join(top, folders[i]);
        if (!fs_make_folders(path, 0700, err))
            return false;
    }
    return true;
}

void remote_home_close(const json_t *launch_info)
{
    if (json_get(launch_info, "remote_home"))
        fs_remove_tree(json_get_text(launch_info, "remote_home"));
}

static void adapt_sandbox(const json_t *launch_info, json_t *wire, const char *old_state)
{
    EDIT_SPEC(sandbox, wire);
    AUTO_FREE char *state = remote_home_path(launch_info, "state", NULL);
    spec_move_state(sandbox, old_state, state);
    /* The place has started the keeper as that account already. */
    if (json_get_integer(sandbox->account, "uid", -1) == getuid())
        json_decref(TAKE(sandbox->account));
    json_array_append(sandbox->hidden, json_get(launch_info, "remote_home"));
}

static void relocate(json_t *launch_info, json_t *spec, const json_t *from_server, const char *key,
                     const char *folder, const char *name)
{
    AUTO_FREE char *path = remote_home_path(launch_info, folder, name);
    json_put_text(spec, key, path);
    if (json_get_text(from_server, key))
        json_object_set(json_get(launch_info, "server_names"), path, json_get(from_server, key));
}

static void relocate_saved_states(const json_t *launch_info, json_t *spec)
{
    JSON_EACH_PAIR(id, step, json_get(spec, "steps")) {
        const char *name = basename(json_get_text_or(step, "saved", ""));
        AUTO_FREE char *path = remote_home_path(launch_info, "state", name);
        if (str_is_name(name))
            json_put_text(step, "saved", path);
        else
            json_object_del(step, "saved");
    }
}

static void check_folders(json_t *spec)
{
    AUTO_ERROR(err);
    AUTO_SPEC(sandbox) = sandbox_spec_read(json_get(spec, "sandbox"));
    SPEC_EACH_MOUNT(mount, sandbox)
    if (mount->flags & MOUNT_GUARDED && !(mount->flags & MOUNT_OPTIONAL) && !fs_exists(mount->path))
        error_set(&err, E_NOT_FOUND,
                  "the tool's machine cannot reach %s; name a workdir and inputs that it shares",
                  mount->path);
    if (err.code)
        json_put(spec, "error", json_from_error(&err));
}

/* A device always has bubblewrap. A node need not, unless the tool itself runs in it. */
static json_t *archive_limits(const json_t *launch_info, const json_t *spec)
{
    AUTO_SPEC(tool) = sandbox_spec_read(json_get(spec, "sandbox"));
    if (!json_get(launch_info, "spec") && tool->limits.isolation != ISOLATION_NATIVE)
        return json_make("{ss}", "isolation", "none");
    double most = fmin(tool->limits.most[LIMIT_DISK_GB] ?: INFINITY,
                       json_get_number(launch_info, "max_transfer_gb", INFINITY));
    return isfinite(most) ? json_make("{sf}", "disk_gb", most) : json_object();
}

json_t *remote_home_adapt_spec(json_t *launch_info, const json_t *from_server)
{
    json_t *spec = consent_spec(launch_info, from_server), *probe = json_get(spec, "probe");
    adapt_sandbox(launch_info, json_get(spec, "sandbox"), json_get_text(spec, "state_folder"));
    adapt_sandbox(launch_info, json_get(probe, "sandbox"), NULL);
    AUTO_FREE char *cache = remote_home_path(launch_info, "transit", "versions");
    if (probe && !json_get(launch_info, "spec"))
        json_put_text(probe, "cache", cache);
    json_t *known = json_get(spec, "known_answers");
    adapt_sandbox(launch_info, json_get(known, "sandbox"), NULL);
    if (known && !json_get(launch_info, "spec") && !json_get_flag(known, "cache_is_shared"))
        json_put_text(known, "cache", cache);
    json_put(launch_info, "archive_limits", archive_limits(launch_info, spec));
    json_put(launch_info, "server_names", json_object());
    relocate(launch_info, spec, from_server, "state_folder", "state", NULL);
    relocate(launch_info, spec, from_server, "logs", "logs", NULL);
    relocate(launch_info, spec, from_server, "log", "logs", "job.log");
    relocate(launch_info, spec, from_server, "workspace", "kept", NULL);
    relocate(launch_info, spec, NULL, "folder", "job", NULL);
    relocate(launch_info, spec, NULL, "kept_folder", "inputs", "own");
    relocate_saved_states(launch_info, spec);
    if (str_empty(json_get_text(spec, "head")))
        check_folders(spec);
    return spec;
}

/* As it stands inside a JSON string. */
static char *escaped(const char *text)
{
    AUTO_JSON json_t *string = json_from_text(text);
    AUTO_FREE char *quoted = json_text(string);
    return xstrndup(quoted + 1, strlen(quoted) - 2);
}

char *remote_home_adapt_result(const json_t *launch_info, const json_t *result)
{
    char *text = json_text(result);
    JSON_EACH_PAIR(ours, theirs, json_get(launch_info, "server_names")) {
        AUTO_FREE char *old = escaped(ours), *new = escaped(json_string_value(theirs));
        if (!strstr(text, old))
            continue;
        AUTO_FREE char *before = text;
        struct buf after = {0};
        const char *rest = before;
        for (const char *found; (found = strstr(rest, old)); rest = found + strlen(old)) {
            buf_add(&after, rest, (size_t)(found - rest));
            buf_puts(&after, new);
        }
        buf_puts(&after, rest);
        text = buf_take(&after);
    }
    return text;
}
