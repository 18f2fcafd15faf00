/* Copies of what tools have read, named by their SHA-256.
 *
 * An instance and its branches have a folder of them, which only their own sandboxes see, and
 * cannot write. Each is a hard link to the one copy in the pool beside those folders, so the file
 * system counts who needs it. A folder may be changed from several processes at once. */
#pragma once

#include "base/digest.h"
#include "base/json.h"

#define KEPT_POOL "all"
/* Begins the name of what is no copy, and may go once it is neither locked nor recent. */
#define KEPT_PASSING "passing-"

bool kept_is_hash(const char *name);
bool kept_make_folder(const char *folder, struct error *err);

/* Keeps the content of a plain file. False if there is no room for it, or once `goes_on`, which is
 * called now and then, says no. The copy can be read at once, but lasts through a power cut only
 * after kept_settle(). */
bool kept_add(const char *folder, int fd, struct digest *hash, bool (*goes_on)(void *context),
              void *context);
/* Makes the copies with these hashes, an object's keys, durable, and shares them. */
bool kept_settle(const char *folder, const json_t *hashes);
/* The same, but it does not wait for large ones, which would cost more than reading them. */
void kept_settle_soon(const char *folder, const json_t *hashes);
/* Whether the folder has that copy whole. One that a power cut left incomplete is deleted. */
bool kept_has(const char *folder, const char *hash);
/* Whether the folder has that copy, which then counts as new. */
bool kept_claim(const char *folder, const char *hash);

/* Deletes the copies that are no key of `needed`. False if one stays since it is newer than
 * `before`, on clock_wall(). */
bool kept_prune(const char *folder, const json_t *needed, double before);
/* Deletes the pool's copies that no folder has. */
void kept_prune_pool(const char *pool);
