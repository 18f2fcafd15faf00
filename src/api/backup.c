/* The server's part of a backup: one moment's copy of the database. The journals only grow, so a
 * copy of them that is taken afterwards holds all that the database refers to. */
#include "base/config.h"
#include "base/fs.h"
#include "base/home.h"
#include "gateway/method.h"
#include "server/folders.h"
#include "store/sql.h"

#include <sqlite3.h>

/* A restored server must not take the keepers of this one for its own, nor run their calls again.
 */
static const char forget_processes[] = "DELETE FROM keepers; UPDATE instances SET keeper = NULL;"
                                       "UPDATE tasks SET plan = NULL WHERE finished_at IS NULL";

static json_t *state_outside_home(void)
{
    AUTO_JSON json_t *state = folders_of_state();
    json_t *paths = json_array();
    JSON_EACH(path, state)
        if (!fs_is_within(json_string_value(path), config_home()) &&
            fs_exists(json_string_value(path)))
            json_array_append(paths, path);
    return paths;
}

static json_t *copy_database(const struct task *task, UNUSED const json_t *context,
                             struct error *err)
{
    AUTO_FREE char *live_path = config_in_home(HOME_DATABASE),
                   *name = xasprintf(HOME_SNAPSHOTS "/%s.db", task->id);
    AUTO_FREE char *path = config_in_home(name), *folder = fs_parent(path);
    struct sql *live = fs_make_folders(folder, 0700, err) ? sql_open(live_path, err) : NULL;
    struct sql *copy = live ? sql_open(path, err) : NULL;
    sqlite3_backup *backup =
        copy ? sqlite3_backup_init(sql_handle(copy), "main", sql_handle(live), "main") : NULL;
    int status = backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;
    sqlite3_backup_finish(backup);
    if (copy && status != SQLITE_DONE)
        error_set(err, E_GATEWAY_ERROR, "cannot copy the database: %s", sqlite3_errstr(status));
    bool ok = status == SQLITE_DONE && sql_script(copy, forget_processes, err);
    sql_close(copy);
    sql_close(live);
    if (ok)
        return json_make("{ss so}", "snapshot", name, "outside", state_outside_home());
    fs_remove_tree(path);
    return NULL;
}

static void snapshot(struct task *task)
{
    task_offload(task, worker_shared(), copy_database, NULL);
}

static struct method methods[] = {
    {
        .name = "api_snapshot",
        .summary = "Copy the database as it is now, for hacoo backup",
        .capability = CAN_ADMIN,
        .returns = "`snapshot`, the copy's path in the home, and `outside`, the state that lies "
                   "elsewhere.",
        .start = snapshot,
    },
};
REGISTER_METHODS(methods)
