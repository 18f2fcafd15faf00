#include "runtime/program.h"

#include "adapter/adapter.h"
#include "adapter/site.h"
#include "base/clock.h"
#include "base/config.h"
#include "base/str.h"
#include "store/db.h"

const json_t *program_adapter(const json_t *program)
{
    return json_get(adapter_all(), json_get_text_or(program, "adapter", ""));
}

const json_t *program_command(const json_t *program, const json_t *args)
{
    const char *first = json_string_value(json_array_get(args, 0));
    return first ? json_get(json_get(program_adapter(program), "commands"), first) : NULL;
}

json_t *program_site(const json_t *program, const char *version, struct error *err)
{
    /* A second name for a tool needs the same licence variables and set-up. */
    const char *name = json_get_text(program, "name");
    if (!json_get(json_get(config(), "tools"), name))
        name = json_get_text_or(program, "adapter", name);
    json_t *site = site_tool(name, version, err);
    if (!site || !json_get_flag(program, "registered"))
        return site;
    if (!version)
        json_object_set(site, "bin", json_get(program, "binary"));
    if (!json_get(site, "sandbox"))
        json_put(site, "sandbox", json_object());
    json_object_update(json_get(site, "sandbox"), json_get(program, "sandbox"));
    return site;
}

bool program_register(const json_t *entry, const char *user, struct error *err)
{
    const char *name = json_get_text(entry, "name");
    AUTO_JSON json_t *program = json_make("{sb}", "registered", true);
    json_copy_members(program, entry, "name", "binary", "adapter", "sandbox", NULL);
    if (json_get(entry, "adapter") && !adapter_find(json_get_text(entry, "adapter"), err))
        return false;
    if (!json_get(entry, "adapter") && json_get(adapter_all(), name))
        json_put_text(program, "adapter", name);

    AUTO_JSON json_t *site = program_site(program, NULL, NULL);
    AUTO_SPEC(sandbox) = site_sandbox(name, NULL, site, NULL, NULL);
    if (!sandbox)
        return FAIL(err, E_NOT_FOUND,
                    "'%s' is not a program that the server can run; give its absolute path",
                    json_get_text(entry, "binary"));
    db_exec("INSERT OR REPLACE INTO programs VALUES (?, ?, ?, ?)", "sOsf", name, program, user,
            clock_wall());
    return true;
}

bool program_unregister(const char *name, struct error *err)
{
    AUTO_JSON json_t *row = db_row("SELECT name FROM programs WHERE name = ?", "s", name);
    if (!row)
        return FAIL(err, E_NOT_FOUND, "no program is registered as '%.80s'", name);
    db_exec("DELETE FROM programs WHERE name = ?", "s", name);
    return true;
}

static json_t *of_adapter(const json_t *adapter)
{
    return json_make("{sO sO sO sb}", "name", json_get(adapter, "name"), "adapter",
                     json_get(adapter, "name"), "binary", json_get(adapter, "binary"), "registered",
                     false);
}

json_t *program_all(void)
{
    json_t *programs = json_object();
    AUTO_JSON json_t *rows = db_rows("SELECT name, program FROM programs ORDER BY name", "");
    JSON_EACH(row, rows)
        json_object_set(programs, json_get_text(row, "name"), json_get(row, "program"));
    JSON_EACH_PAIR(name, adapter, adapter_all())
        if (!json_get(programs, name))
            json_put(programs, name, of_adapter(adapter));
    return programs;
}

json_t *program_find(const char *name, struct error *err)
{
    AUTO_JSON json_t *row = db_row("SELECT program FROM programs WHERE name = ?", "s", name);
    if (row)
        return json_incref(json_get(row, "program"));
    if (json_get(adapter_all(), name))
        return of_adapter(json_get(adapter_all(), name));
    AUTO_JSON json_t *known = program_all();
    AUTO_FREE char *hint = json_suggest(known, name);
    return FAIL_NULL(err, E_NOT_FOUND,
                     "no program is registered as '%.80s'.%s An admin adds one with 'hacoo bridge "
                     "register'",
                     name, hint);
}
