#include "keeper/loader.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Both are the kernel's own limits. */
#define SCRIPT_LINE_BYTES 256
#define MAX_INTERPRETERS 4

static bool names_a_loader(int fd, const ElfW(Ehdr) * header)
{
    ElfW(Phdr) segment;
    for (size_t i = 0; i < header->e_phnum; i++)
        if (pread(fd, &segment, sizeof segment, (off_t)(header->e_phoff + i * sizeof segment)) ==
                sizeof segment &&
            segment.p_type == PT_INTERP)
            return true;
    return false;
}

static bool is_bypassed(const char *program, int interpreters)
{
    union {
        ElfW(Ehdr) elf;
        char line[SCRIPT_LINE_BYTES + 1];
    } start = {.line = ""};
    int fd = (int)syscall(SYS_openat, AT_FDCWD, program, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_elf = pread(fd, &start, SCRIPT_LINE_BYTES, 0) > 0 && !memcmp(&start, ELFMAG, SELFMAG);
    bool bypassed =
        is_elf && (start.elf.e_ident[EI_CLASS] != ELFCLASS64 || !names_a_loader(fd, &start.elf));
    syscall(SYS_close, fd);
    if (strncmp(start.line, "#!", 2) != 0 || interpreters == MAX_INTERPRETERS)
        return bypassed;
    char *interpreter = start.line + 2 + strspn(start.line + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    return is_bypassed(interpreter, interpreters + 1);
}

bool loader_is_bypassed(const char *program)
{
    return is_bypassed(program, 0);
}
