/* How the preloaded library takes the place of a function of the C library. */
#pragma once

#define UNUSED __attribute__((unused))
#define VISIBLE __attribute__((visibility("default")))
/* Under a name of our own, so that the headers' declarations and macros stay out of the way. */
#define HOOK(type, name, ...)                             \
    VISIBLE type hook_##name(__VA_ARGS__) __asm__(#name); \
    type hook_##name(__VA_ARGS__)
#define ALIAS(name, of) \
    VISIBLE __typeof__(hook_##of) hook_##name __asm__(#name) __attribute__((alias(#of)))
#define NEXT(name) ((__typeof__(hook_##name) *)next_named(#name))

/* The function that the program would have called without this library. */
void *next_named(const char *name);
