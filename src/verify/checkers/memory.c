/* Each remembered value is a file of its own in the state folder, named by the hash of its key. */
#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "verify/checkers/files.h"

static char *place_of(const struct check *check, const char *key)
{
    return xasprintf("%s/checkers/%.32s.json", check->context->state_folder,
                     digest_of_text(key).hex);
}

json_t *check_recall(const struct check *check, const char *key)
{
    AUTO_FREE char *path = place_of(check, key);
    return json_load_file(path, JSON_DECODE_ANY, NULL);
}

bool check_remember(const struct check *check, const char *key, json_t *value, struct error *err)
{
    AUTO_FREE char *path = place_of(check, key), *folder = fs_parent(path);
    AUTO_FREE char *text = json_text(value);
    json_decref(value);
    return fs_make_folders(folder, 0700, err) && fs_replace(path, text, strlen(text), 0600, err);
}

json_t *check_recall_data(const struct check *check)
{
    json_t *data = check_recall(check, "data");
    return data ? data : json_object();
}

bool check_remember_data(const struct check *check, const char *key, json_t *value,
                         struct error *err)
{
    json_t *data = check_recall_data(check);
    json_put(data, key, value);
    return check_remember(check, "data", data, err);
}

bool check_pin(const struct check *check, const char *path, struct error *err)
{
    /* The engine guards these, and their owner may edit them between runs. */
    if (files_protected(check, path))
        return true;
    AUTO_FREE char *key = xasprintf("pin %s", path);
    AUTO_JSON json_t *pinned = check_recall(check, key);
    AUTO_BUF(bytes);
    if (!files_read_bytes(check, path, &bytes, err))
        return false;
    struct digest now = digest_of(buf_text(&bytes), bytes.length);
    if (!pinned)
        return check_remember(check, key, json_string(now.hex), err);
    return str_eq(json_string_value(pinned), now.hex) ||
           REFUSE(check, "%s has changed since the run began. The check rests on it: put it back.",
                  path);
}
