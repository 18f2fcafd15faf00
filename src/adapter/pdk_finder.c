/* A kit's makefile can print anything, so what tools will see is settled here and not by the
 * reader's answer: the files that it names, if the reader was shown them. */
#include "adapter/pdk_finder.h"

#include "adapter/pdk.h"
#include "base/fs.h"
#include "base/str.h"
#include "sandbox/spec.h"

#include <fnmatch.h>
#include <limits.h>
#include <unistd.h>

/* As deep as libs.ref/NAME/lib/FILE. */
#define LINK_DEPTH 4

struct search {
    json_t *spec;
    json_t *shown; /* the real paths that the reader sees */
    pdk_may_show_fn *may_show;
    void *context;
};

static bool is_named_as_library(const char *path)
{
    return fnmatch("@(?(*.)@(lib|liberty|lef|tlef)?(.gz)|*rcx*.rules)", basename(path),
                   FNM_EXTMATCH) == 0;
}

/* People complete a kit with links to libraries that lie elsewhere. No other link is followed: the
 * kit's maker chooses the link's name, so only its target's name shows what it leads to. */
static void show_target(const struct search *search, const char *link, const char *target)
{
    AUTO_FREE char *real = fs_resolve(link);
    if (!is_named_as_library(link) || !is_named_as_library(real) || !fs_exists(real) ||
        fs_is_within_any(real, search->shown) || !search->may_show(real, search->context, NULL))
        return;
    EDIT_SPEC(spec, search->spec);
    sandbox_spec_mount_at(spec, real, *target == '/' ? target : real, MOUNT_GUARDED);
    json_array_append_new(search->shown, json_from_text(real));
}

static void show_links(const struct search *search, const char *folder, int depth)
{
    AUTO_JSON json_t *names = depth ? fs_list(folder) : NULL;
    JSON_EACH(name, names) {
        AUTO_FREE char *path = fs_join(folder, json_string_value(name));
        char target[PATH_MAX] = {0};
        if (readlink(path, target, sizeof target - 1) > 0)
            show_target(search, path, target);
        else
            show_links(search, path, depth - 1);
    }
}

/* Replaces each path by its real one, and has `mounts` cover it. */
static bool mount_files(const struct search *search, json_t *mounts, json_t *paths,
                        struct error *err)
{
    JSON_EACH(path, paths) {
        AUTO_FREE char *real = fs_resolve(json_string_value(path) ?: "");
        if (!fs_is_within_any(real, search->shown) || fs_is_folder(real))
            return FAIL(err, E_DENIED, "%s is not a file of the kit", real);
        if (!search->may_show(real, search->context, err))
            return false;
        if (!fs_is_within_any(real, mounts))
            json_array_append_new(mounts, json_from_text(real));
        json_array_set_new(paths, path_index, json_from_text(real));
    }
    return true;
}

/* The same for each member that is a path, at any depth. `env` holds only the text of variables. */
static bool mount_members(const struct search *search, json_t *mounts, json_t *object,
                          struct error *err)
{
    JSON_EACH_PAIR(key, member, object) {
        AUTO_JSON json_t *paths =
            json_is_array(member) ? json_incref(member) : json_make("[O]", member);
        if (!str_eq(key, "env") && !mount_members(search, mounts, member, err))
            return false;
        if (!str_starts(json_string_value(json_array_get(paths, 0)) ?: "", "/"))
            continue;
        if (!mount_files(search, mounts, paths, err))
            return false;
        if (json_is_string(member))
            json_string_set(member, json_string_value(json_array_get(paths, 0)));
    }
    return true;
}

static json_t *reader_words(const char *path, const json_t *options)
{
    json_t *words = json_array();
    JSON_EACH(corner, json_get(options, "corners"))
        json_array_append_new(words, json_format("--corner=%s", json_string_value(corner)));
    JSON_EACH(variable, json_get(options, "variables"))
        json_array_append_new(words, json_format("--set=%s", json_string_value(variable)));
    if (json_get(options, "library"))
        json_array_append_new(words,
                              json_format("--library=%s", json_get_text(options, "library")));
    json_array_append_new(words,
                          json_format("--voltage=%g", json_get_number(options, "voltage", 0)));
    json_array_append_new(words, json_string("kit"));
    json_array_append_new(words, json_from_text(path));
    return words;
}

bool pdk_find(json_t *pdk, const struct pdk_reader *reader, const char *path, const json_t *options,
              pdk_may_show_fn *may_show, void *context, struct error *err)
{
    AUTO_JSON json_t *shown = json_make("[o]", json_from_text(path));
    const struct search search = {reader->spec, shown, may_show, context};
    show_links(&search, path, LINK_DEPTH);
    AUTO_JSON json_t *words = reader_words(path, options), *found = pdk_read(reader, words, err);
    if (!found)
        return false;
    json_put(pdk, "summary",
             json_format("%s %s", json_get(found, "sdc_env") ? "The ORFS platform" : "The kit at",
                         path));
    /* A platform's SDC files are sourced from it. Of other kits, tools see only the files used. */
    json_t *mounts =
        json_get(found, "sdc_env") ? json_make("[o]", json_from_text(path)) : json_array();
    json_put(pdk, "mounts", mounts);
    json_copy_members(pdk, found, "default_corner", "libraries", "corners_left_out", "lef",
                      "supply", "cells", "sdc_env", "physical", "decks", "verilog", NULL);
    AUTO_JSON json_t *corners = pdk_corners(pdk),
                     *checked = pdk_check_libraries(reader, pdk, corners, err);
    if (!checked)
        return false;
    if (json_get(checked, "synthesis_fault"))
        return FAIL(err, E_ARGUMENT_ERROR, "%s: %s", path,
                    json_get_text(checked, "synthesis_fault"));
    JSON_EACH_PAIR(corner, paths, json_get(pdk, "libraries"))
        if (!mount_files(&search, mounts, paths, err))
            return false;
    return mount_files(&search, mounts, json_get(pdk, "lef"), err) &&
           mount_files(&search, mounts, json_get(pdk, "verilog"), err) &&
           mount_members(&search, mounts, json_get(pdk, "physical"), err) &&
           mount_members(&search, mounts, json_get(pdk, "decks"), err) &&
           mount_files(&search, mounts, json_get(checked, "included"), err);
}
