#include "keeper/preload/hook.h"

#include <dlfcn.h>

/* Before glibc 2.34 dlsym() is in a library that a program need not have loaded. */
#pragma weak dlsym
__attribute__((weak)) void *__libc_dlopen_mode(const char *name, int mode);
__attribute__((weak)) void *__libc_dlsym(void *library, const char *name);

void *next_named(const char *name)
{
    return dlsym ? dlsym(RTLD_NEXT, name)
                 : __libc_dlsym(__libc_dlopen_mode("libc.so.6", RTLD_LAZY), name);
}

/* A program built with AddressSanitizer would refuse to start behind another library. */
HOOK(const char *, __asan_default_options, void)
{
    return "verify_asan_link_order=0";
}
