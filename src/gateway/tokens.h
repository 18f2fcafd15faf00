/* Tokens: the owner's, those of HACOO_AUTH_FILE, and those made by api_token_create. Only their
 * hashes are kept. A child token is valid only while all its ancestors are. */
#pragma once

#include "server/caller.h"

/* How the message starts when the token itself is at fault, and not its rights. */
#define TOKEN_FAULT "the token "

/* Writes the owner's token at the first start. */
bool tokens_load(struct error *err);

/* The bearer token in the value of an Authorization header, which may be NULL; or NULL. */
const char *tokens_in_header(const char *header);
/* Borrowed: hold it to keep it. */
struct caller *tokens_authenticate(const char *token, struct error *err);

/* {token, token_id, ...}. `wish` has user, role, and maybe agent, real roots and ttl_sec. Unless
 * `maker` is an admin and `as_child` is false, the token is a child of the maker's and has no more.
 */
json_t *tokens_create(const struct caller *maker, const json_t *wish, bool as_child,
                      struct error *err);
/* A child for a program that works for `maker`: the same rights, however narrowed, but never an
 * admin's or a person's word. */
json_t *tokens_delegate(const struct caller *maker, struct error *err);
/* A child for the web page, with the `rights` of a caller, however narrowed. It is never stored, so
 * it is worth nothing to whoever takes the port once the server has gone. */
json_t *tokens_open_session(json_t *rights, double seconds, struct error *err);
bool tokens_is_session(const struct caller *caller);
/* The caller's rights, for work that goes on by itself: a session's then last as its parent does.
 */
json_t *tokens_lasting_rights(const struct caller *caller);
/* Revokes on the server's own behalf. An id that is NULL or unknown is ignored. */
void tokens_end(const char *id);
/* `which` is a token's id, or the token. */
json_t *tokens_revoke(const struct caller *caller, const char *which, struct error *err);
/* An object whose keys are `id` and the ids of all its descendants, even those that have ended. */
json_t *tokens_family(const char *id);
json_t *tokens_list(const struct caller *caller);
