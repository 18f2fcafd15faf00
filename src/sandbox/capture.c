/* The output goes to a file that cannot grow, so a flood neither blocks nor fills the memory. */
#include "sandbox/capture.h"

#include "base/clock.h"
#include "base/str.h"
#include "sandbox/sandbox.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_OUTPUT_BYTES (1 << 20)

struct capture {
    struct sandbox *sandbox;
    int output;
};

struct capture *capture_start(const json_t *spec, struct error *err)
{
    AUTO_CLOSE int fd = memfd_create("output", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (ftruncate(fd, MAX_OUTPUT_BYTES) != 0 || fcntl(fd, F_ADD_SEALS, F_SEAL_GROW) != 0)
        return FAIL_NULL(err, E_GATEWAY_ERROR, "cannot make a file for its answer: %m");
    struct sandbox *sandbox = sandbox_start(spec, (int[]){-1, fd, fd}, err);
    if (!sandbox)
        return NULL;
    struct capture *capture = NEW(struct capture);
    *capture = (struct capture){sandbox, TAKE_FD(fd)};
    return capture;
}

char *capture_finish(struct capture *capture, double deadline)
{
    struct pollfd end = {sandbox_exit_fd(capture->sandbox), POLLIN};
    for (double left = 0; poll(&end, 1, (int)(left * 1e3)) <= 0;)
        if ((left = deadline - clock_steady()) <= 0)
            break;
    json_decref(sandbox_end(capture->sandbox));
    AUTO_CLOSE int fd = capture->output;
    free(capture);
    if (!end.revents)
        return NULL;
    AUTO_FREE char *output = xcalloc(MAX_OUTPUT_BYTES + 1, 1);
    const char *text = pread(fd, output, MAX_OUTPUT_BYTES, 0) < 0 ? "" : str_trim(output);
    return xstrdup(strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text);
}
