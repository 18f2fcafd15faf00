/* hacoo-keeper owns one tool's process tree, so that the tool outlives the server. It reads its
 * launch info from standard input, dials the server and is told what to be. */
#include "base/log.h"
#include "base/process_trees.h"
#include "base/str.h"
#include "keeper/consent.h"
#include "keeper/job.h"
#include "keeper/remote_home.h"
#include "keeper/session.h"

#include <signal.h>
#include <unistd.h>

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (ungetc(getchar(), stdin) == EOF)
        return 0; /* a spare that was not needed */
    AUTO_JSON json_t *launch_info = json_loadf(stdin, 0, NULL);
    if (!freopen("/dev/null", "r", stdin))
        return 1;
    bool remote = json_get_text(launch_info, "credential");
    if (!json_get_text(launch_info, "address") ||
        !(remote || json_get_text(launch_info, "folder"))) {
        log_line("nothing on standard input; this program is for the hacoo server to start");
        return 2;
    }
    consent_bind(launch_info);
    AUTO_ERROR(err);
    if (remote && !remote_home_open(launch_info, &err)) {
        log_line("%s", err.message);
        return 1;
    }
    if (!remote)
        process_trees_open(json_get_text(launch_info, "folder"));
    if (chdir("/") != 0)
        return 1;
    struct uplink *uplink = uplink_new(launch_info, true);
    const json_t *spec = uplink_await_spec(uplink);
    bool welcomed = spec != NULL;
    if (str_eq(json_get_text(spec, "kind"), "instance")) {
        session_main(uplink, spec);
    } else if (str_eq(json_get_text(spec, "kind"), "job")) {
        job_main(uplink, spec);
    } else {
        uplink_leave(uplink);
        uplink_free(uplink);
    }
    remote_home_close(launch_info);
    return welcomed ? 0 : 1;
}
