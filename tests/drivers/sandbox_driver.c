/* Owns one sandbox as a keeper would, for tests that need every part of the spec.
 *
 * Usage: sandbox_driver SPEC_FILE [--stay]. The program gets our standard input and output. On
 * standard error go JSON lines: {stub} and then the sandbox's end, or else {error}. With --stay the
 * sandbox lasts until our standard input ends. */
#include "base/fs.h"
#include "sandbox/sandbox.h"

#include <poll.h>
#include <unistd.h>

static void say(json_t *line)
{
    AUTO_FREE char *text = json_text(line);
    fprintf(stderr, "%s\n", text);
    json_decref(line);
}

int main(int argc, char **argv)
{
    AUTO_ERROR(err);
    AUTO_BUF(text);
    if (argc < 2 || !fs_read(argv[1], 1 << 20, &text, &err))
        return 2;
    AUTO_JSON json_t *wire = json_parse(text.data, text.length, &err);
    AUTO_SPEC(spec) = sandbox_spec_read(wire);
    struct sandbox *sandbox = wire ? sandbox_start(spec, (int[]){0, 1, 1}, &err) : NULL;
    if (!sandbox) {
        say(json_make("{so}", "error", json_from_error(&err)));
        return 1;
    }
    close(STDOUT_FILENO);
    say(json_make("{si}", "stub", sandbox_stub_pid(sandbox)));
    struct pollfd end = {argc > 2 ? STDIN_FILENO : sandbox_exit_fd(sandbox), argc > 2 ? 0 : POLLIN};
    poll(&end, 1, -1);
    say(sandbox_end(sandbox));
    return 0;
}
