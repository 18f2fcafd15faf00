#include "runtime/retention.h"

#include "adapter/pdk.h"
#include "base/clock.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "runtime/instance.h"
#include "store/db.h"

#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>

SETTINGS("log_retention_days: {type: number, minimum: 0, default: 30}\n"
         "work_retention_days: {type: number, minimum: 0, default: 0}")

#define DAY_SECONDS 86400
#define SWEEP_SECONDS 3600
#define CACHE_DAYS 30
#define ROWS_AT_ONCE 200
#define KEPT_OUTCOME_BYTES 4096

static struct {
    struct timer *files, *rows;
    json_int_t rows_done;
} sweeps;

/* Minus infinity when the setting is 0, which keeps things for ever. */
static double cutoff(const char *setting)
{
    double days = json_get_number(config(), setting, 0);
    return days ? clock_wall() - days * DAY_SECONDS : -INFINITY;
}

/* No later than `at_most`, and sooner for a retention time that is shorter than that. */
static void schedule_sweep(double at_most)
{
    double latest = fmax(cutoff("log_retention_days"), cutoff("work_retention_days"));
    timer_start(sweeps.files, fmin(at_most, clock_wall() - latest));
}

static bool is_older(int parent, const char *name, double before)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        (double)status.st_ctim.tv_sec + (double)status.st_ctim.tv_nsec / 1e9 >= before)
        return false;
    if (!S_ISDIR(status.st_mode))
        return true;
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    bool older = folder != NULL;
    for (struct dirent *entry; older && (entry = readdir(folder));)
        older = str_eq(entry->d_name, ".") || str_eq(entry->d_name, "..") ||
                is_older(fd, entry->d_name, before);
    if (folder)
        closedir(folder);
    return older;
}

/* Each thing directly in the folder goes whole or stays whole. */
static void remove_older(const char *folder, double before, const json_t *spared)
{
    AUTO_JSON json_t *names = isfinite(before) ? fs_list(folder) : NULL;
    JSON_EACH(name, names) {
        AUTO_FREE char *path = fs_join(folder, json_string_value(name));
        if (!json_get(spared, json_string_value(name)) && is_older(AT_FDCWD, path, before))
            fs_remove_tree(path);
    }
}

static void sweep_files(void *in_use)
{
    AUTO_FREE char *logs = config_in_home("logs/tasks"), *work = config_in_home("work");
    remove_older(logs, cutoff("log_retention_days"), json_get(in_use, "logs"));
    AUTO_FREE char *answers = config_in_home(PDK_CACHE);
    remove_older(answers,
                 fmax(clock_wall() - CACHE_DAYS * DAY_SECONDS, cutoff("log_retention_days")), NULL);
    AUTO_JSON json_t *users = fs_list(work);
    JSON_EACH(user, users) {
        AUTO_FREE char *workspace = fs_join(work, json_string_value(user));
        if (!json_get(json_get(in_use, "users"), json_string_value(user)))
            remove_older(workspace, cutoff("work_retention_days"), NULL);
    }
}

static void files_swept(void *in_use)
{
    json_decref(in_use);
    schedule_sweep(SWEEP_SECONDS);
    timer_start(sweeps.rows, 0);
}

static void start_sweep(UNUSED void *context)
{
    json_t *logs = json_object(), *users = json_object();
    AUTO_JSON json_t *running =
        db_rows("SELECT id || '.log' AS log, owner FROM tasks WHERE finished_at IS NULL", "");
    JSON_EACH(task, running) {
        json_put(logs, json_get_text(task, "log"), json_true());
        json_put(users, json_get_text(task, "owner"), json_true());
    }
    for (const struct instance *instance = instance_all(); instance; instance = instance->hh.next)
        json_put(users, instance->owner, json_true());
    worker_run(worker_shared(), sweep_files, files_swept,
               json_make("{so so}", "logs", logs, "users", users));
}

/* A few rows in each turn of the loop, from the oldest on. */
static void drop_large_results(UNUSED void *context)
{
    double before = cutoff("log_retention_days");
    AUTO_JSON json_t *rows =
        db_rows("SELECT rowid, finished_at FROM tasks WHERE rowid > ? ORDER BY rowid LIMIT ?", "Ii",
                sweeps.rows_done, ROWS_AT_ONCE);
    json_int_t from = sweeps.rows_done;
    JSON_EACH(row, rows) {
        if (json_get_number(row, "finished_at", INFINITY) >= before)
            break;
        sweeps.rows_done = json_get_integer(row, "rowid", 0);
    }
    if (sweeps.rows_done == from)
        return;
    db_exec("UPDATE tasks SET outcome = ? WHERE rowid > ? AND rowid <= ? AND length(outcome) > ?"
            " AND outcome NOT LIKE '{\"error\"%'",
            "{sn ss}IIi", "data", "text", "its result, and any verdict, is past log_retention_days",
            from, sweeps.rows_done, KEPT_OUTCOME_BYTES);
    timer_start(sweeps.rows, 0.01);
}

void retention_start(void)
{
    sweeps.files = timer_new(start_sweep, NULL);
    sweeps.rows = timer_new(drop_large_results, NULL);
    schedule_sweep(60);
}
