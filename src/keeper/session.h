/* One instance inside a keeper: a thread that runs the server's ops on a tool, one at a time, and
 * brings the tool back when it is gone. A branch is another session in the same keeper. */
#pragma once

#include "keeper/history.h"
#include "wire/op.h"

struct session {
    struct uplink *uplink;
    const json_t *spec;
    struct history *history;
    char *head;        /* the state that the instance is in */
    struct tool *tool; /* a process in that state, or NULL */
    struct watch watch;
    struct error lost; /* why there is no tool, if the last rebuild failed */
    bool must_stay_lost;
    bool wants_rebuild;
    bool restarted;
    int deaths_while_idle;
    json_t *loaded;                        /* see loaded.h */
    struct settings_guard *settings_guard; /* from its first script on */
};

/* Serves the instance that `spec` describes, and returns when it and its branches have ended. */
void session_main(struct uplink *uplink, const json_t *spec);

/* Starts a thread for a branch, which takes over `tool`. */
bool session_branch(const struct session *parent, const json_t *launch_info, struct tool *tool,
                    struct error *err);

/* Makes sure that there is a tool, rebuilding it if need be. */
bool session_ensure_tool(struct session *session, struct error *err);
/* Ends the tool. Unless another is set, one is rebuilt after the present op. */
void session_drop_tool(struct session *session, bool crashed);

/* Puts a tool in place of the present one. The caller sets `head` to its state. */
void session_adopt_tool(struct session *session, struct tool *tool);
/* tool_sees_present(), or else a rebuild in a new sandbox. */
bool session_see_present(struct session *session);

/* Ops. Each fills in `result`, or fails. */
typedef bool op_fn(struct session *session, const struct op *op, json_t *result, struct error *err);
op_fn op_call, op_checkpoint, op_rollback, op_branch, op_try, op_script, op_save;

bool session_forks(const struct session *session);
/* Keeps a fork of the present state, unless a replay would do and `exactly` is false. */
bool session_guard(struct session *session, bool exactly, struct error *err);
/* For a tool that saves: has it save the present state, and notes that in `result`. */
bool session_save(struct session *session, json_t *result, struct error *err);
