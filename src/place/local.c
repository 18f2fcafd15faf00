/* Keepers on the server's own machine. Loading one's libraries takes a sixth of a short job, so a
 * spare is kept ready. It ends with the server, as its input then closes. */
#include "base/config.h"
#include "base/fs.h"
#include "base/process_trees.h"
#include "base/str.h"
#include "runtime/place.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* One that waits for its launch info. */
struct blank_keeper {
    struct process process;
    int input;
};

#define NO_KEEPER ((struct blank_keeper){.input = -1})

static struct blank_keeper spare = {.input = -1};

char *place_local_address(void)
{
    return xasprintf("unix:%s/keeper.sock", config_home());
}

char *place_local_folder(void)
{
    return config_in_home("keepers");
}

/* After a reboot, or on another host that shares the home, a process id means something else. */
static const char *boot_id(void)
{
    static struct buf id;
    if (!id.length)
        fs_read("/proc/sys/kernel/random/boot_id", 64, &id, NULL);
    return buf_text(&id);
}

/* The launch info has a secret, so it goes by a pipe and not on the command line. */
static struct blank_keeper start_blank(struct error *err)
{
    AUTO_FREE char *program = fs_installed("hacoo-keeper"),
                   *log = config_in_home("logs/keepers.log");
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_set(err, E_GATEWAY_ERROR, "cannot start a keeper: %m");
        return NO_KEEPER;
    }
    AUTO_CLOSE int read_end = ends[0], write_end = ends[1];
    AUTO_CLOSE int log_fd = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    pid_t pid = process_spawn((const char *[]){program, NULL}, NULL,
                              (const int[]){read_end, log_fd, log_fd}, err);
    return pid < 0 ? NO_KEEPER : (struct blank_keeper){process_find(pid), TAKE_FD(write_end)};
}

/* Gives the handle, or NULL if there is no such keeper any more. */
static json_t *hand_launch_info(struct blank_keeper *keeper, const char *launch_info)
{
    AUTO_CLOSE int input = TAKE_FD(keeper->input);
    if (!fs_write_all(input, launch_info, strlen(launch_info)))
        return NULL;
    return json_make("{si sI ss}", "pid", keeper->process.pid, "started",
                     (json_int_t)keeper->process.started, "boot", boot_id());
}

static json_t *local_start(UNUSED const struct place_order *order, json_t *launch_info,
                           struct error *err)
{
    AUTO_FREE char *address = place_local_address(), *folder = place_local_folder();
    json_put_text(launch_info, "address", address);
    json_put_text(launch_info, "folder", folder);
    AUTO_FREE char *text = json_text(launch_info);
    json_t *handle = hand_launch_info(&spare, text);
    if (handle)
        return handle;
    struct blank_keeper fresh = start_blank(err);
    if (fresh.input < 0)
        return NULL;
    return hand_launch_info(&fresh, text)
               ?: FAIL_NULL(err, E_GATEWAY_ERROR, "the keeper ended at once; see logs/keepers.log");
}

static struct process process_of(const json_t *handle)
{
    if (!str_eq(json_get_text(handle, "boot"), boot_id()))
        return (struct process){0};
    return (struct process){(pid_t)json_get_integer(handle, "pid", 0),
                            (unsigned long long)json_get_integer(handle, "started", 0)};
}

static struct place_status local_status(json_t *handle)
{
    AUTO_FREE char *folder = place_local_folder();
    struct process keeper = process_of(handle);
    return (struct place_status){.ended = !process_alive(keeper) &&
                                          !process_trees_alive(folder, keeper)};
}

static void local_forget(json_t *handle)
{
    AUTO_FREE char *folder = place_local_folder();
    process_trees_forget(folder, process_of(handle));
    /* Nobody waits for this moment, and one keeper's end is a sign that another will be wanted. */
    if (spare.input < 0)
        spare = start_blank(NULL);
}

static void local_stop(json_t *handle)
{
    process_kill(process_of(handle), SIGKILL);
}

static bool local_check(const char *argument, UNUSED const char *owner, struct error *err)
{
    return !*argument || FAIL(err, E_ARGUMENT_ERROR, "the place local takes no options");
}

static struct place local = {"local",
                             .check = local_check,
                             .start = local_start,
                             .status = local_status,
                             .stop = local_stop,
                             .forget = local_forget};
REGISTER_PLACE(local)
