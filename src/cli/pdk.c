#include "base/fs.h"
#include "base/str.h"
#include "cli/output.h"
#include "cli/remote.h"

static json_t *joined(const json_t *strings_or_object)
{
    AUTO_FREE char *text = json_join(strings_or_object, " ");
    return json_from_text(text);
}

static void print_list(const json_t *pdks)
{
    AUTO_JSON json_t *rows = json_array();
    JSON_EACH(pdk, pdks) {
        json_t *row = json_make("{so}", "corners", joined(json_get(pdk, "libraries")));
        json_copy_members(row, pdk, "name", "default_corner", "summary", NULL);
        json_array_append_new(rows, row);
    }
    output_table(rows, COLUMNS("name", "corners", "default_corner", "summary"));
}

static void print_added(const json_t *pdk)
{
    AUTO_JSON json_t *record = json_object();
    json_copy_members(record, pdk, "name", "default_corner", NULL);
    JSON_EACH_PAIR(corner, paths, json_get(pdk, "libraries")) {
        AUTO_FREE char *key = xasprintf("corner %s", corner);
        json_put(record, key, joined(paths));
    }
    if (json_get(pdk, "corners_left_out"))
        json_put(record, "corners_left_out", joined(json_get(pdk, "corners_left_out")));
    json_put(record, "lef", joined(json_get(pdk, "lef")));
    json_object_update(record, json_get(pdk, "supply"));
    json_copy_members(record, json_get(pdk, "physical"), "site", NULL);
    if (json_get(pdk, "decks"))
        json_put(record, "decks", joined(json_get(pdk, "decks")));
    JSON_EACH_PAIR(kind, names, json_get(pdk, "cells"))
        json_put(record, kind,
                 json_array_size(names) > 4 ? json_format("%zu entries", json_array_size(names))
                                            : joined(names));
    output_record(record);
}

/* A bare name that is not here is a kit that ciel has installed. */
static json_t *kit_path(const char *typed)
{
    AUTO_FREE char *usual = fs_join(getenv("HOME") ?: "/", ".ciel");
    AUTO_FREE char *installed =
        fs_join(str_empty(getenv("PDK_ROOT")) ? usual : getenv("PDK_ROOT"), typed);
    return remote_absolute(strchr(typed, '/') || fs_exists(typed) ? typed : installed);
}

static enum exit_status pdk(const struct invocation *invocation)
{
    const char *action = invocation->operands[0], *path = invocation->operands[1];
    if (str_eq(action, "list") && !path)
        return remote_show(invocation, "api_pdk_list", NULL, print_list);
    if (!str_eq(action, "add") || str_empty(path))
        return command_misuse(invocation, "expected %s", invocation->command->operands);
    AUTO_JSON json_t *arguments = json_make("{so sO* sO*}", "path", kit_path(path), "corners",
                                            json_get(invocation->options, "corner"), "variables",
                                            json_get(invocation->options, "set"));
    json_copy_members(arguments, invocation->options, "name", "library", NULL);
    if (!command_number_option(invocation, "voltage", arguments, "voltage"))
        return EXIT_USAGE;
    return remote_show(invocation, "api_pdk_add", TAKE(arguments), print_added);
}

static struct command entry = {
    .name = "pdk",
    .operands = "add PATH | list",
    .summary = "Add and list kits of standard cells",
    .details = "PATH is a platform folder of OpenROAD-flow-scripts, a kit in ciel's layout or its "
               "name under\nPDK_ROOT, a folder of Liberty and LEF files, or one Liberty file.",
    .options = OPTIONS(
        {"name", "NAME", "what to call it (default: the last part of PATH)"},
        {"corner", "NAME", "keep only this corner; may be repeated", .repeats = true},
        {"library", "NAME", "which standard cells, where the kit has several"},
        {"voltage", "VOLTS", "which supply, where the kit has several (default: its usual one)"},
        {"set", "NAME=VALUE", "a variable for config.mk; may be repeated", .repeats = true},
        OPTION_JSON),
    .min_operands = 1,
    .max_operands = 2,
    .run = pdk,
};
REGISTER_COMMAND(entry)
