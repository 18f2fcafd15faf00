#include "access/server.h"

#include "access/http.h"
#include "access/rpc.h"
#include "adapter/adapter.h"
#include "adapter/site.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/home.h"
#include "base/log.h"
#include "base/process.h"
#include "base/str.h"
#include "gateway/method.h"
#include "gateway/tokens.h"
#include "license/license.h"
#include "license/lmstat.h"
#include "place/device_order.h"
#include "runtime/instance.h"
#include "runtime/job.h"
#include "runtime/keeper.h"
#include "runtime/kept_files.h"
#include "runtime/retention.h"
#include "server/audit.h"
#include "server/children.h"
#include "server/endpoint.h"
#include "server/folders.h"
#include "store/db.h"
#include "team/decision_link.h"
#include "team/decision_log.h"
#include "team/roster.h"
#include "wire/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

SETTINGS("host: {type: string, default: 127.0.0.1}\n"
         "port: {type: integer, minimum: 0, maximum: 65535, default: 9877}\n"
         "http_port: {type: integer, minimum: 0, maximum: 65535, default: 3912}")

#define MAX_DESCRIPTORS 65536

/* The lock lasts as long as the process, however that ends. */
static bool take_home(struct error *err)
{
    const char *home = config_home();
    AUTO_FREE char *path = config_in_home(HOME_LOCK), *record = config_in_home(HOME_SERVER_RECORD);
    if (!fs_make_folders(home, 0700, err))
        return false;
    if (chmod(home, 0700) != 0 || chdir(home) != 0)
        return FAIL(err, E_GATEWAY_ERROR,
                    "cannot make %s private: %m; set HACOO_HOME to a folder of yours", home);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return FAIL(err, E_GATEWAY_ERROR, "cannot lock %s: %m", path);
    AUTO_JSON json_t *owner = json_load_file(record, 0, NULL);
    return FAIL(
        err, E_DENIED,
        "a server already owns %s (process %d on %s); use it, end it with 'hacoo stop', or set "
        "another HACOO_HOME",
        home, (int)json_get_integer(owner, "pid", 0),
        json_get_text_or(owner, "hostname", "this host"));
}

static void prepare_process(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < MAX_DESCRIPTORS) {
        files.rlim_cur = files.rlim_max < MAX_DESCRIPTORS ? files.rlim_max : MAX_DESCRIPTORS;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* Once there are threads, each doubling of the table of descriptors stops the caller for an RCU
     * grace period, which is tens of milliseconds. So it is grown now. */
    rlim_t most = files.rlim_cur < MAX_DESCRIPTORS ? files.rlim_cur : MAX_DESCRIPTORS;
    AUTO_CLOSE UNUSED int last = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, (int)most - 1);
}

/* Leaves the port that it got in the setting. */
static int listen_on(const char *setting, struct error *err)
{
    AUTO_FREE char *address = socket_address(json_get_text(config(), "host"),
                                             (int)json_get_integer(config(), setting, 0));
    AUTO_CLOSE int fd = socket_listen(address, err);
    if (fd < 0)
        return -1;
    json_put(config(), setting, json_integer(socket_port(fd)));
    return TAKE_FD(fd);
}

static bool open_listeners(struct error *err)
{
    AUTO_FREE char *local = xasprintf("unix:%s/" HOME_SOCKET, config_home());
    int rpc = listen_on("port", err), http = rpc < 0 ? -1 : listen_on("http_port", err);
    int own = http < 0 ? -1 : socket_listen(local, err);
    if (own < 0 || !endpoint_open(socket_is_loopback(rpc) && socket_is_loopback(http), err))
        return false;
    rpc_listen(rpc, endpoint_tls());
    rpc_listen(own, NULL);
    http_listen(http);
    return keeper_listen(err);
}

static void announce(bool is_private)
{
    char hostname[HOST_NAME_MAX + 1] = "";
    gethostname(hostname, sizeof hostname - 1);
    AUTO_JSON json_t *record = json_make("{si sI so sb}", "pid", getpid(), "started",
                                         (json_int_t)process_find(getpid()).started, "hostname",
                                         json_from_text(hostname), "private", is_private);
    json_copy_members(record, config(), "host", "port", "http_port", NULL);
    json_put_text(record, "url", endpoint_url());
    json_put_text(record, "pin", endpoint_pin());
    AUTO_FREE char *text = json_text(record), *path = config_in_home(HOME_SERVER_RECORD);
    AUTO_ERROR(err);
    if (!fs_replace(path, text, strlen(text), 0600, &err))
        log_line("%s", err.message);

    const char *host = json_get_text(record, "host");
    AUTO_FREE char *rpc = socket_address(host, (int)json_get_integer(record, "port", 0));
    AUTO_FREE char *http = socket_address(host, (int)json_get_integer(record, "http_port", 0));
    printf("hacoo ready rpc=%s http=%s\n", rpc, http);
    fflush(stdout);
}

static bool stop_work(void)
{
    while (instance_all())
        instance_release(instance_all(), "ended when the server was stopped", NULL, NULL);
    task_stop_all();
    return !keeper_count();
}

static void load_tools(void)
{
    site_set_remedy(" and start the server with that");
    adapter_load_all();
    JSON_EACH(fault, adapter_faults())
        log_line("refused: %s", json_string_value(fault));
}

/* The whole start, in order. Nothing is answered before the loop runs. */
bool server_start(bool is_private, struct error *err)
{
    prepare_process();
    if (!workers_open())
        return FAIL(err, E_GATEWAY_ERROR, "cannot open a descriptor: %m");
    AUTO_FREE char *state = config_in_home(HOME_DATABASE);
    if (!config_load(err) || !take_home(err) || !db_open(state, err) || !tokens_load(err) ||
        !audit_open(err) || !decision_log_open(err) || !open_listeners(err))
        return false;
    if (!json_get(config(), "try_script"))
        json_put(config(), "try_script", json_boolean(is_private));
    load_tools();
    folders_init();
    method_build_registry();
    children_start_reaping();
    lifetime_begin(stop_work);

    /* What the last server left: instances first, then what refers to them, and last the tasks. */
    instance_resume_all();
    device_load_all();
    device_orders_load();
    job_open_queue();
    if (!license_load(err) || !roster_load(err))
        return false;
    license_lmstat_poll();
    decision_link_start();
    kept_files_start();
    retention_start();
    task_resume_all();
    announce(is_private);
    return true;
}

enum ending server_run(void)
{
    enum ending ending = lifetime_run();
    audit_anchor();
    db_commit();
    AUTO_FREE char *record = config_in_home(HOME_SERVER_RECORD);
    AUTO_FREE char *socket = config_in_home(HOME_SOCKET);
    /* The socket accepts until the last thread has gone, which is after the process seems dead. */
    if (ending == ENDING_STOP) {
        unlink(socket);
        unlink(record);
    }
    return ending;
}
