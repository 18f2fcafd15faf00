/* backup and restore. An archive is a gzipped tar: the home under home/, and under outside/ the
 * journals that the settings put elsewhere. */
#include "base/config.h"
#include "base/fs.h"
#include "base/home.h"
#include "base/process.h"
#include "base/str.h"
#include "cli/remote.h"
#include "store/sql.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define ORIGIN "backup-of"
/* tar's status when a file grew while it was read, as journals do. */
#define TAR_SAW_CHANGES 1

/* `archive` is tar's standard input or output. */
static bool run_tar(const json_t *words, int archive, int tolerated, struct error *err)
{
    AUTO_FREE char *tar = fs_find_program("tar");
    AUTO_FREE const char **argv = xcalloc(json_array_size(words) + 2, sizeof *argv);
    argv[0] = tar ? tar : "tar";
    JSON_EACH(word, words)
        argv[word_index + 1] = json_string_value(word);
    int status = -1;
    pid_t pid = process_spawn(argv, NULL, (const int[]){archive, archive, STDERR_FILENO}, err);
    return pid > 0 && ((waitpid(pid, &status, 0) == pid && WIFEXITED(status) &&
                        WEXITSTATUS(status) <= tolerated) ||
                       FAIL(err, E_GATEWAY_ERROR, "tar failed, for the reason above"));
}

static json_t *packing_words(const json_t *snapshot)
{
    static const char *const left_out[] = {
        HOME_DATABASE "*",   "index.db*", "*.sock", HOME_LOCK, HOME_SERVER_RECORD,
        HOME_SNAPSHOTS "/*", "keepers",   "jobs",   "cache",   HOME_KEPT "/*/passing-*"};
    json_t *words = json_make("[ssssssso]", "-czf", "-", "--absolute-names", "--anchored",
                              "--no-wildcards-match-slash", "--warning=no-file-changed",
                              "--warning=no-file-removed", json_format("-C%s", config_home()));
    json_array_append_new(words, json_string("--transform=flags=rh;s,^" HOME_SNAPSHOTS
                                             "/.*,./" HOME_DATABASE
                                             ",;s,^\\./,home/,;s,^\\.$,home,;s,^/,outside/,"));
    json_array_append(words, json_get(snapshot, "snapshot"));
    for (size_t i = 0; i < COUNT(left_out); i++)
        json_array_append_new(words, json_format("--exclude=./%s", left_out[i]));
    json_array_append_new(words, json_string("."));
    json_array_extend(words, json_get(snapshot, "outside"));
    return words;
}

static bool pack(const json_t *snapshot, const char *path, struct error *err)
{
    AUTO_FREE char *draft = xasprintf("%s.XXXXXX", path), *origin = config_in_home(ORIGIN);
    AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return FAIL(err, E_GATEWAY_ERROR, "cannot write beside %s: %m", path);
    AUTO_JSON json_t *words = packing_words(snapshot);
    bool ok = fs_replace(origin, config_home(), strlen(config_home()), 0600, err) &&
              run_tar(words, fd, TAR_SAW_CHANGES, err) &&
              ((fsync(fd) == 0 && rename(draft, path) == 0) ||
               FAIL(err, E_GATEWAY_ERROR, "cannot write %s: %m", path));
    unlink(draft);
    return ok;
}

static enum exit_status backup(const struct invocation *invocation)
{
    AUTO_ERROR(err);
    AUTO_CLIENT struct client *client = client_new("cli");
    AUTO_JSON json_t *target = remote_absolute(invocation->operands[0]);
    if (!client_is_local(client) || fs_is_within(json_string_value(target), config_home()))
        return command_misuse(invocation,
                              "run it on the server's machine, with a FILE outside HACOO_HOME");
    AUTO_JSON json_t *snapshot = client_call(client, "api_snapshot", NULL, NULL, &err);
    if (!snapshot)
        return command_fail(&err);
    bool ok = pack(snapshot, json_string_value(target), &err);
    AUTO_FREE char *copy = config_in_home(json_get_text(snapshot, "snapshot"));
    unlink(copy);
    if (!ok)
        return command_fail(&err);
    printf("%s holds the state of %s, and the owner's token: keep it private.\n",
           json_string_value(target), config_home());
    return EXIT_DONE;
}

/* An instance's history names files in the home by their whole paths. */
static bool end_moved_instances(const char *home, struct error *err)
{
    AUTO_FREE char *origin = fs_join(home, ORIGIN), *database = fs_join(home, HOME_DATABASE);
    AUTO_BUF(old_home);
    if (!fs_read(origin, 4096, &old_home, NULL) || !fs_exists(database))
        return FAIL(err, E_ARGUMENT_ERROR, "that archive is not from 'hacoo backup'");
    if (str_eq(old_home.data, config_home()))
        return true;
    struct sql *sql = sql_open(database, err);
    bool ok =
        sql &&
        sql_script(
            sql,
            "UPDATE instances SET ended_at = created_at, end_reason = 'was left behind when its "
            "home was restored to another path' WHERE ended_at IS NULL",
            err);
    sql_close(sql);
    return ok;
}

/* The home appears in one step, whole or not at all. */
static bool unpack(int archive, char *staging, struct error *err)
{
    AUTO_FREE char *parent = fs_parent(config_home());
    if (!fs_make_folders(parent, 0700, err))
        return false;
    if (!mkdtemp(staging))
        return FAIL(err, E_GATEWAY_ERROR, "cannot write in %s: %m", parent);
    AUTO_FREE char *home = fs_join(staging, "home"), *outside = fs_join(staging, "outside");
    AUTO_FREE char *kept = fs_join(home, "outside");
    AUTO_JSON json_t *words = json_make("[sso]", "-xzf", "-", json_format("-C%s", staging));
    if (!run_tar(words, archive, 0, err) || !end_moved_instances(home, err))
        return false;
    if (rename(outside, kept) == 0)
        printf("Journals that lay outside the home are in %s/outside, under their old paths. Put "
               "them back before you start.\n",
               config_home());
    return rename(home, config_home()) == 0 ||
           FAIL(err, E_GATEWAY_ERROR, "cannot make %s: %m", config_home());
}

static enum exit_status restore(const struct invocation *invocation)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *present = fs_list(config_home());
    AUTO_FREE char *staging = xasprintf("%s.XXXXXX", config_home());
    AUTO_CLOSE int archive = open(invocation->operands[0], O_RDONLY | O_CLOEXEC);
    if (archive < 0)
        error_set(&err, E_NOT_FOUND, "cannot read %s: %m", invocation->operands[0]);
    else if (json_array_size(present))
        error_set(&err, E_DENIED,
                  "%s is not empty; stop its server and move it away, or set another HACOO_HOME",
                  config_home());
    else if (unpack(archive, staging, &err))
        printf("Restored %s.\n", config_home());
    if (!str_ends(staging, ".XXXXXX"))
        fs_remove_tree(staging);
    return err.code ? command_fail(&err) : EXIT_DONE;
}

static struct command backup_entry = {
    .name = "backup",
    .operands = "FILE",
    .summary = "Save the server's state in an archive, while it runs",
    .min_operands = 1,
    .max_operands = 1,
    .run = backup,
};
REGISTER_COMMAND(backup_entry)

static struct command restore_entry = {
    .name = "restore",
    .operands = "FILE",
    .summary = "Make an empty HACOO_HOME from a backup",
    .min_operands = 1,
    .max_operands = 1,
    .run = restore,
};
REGISTER_COMMAND(restore_entry)
