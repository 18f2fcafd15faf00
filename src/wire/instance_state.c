#include "wire/instance_state.h"

#include "base/str.h"

static const char *const names[] = {"starting", "waiting",   "preempted", "reconnecting",
                                    "ready",    "restoring", "stopped",   "lost"};

const char *instance_state_name(enum instance_state state)
{
    return names[state];
}

enum instance_state instance_state_announced(const char *name, enum instance_state otherwise)
{
    enum instance_state state = (enum instance_state)str_index(names, COUNT(names), name, 0);
    return state >= INSTANCE_READY ? state : otherwise;
}
