#include "cli/scratch_server.h"

#include "base/config.h"
#include "base/fs.h"
#include "base/home.h"
#include "base/str.h"
#include "client/local_server.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t janitor;

static bool share_added_pdks(const char *home, struct error *err)
{
    AUTO_FREE char *users_home = config_find_home(), *named = fs_join(users_home, HOME_PDKS);
    AUTO_FREE char *added = fs_resolve(named), *link = fs_join(home, HOME_PDKS);
    return fs_make_folders(home, 0700, err) &&
           (symlink(added, link) == 0 || FAIL(err, E_GATEWAY_ERROR, "cannot make %s: %m", link));
}

/* A server may be on its way up, or dead with tools still waiting. One that we start settles both.
 */
static _Noreturn void clear_up_after(int lifeline, const char *scratch)
{
    signal(SIGTERM, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    /* Whoever reads the command's output need not wait for us. */
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int stream = 0; stream < 3; stream++)
        dup2(null, stream);
    TEMP_FAILURE_RETRY(read(lifeline, &(char){0}, 1));
    struct client *client = client_new("cli");
    if (client_channel(client, NULL))
        scratch_server_stop(client);
    fs_remove_tree(scratch);
    _exit(0);
}

/* No handler runs after SIGKILL, so a process of its own waits for our end of a pipe to close. */
static bool start_janitor(const char *scratch, struct error *err)
{
    int ends[2], apart[2];
    if (pipe2(ends, O_CLOEXEC) != 0 || pipe2(apart, O_CLOEXEC) != 0 || (janitor = fork()) < 0)
        return FAIL(err, E_GATEWAY_ERROR, "cannot start a process: %m");
    if (janitor == 0) {
        setsid();
        close(apart[1]);
        close(ends[1]);
        clear_up_after(ends[0], scratch);
    }
    close(ends[0]);
    /* Until it has its own session, a signal to our group would take it along. */
    close(apart[1]);
    TEMP_FAILURE_RETRY(read(apart[0], &(char){0}, 1));
    close(apart[0]);
    return true;
}

char *scratch_server_prepare(const char *purpose, struct error *err)
{
    AUTO_FREE char *scratch = xasprintf(
        "%s/hacoo-%s-XXXXXX", str_empty(getenv("TMPDIR")) ? "/tmp" : getenv("TMPDIR"), purpose);
    if (!mkdtemp(scratch))
        return FAIL_NULL(err, E_GATEWAY_ERROR, "cannot make a folder in TMPDIR: %m");
    AUTO_FREE char *home = fs_join(scratch, "home");
    bool has_home = share_added_pdks(home, err);
    unsetenv("HACOO_SERVER");
    unsetenv("HACOO_TOKEN");
    unsetenv("HACOO_AUTH_FILE");
    setenv("HACOO_HOME", home, true);
    /* The site's settings may put these outside the home, where its real server writes them. */
    static const char *const records[][2] = {{"HACOO_AUDIT_LOG", "logs/hacoo-audit.jsonl"},
                                             {"HACOO_DECISIONS_LOG", "logs/decisions.jsonl"},
                                             {"HACOO_RUNS_DIR", "runs"},
                                             {"HACOO_AGENTS_FILE", "hacoo.agents.json"},
                                             {"HACOO_KNOWLEDGE_DIR", "knowledge"}};
    for (size_t i = 0; i < COUNT(records); i++)
        setenv(records[i][0], records[i][1], true);
    if (has_home && start_janitor(scratch, err))
        return TAKE(scratch);
    fs_remove_tree(scratch);
    return NULL;
}

void scratch_server_stop(struct client *client)
{
    AUTO_JSON json_t *record = local_server_record();
    client_never_start_server(client);
    json_decref(client_call(client, "api_server_stop", NULL, NULL, NULL));
    local_server_await_exit(record);
}

void scratch_server_remove(const char *scratch)
{
    fs_remove_tree(scratch);
    kill(janitor, SIGKILL);
    waitpid(janitor, NULL, 0);
}
