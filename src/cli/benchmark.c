/* Gathers the manifests of supervised runs into one table. It measures nothing itself. */
#include "base/fs.h"
#include "base/str.h"
#include "cli/command.h"
#include "cli/output.h"
#include "verify/record.h"

#include <sys/stat.h>

#define MAX_DEPTH 8

static const char *const columns[] = {"dut",
                                      "workflow_config",
                                      "backend",
                                      "backend_class",
                                      "all_completed",
                                      "stage_index",
                                      "stages_total",
                                      "stages_passed",
                                      "stages_skipped",
                                      "duration_sec",
                                      "codex_thread_id",
                                      "codex_turn_id",
                                      "codex_turn_status",
                                      "codex_mcp_tool_calls",
                                      "codex_file_changes",
                                      "codex_failure_reason",
                                      "codex_bin",
                                      "sandbox_mode",
                                      "network_access",
                                      "policy_enforcement",
                                      "version",
                                      "workspace",
                                      "updated_at",
                                      NULL};

/* A workspace is not searched further: what lies in it, an agent may have written. */
static bool gather(const char *folder, int depth, json_t *manifests, struct error *err)
{
    AUTO_FREE char *real = fs_resolve(folder), *path = fs_join(real, RECORD_MANIFEST);
    if (fs_exists(path)) {
        json_t *manifest = json_load_file(path, JSON_ALLOW_NUL, NULL);
        json_object_set_new_nocheck(manifests, path, manifest);
        return json_is_object(manifest) ||
               FAIL(err, E_ARGUMENT_ERROR, "%s is no manifest; remove it or run it again", path);
    }
    AUTO_JSON json_t *names = depth < MAX_DEPTH ? fs_list(folder) : NULL;
    JSON_EACH(name, names) {
        AUTO_FREE char *below = fs_join(folder, json_string_value(name));
        struct stat status;
        if (lstat(below, &status) == 0 && S_ISDIR(status.st_mode) &&
            !gather(below, depth + 1, manifests, err))
            return false;
    }
    return true;
}

static bool write_text(const char *path, const char *text, struct error *err)
{
    AUTO_FREE char *folder = fs_parent(path);
    return fs_make_folders(folder, 0777, err) && fs_replace(path, text, strlen(text), 0644, err);
}

static enum exit_status benchmark(const struct invocation *invocation)
{
    AUTO_ERROR(err);
    const json_t *options = invocation->options;
    AUTO_JSON json_t *folders = json_array(), *found = json_object(), *manifests = json_array();
    json_array_extend(folders, json_get(options, "scan"));
    for (char **operand = invocation->operands; *operand; operand++)
        json_array_append_new(folders, json_from_text(*operand));
    JSON_EACH(folder, folders)
        if (!fs_is_folder(json_string_value(folder)))
            return command_misuse(invocation, "%s is no folder", json_string_value(folder));
    if (!json_array_size(folders))
        json_array_append_new(folders, json_string("."));
    JSON_EACH(folder, folders)
        if (!gather(json_string_value(folder), 0, found, &err))
            return command_fail(&err);
    JSON_EACH_PAIR(path, manifest, found)
        json_array_append(manifests, manifest);

    const char *out = json_get_text_or(options, "out", "benchmark");
    AUTO_JSON json_t *runs =
        json_make("{ss sI sO}", "project", "hacoo", "manifest_count",
                  (json_int_t)json_array_size(manifests), "manifests", manifests);
    AUTO_FREE char *table = output_csv_text(manifests, columns), *text = json_pretty(runs);
    AUTO_FREE char *table_path = fs_join(out, "summary.csv"),
                   *runs_path = fs_join(out, "runs.json");
    if (!write_text(table_path, table, &err) || !write_text(runs_path, text, &err))
        return command_fail(&err);
    if (json_get_flag(options, "json")) {
        output_json(runs);
        return EXIT_DONE;
    }
    if (json_array_size(manifests))
        output_table(manifests, COLUMNS("dut", "backend", "status", "verdict", "stages_passed",
                                        "stages_total", "turns", "tokens"));
    printf("Runs: %zu. Wrote %s and %s\n", json_array_size(manifests), table_path, runs_path);
    return EXIT_DONE;
}

static struct command entry = {
    .name = "benchmark",
    .operands = "[FOLDER...]",
    .summary = "Gather the results of supervised runs into summary.csv and runs.json",
    .details = "It searches the folders, or else the present one, for workspaces.",
    .options =
        OPTIONS({"scan", "FOLDER", "the same as FOLDER", .repeats = true},
                {"out", "FOLDER", "where the two files go (default benchmark)"}, OPTION_JSON),
    .max_operands = -1,
    .run = benchmark,
};
REGISTER_COMMAND(entry)
