/* The registry. One entry describes a method; validation, discovery, the MCP tools and the
 * reference page all derive from it. A tool's methods are entered from its adapter. */
#pragma once

#include "runtime/task.h"

struct method {
    const char *name;
    const char *summary;
    const char *details; /* more for api_method_detail, or NULL */
    unsigned capability; /* all of these are needed */
    /* YAML: a schema for each parameter (see base/schema.h). The gateway checks that an
     * `instance_id` among them is the caller's. */
    const char *params;
    const char *returns; /* in words */

    /* If set, it runs first, on a worker: all that looks at the caller's files belongs here. It may
     * read only what never changes while the server runs. What it gives is `task->prepared`, and a
     * `task_id` in that becomes the task's. Its failure is the task's. `workdir` is that of the
     * call's instance, or NULL. */
    json_t *(*prepare)(const struct caller *caller, const json_t *arguments, const char *workdir,
                       struct error *err);
    /* One of the two. `run` gives the data at once; `start` ends the task itself, now or later. */
    json_t *(*run)(struct task *task, struct error *err);
    void (*start)(struct task *task);

    /* If set, adds to the data of an answer that is given while the task goes on. */
    void (*describe_pending)(json_t *data);

    bool resumable;  /* `start` does nothing before the task's plan is committed with its record */
    bool only_reads; /* though it needs more than CAN_READ */
    const char *secret_result;    /* a member of the data that is never stored */
    bool instance_may_have_ended; /* its `instance_id` only filters, and is not looked up */
    /* A write's `tool` argument is held to the agent's whitelist, unless this is set. */
    bool tool_is_label;
    /* A read whose answer has up to `limit` bytes. It starts only when there is room for them. */
    bool limit_is_bytes;
    bool moves_bytes;   /* it can use its task's `bytes` */
    bool is_for_people; /* a token that a model holds is refused, and so is not shown it */
    bool is_internal;   /* for hacoo's own programs, so a brief list leaves it out */
    bool winds_down;    /* it only ends something, so a disabled agent may call it */
    bool cancels;       /* it acts even when the disk is full, and does no harm if it runs twice */

    /* Set to make it an MCP tool of its own. hacoo_call reaches it in any case. */
    struct {
        const char *name;
        bool envelope; /* the result is {data, text, artifacts, elapsed_ms}, not the data alone */
        bool may_wait; /* it may take long, so it offers wait_sec */
        bool never_joins; /* two identical calls at once mean two of the thing */
        bool is_main;     /* it does a whole job, and is listed first */
        bool destroys;    /* it may end or overwrite something */
        bool reaches_out; /* it may reach other machines or services */
        const char
            *defaults; /* YAML: those that differ here, also through hacoo_call if it has no name */
        const char *lists, *explains; /* the parameters to list (NULL for all), and to describe */
        const char *output;           /* YAML: the schemas of the result's main members */
        const char *also_named;
        const char *note;              /* added to the data, to tell a model what comes next */
        const char *alias, *alias_for; /* a parameter that has another name here */
    } mcp;

    /* NULL for a platform method. In a table, it names the tool whose instances reach the entry. */
    const char *tool;

    /* Filled in by the registry. */
    const json_t *definition; /* the adapter's entry for a tool's method */
    json_t *schema;
};

#define REGISTER_METHODS(table)                                     \
    __attribute__((constructor)) static void register_##table(void) \
    {                                                               \
        method_register(table, COUNT(table));                       \
    }

void method_register(struct method *table, size_t count);
/* Once the adapters are loaded. */
void method_build_registry(void);

/* All of them, by kind, tool and name. The list ends in NULL. */
struct method *const *method_all(void);
/* That tool's, or with a NULL tool the platform's. */
const struct method *method_find(const char *tool, const char *name);
/* The first tool's, alphabetically, that has it. */
const struct method *method_find_in_any_tool(const char *name);
/* Sets E_UNREGISTERED_METHOD, with the nearest name. */
void method_explain_unknown(const char *tool, const char *name, struct error *err);

bool method_writes(const struct method *method);
json_t *method_describe(const struct method *method, bool in_detail);
