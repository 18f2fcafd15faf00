#include "cli/scratch_server.h"

#include "base/config.h"
#include "base/fs.h"
#include "base/home.h"
#include "base/str.h"
#include "client/local_server.h"

#include <unistd.h>

static bool share_added_pdks(const char *home, struct error *err)
{
    AUTO_FREE char *users_home = config_find_home(), *named = fs_join(users_home, HOME_PDKS);
    AUTO_FREE char *added = fs_resolve(named), *link = fs_join(home, HOME_PDKS);
    return fs_make_folders(home, 0700, err) &&
           (symlink(added, link) == 0 || FAIL(err, E_GATEWAY_ERROR, "cannot make %s: %m", link));
}

char *scratch_server_prepare(const char *purpose, struct error *err)
{
    AUTO_FREE char *scratch = xasprintf(
        "%s/hacoo-%s-XXXXXX", str_empty(getenv("TMPDIR")) ? "/tmp" : getenv("TMPDIR"), purpose);
    if (!mkdtemp(scratch))
        return FAIL_NULL(err, E_GATEWAY_ERROR, "cannot make a folder in TMPDIR: %m");
    AUTO_FREE char *home = fs_join(scratch, "home");
    if (!share_added_pdks(home, err))
        return NULL;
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
    return TAKE(scratch);
}

void scratch_server_stop(struct client *client)
{
    AUTO_JSON json_t *record = local_server_record();
    client_never_start_server(client);
    json_decref(client_call(client, "api_server_stop", NULL, NULL, NULL));
    local_server_await_exit(record);
}
