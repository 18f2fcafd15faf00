/* The workflow's `template`: a folder of text files from which the agent starts in {OUT}. */
#include "verify/mission.h"

#include "base/fs.h"
#include "base/str.h"
#include "verify/checkers/files.h"

#include <fts.h>

/* Only a known {{NAME}} is replaced, since Verilog has double braces of its own. */
static char *render(const char *text, const json_t *variables)
{
    AUTO_BUF(out);
    for (const char *at = text; *at;) {
        size_t length = str_starts(at, "{{") ? strcspn(at + 2, "{}\n") : 0;
        AUTO_FREE char *name =
            length && str_starts(at + 2 + length, "}}") ? xstrndup(at + 2, length) : NULL;
        const char *value = name ? json_get_text(variables, str_trim(name)) : NULL;
        buf_add(&out, value ?: at, value ? strlen(value) : 1);
        at += value ? length + strlen("{{}}") : 1;
    }
    return buf_take(&out);
}

static bool add_file(struct mission *mission, const char *path, const char *name,
                     const json_t *variables, struct error *err)
{
    AUTO_BUF(bytes);
    if (!fs_read(path, FILES_MAX_BYTES, &bytes, err))
        return false;
    AUTO_JSON json_t *source = json_string(buf_text(&bytes));
    if (!source || json_string_length(source) != bytes.length)
        return FAIL(err, E_ARGUMENT_ERROR, "%s is not UTF-8 text; save it as that", path);
    if (strstr(buf_text(&bytes), "{% "))
        return FAIL(err, E_ARGUMENT_ERROR,
                    "%s has a Jinja statement; hacoo fills in only names such as {{DUT}}", path);
    AUTO_FREE char *own_name = render(name, variables), *text = render(buf_text(&bytes), variables);
    AUTO_FREE char *whole =
        fs_join(json_string_value(json_array_get(mission->writable, 0)), own_name);
    json_put_text(mission->scaffold, whole + strlen(mission->workspace) + 1, text);
    return true;
}

static bool add_folder(struct mission *mission, char *folder, struct error *err)
{
    AUTO_JSON json_t *variables = json_copy(mission->variables);
    json_object_update(variables, json_get(mission->settings.root, "template_overwrite"));
    json_put_text(variables, "CWD", mission->workspace);
    FTS *walk = mem_check(fts_open((char *[]){folder, NULL}, FTS_LOGICAL, NULL));
    bool added = true;
    for (FTSENT *entry; added && (entry = fts_read(walk));) {
        if (str_eq(entry->fts_name, "__pycache__") || str_eq(entry->fts_name, ".git"))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F)
            added = add_file(mission, entry->fts_path, entry->fts_path + strlen(folder) + 1,
                             variables, err);
    }
    fts_close(walk);
    json_array_append_new(mission->read_only, json_from_text(folder));
    return added;
}

bool scaffold_read(struct mission *mission, const json_t *folders, struct error *err)
{
    const char *name = json_get_text(mission->settings.root, "template");
    mission->scaffold = json_object();
    if (str_empty(name))
        return true;
    JSON_EACH(folder, folders) {
        AUTO_FREE char *named = fs_join(json_string_value(folder), name), *real = fs_resolve(named);
        if (fs_is_folder(real))
            return add_folder(mission, real, err);
    }
    /* VeriAgent's own hold code for tools that hacoo does not use. */
    if (str_eq(name, "unity_test") || str_eq(name, "formal_test")) {
        fprintf(stderr,
                "The template %s is VeriAgent's own; without --template-dir the agent starts from "
                "nothing.\n",
                name);
        return true;
    }
    AUTO_FREE char *searched = json_join(folders, ", ");
    error_set(err, E_NOT_FOUND, "there is no template '%s' in %s; --template-dir names its parent",
              name, searched);
    return settings_locate(&mission->settings, "template", err);
}
