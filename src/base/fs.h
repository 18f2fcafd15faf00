/* Files and paths. A returned `char *` is the caller's to free. */
#pragma once

#include "base/json.h"

#include <sys/types.h>

/* Adds the file's bytes to `out`, refusing one that is longer than `limit`. */
bool fs_read(const char *path, size_t limit, struct buf *out, struct error *err);
/* Replaces the file in one step, so that a crash leaves the old content or the new. */
bool fs_replace(const char *path, const void *bytes, size_t length, mode_t mode, struct error *err);
/* Writes everything, or returns false with errno set. */
bool fs_write_all(int fd, const void *bytes, size_t length);
/* flock() that gives up after about a second. */
bool fs_lock_soon(int fd, int kind);
/* A file in memory with these bytes, open at its start; or -1. */
int fs_memory_file(const void *bytes, size_t length);

bool fs_make_folders(const char *path, mode_t mode, struct error *err);
/* Removes a file or a whole folder, following no link. */
void fs_remove_tree(const char *path);
bool fs_is_folder(const char *path);
bool fs_exists(const char *path);
/* Text that changes whenever the file does; "" when there is none. NULL while the file is so fresh
 * that a second change could go unnoticed, since file times tick coarsely. */
char *fs_stamp(const char *path);
/* The sorted names in a folder, without hidden ones. Empty when it cannot be read. */
json_t *fs_list(const char *folder);
/* The plain files that are at `path`: itself or, if its name starts with a star, those of its
 * folder whose names end as it does. */
json_t *fs_search(const char *path);

/* `path` itself when it is absolute, else `folder`/`path`. */
char *fs_join(const char *folder, const char *path);
char *fs_parent(const char *path);
/* An absolute path with its links resolved as far as it exists. */
char *fs_resolve(const char *path);
/* Whether `path` is `folder` or lies under it. Both must be free of links and "..". */
bool fs_is_within(const char *path, const char *folder);
bool fs_is_within_any(const char *path, const json_t *folders);
/* Where an open descriptor really is, or NULL. */
char *fs_path_of(int fd);

/* The program as PATH would find it, or NULL. A name with a slash is only checked. */
char *fs_find_program(const char *name);
/* The real path of one of hacoo's own files, such as "adapters", which lie beside the program. */
char *fs_installed(const char *name);
/* For the library, whose program is somebody else's: they lie beside `file`, which is kept. */
void fs_set_installation(const char *file);
