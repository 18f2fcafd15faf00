/* Which files a caller may reach, and as which Unix account their tools run. */
#pragma once

#include "server/caller.h"

/* The state that the settings may put outside the home. */
json_t *folders_of_state(void);
/* Settles what must stay hidden. Call it once the settings and adapters are loaded. */
void folders_init(void);
/* As the server starts: keeps one more path from every caller and tool. NULL is ignored. */
void folders_hide(const char *path);

/* The rest may run on a worker, and what resolves or opens a caller's path must. */

/* {uid, gid, groups} that a user's tools run as, or JSON null for the server's own account. */
json_t *folders_account(const char *user, struct error *err);

/* Where the caller's relative paths start: the token's folder, or else the user's private
 * workspace, which is created. The caller frees it. */
char *folders_base(const struct caller *caller, struct error *err);

/* The path of a user's private workspace. The caller frees it. */
char *folders_workspace(const char *user);

/* folders_resolve() for each of a call's `inputs`, which must exist. */
json_t *folders_resolve_inputs(const struct caller *caller, const char *base, const json_t *paths,
                               struct error *err);

/* Whether a path that is free of links lies within the caller's roots or workspace, and is not the
 * server's own. */
bool folders_allow(const struct caller *caller, const char *real_path, struct error *err);
/* `path`, from `base`, with its links resolved, if that is allowed. The caller frees it. */
char *folders_resolve(const struct caller *caller, const char *base, const char *path,
                      struct error *err);
/* open() of a resolved path as `account`, safe against links that appear meanwhile. With O_CREAT
 * missing folders are made, and with O_DIRECTORY too the last part is a folder. */
int folders_open(const struct caller *caller, const json_t *account, const char *real_path,
                 int flags, struct error *err);
/* The sorted names in a folder that was opened so, if `account` may list it. */
json_t *folders_list(const json_t *account, int folder);

/* Adds to a sandbox's spec what every tool of `user` gets: `account`, `hidden`, and as `cwd` and
 * mounts the `workdir` and `inputs` of `setup`. */
bool folders_add_to_sandbox(json_t *wire, const char *user, const json_t *setup, struct error *err);
