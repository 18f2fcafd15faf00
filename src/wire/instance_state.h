/* The states of an instance. docs/architecture.md has the diagram. */
#pragma once

enum instance_state {
    /* The server sets these, while no keeper can speak for the instance. */
    INSTANCE_STARTING,
    INSTANCE_WAITING,      /* for its first licence */
    INSTANCE_PREEMPTED,    /* waiting for another */
    INSTANCE_RECONNECTING, /* after a restart of the server */
    /* A keeper announces these. */
    INSTANCE_READY,
    INSTANCE_RESTORING,
    INSTANCE_STOPPED, /* it has no tool, and the next call brings one back */
    INSTANCE_LOST,    /* its state cannot be brought back, though a checkpoint's may */
};

const char *instance_state_name(enum instance_state state);
/* The state that a keeper announced by that name, or else `otherwise`. */
enum instance_state instance_state_announced(const char *name, enum instance_state otherwise);
