#include "gateway/tokens.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/str.h"
#include "gateway/auth_file.h"
#include "license/license.h"
#include "store/db.h"
#include "team/roster.h"

#include <math.h>
#include <uthash.h>

#define MAX_SESSIONS_PER_TOKEN 32

struct token {
    struct digest hash;
    struct caller *caller;
    const struct token *parent;
    bool from_file, revoked;
    UT_hash_handle by_hash, by_id;
};

static struct token *hashes, *ids;
static json_t *roles;

static struct token *find_by_id(const char *id)
{
    struct token *token;
    HASH_FIND(by_id, ids, id, strlen(id), token);
    return token;
}

static struct token *find_by_text(const char *text)
{
    struct digest hash = digest_of_text(text);
    struct token *token;
    HASH_FIND(by_hash, hashes, hash.hex, strlen(hash.hex), token);
    return token;
}

static struct token *add(const char *hash, json_t *rights, const struct token *parent)
{
    struct token *token = NEW(struct token);
    snprintf(token->hash.hex, sizeof token->hash.hex, "%s", hash);
    token->caller = caller_new(json_incref(rights));
    token->parent = parent;
    HASH_ADD_KEYPTR(by_hash, hashes, token->hash.hex, strlen(hash), token);
    HASH_ADD_KEYPTR(by_id, ids, token->caller->token_id, strlen(token->caller->token_id), token);
    return token;
}

bool tokens_load(struct error *err)
{
    AUTO_JSON json_t *files = auth_file_read(err);
    if (!files)
        return false;
    roles = json_incref(json_get(files, "roles"));
    JSON_EACH_PAIR(text, rights, json_get(files, "tokens")) {
        /* The id changes with the entry, so that its children never outlast what they came from. */
        AUTO_FREE char *entry = json_text(rights), *both = xasprintf("%s %s", text, entry);
        json_put(rights, "token_id", json_format("tok-%.12s", digest_of_text(both).hex));
        add(digest_of_text(text).hex, rights, NULL)->from_file = true;
    }
    AUTO_JSON json_t *rows =
        db_rows("SELECT * FROM tokens WHERE revoked_at IS NULL ORDER BY rowid", "");
    JSON_EACH(row, rows) {
        const char *parent_id = json_get_text(row, "parent");
        const struct token *parent = parent_id ? find_by_id(parent_id) : NULL;
        if (parent || !parent_id)
            add(json_get_text(row, "hash"), json_get(row, "rights"), parent);
    }
    return true;
}

/* NULL for a token that is valid. */
static const char *fault_of(const struct token *token)
{
    for (; token; token = token->parent) {
        if (token->revoked)
            return "was revoked";
        if (token->caller->expires_at && clock_wall() >= token->caller->expires_at)
            return "has expired";
    }
    return NULL;
}

struct caller *tokens_authenticate(const char *text, struct error *err)
{
    const struct token *token = str_empty(text) ? NULL : find_by_text(text);
    const char *fault = str_empty(text) ? "is missing" : token ? fault_of(token) : "is not known";
    if (!fault)
        return token->caller;
    return FAIL_NULL(err, E_UNAUTHORIZED,
                     TOKEN_FAULT "%s; set HACOO_TOKEN to one from 'hacoo token create'", fault);
}

static bool outranks(json_t *rights, const struct caller *parent)
{
    struct caller *child = caller_new(json_incref(rights));
    bool higher =
        caller_can(child, CAN_WRITE) && lease_priority_parse(license_highest_priority(child)) >
                                            lease_priority_parse(license_highest_priority(parent));
    caller_release(child);
    return higher;
}

static bool limit_to_parent(const struct caller *parent, json_t *rights, struct error *err)
{
    const char *agent = json_get_text(rights, "agent");
    if (!str_eq(json_get_text(rights, "user"), parent->user))
        return FAIL(err, E_UNAUTHORIZED, "only an admin makes tokens for other users");
    if (!caller_can(parent, capabilities_parse(json_get(rights, "capabilities"))))
        return FAIL(err, E_UNAUTHORIZED,
                    "the role %s may do more than this token; choose a lesser one",
                    json_get_text(rights, "role"));
    if (outranks(rights, parent))
        return FAIL(
            err, E_UNAUTHORIZED,
            "the role %s has a higher licence priority than this token; choose a lesser one",
            json_get_text(rights, "role"));
    if (parent->agent && agent && !str_eq(agent, parent->agent))
        return FAIL(err, E_UNAUTHORIZED, "this token makes tokens only for the agent %s",
                    parent->agent);
    JSON_EACH(root, json_get(rights, "roots"))
        if (!caller_has_root_for(parent, json_string_value(root)))
            return FAIL(err, E_DENIED, "%s is outside this token's roots", json_string_value(root));
    if (parent->expires_at && json_get_number(rights, "expires_at", 0) > parent->expires_at)
        return FAIL(err, E_UNAUTHORIZED,
                    "this token lasts only %.0f s more; choose a shorter ttl_sec",
                    parent->expires_at - clock_wall());

    AUTO_JSON json_t *inherited = json_object();
    json_copy_members(inherited, parent->rights, "agent", "for_agent", "expires_at", NULL);
    if (!json_get(rights, "roots"))
        json_copy_members(inherited, parent->rights, "roots", "any_folder", "workdir", NULL);
    return json_object_update_missing(rights, inherited) == 0;
}

static json_t *describe(const struct token *token)
{
    json_t *record = json_make("{sn sn sn sn s[] sn}", "token_id", "user", "role", "agent", "roots",
                               "expires_at");
    json_object_update_existing(record, token->caller->rights);
    json_put_text(record, "parent", token->parent ? token->parent->caller->token_id : NULL);
    json_put_text(record, "source",
                  token->from_file                   ? "file"
                  : tokens_is_session(token->caller) ? "web"
                                                     : "created");
    return record;
}

static json_t *rights_for(const struct caller *maker, const json_t *wish, struct error *err)
{
    const char *user = json_get_text_or(wish, "user", maker->user);
    const char *role = json_get_text_or(wish, "role", "engineer");
    AUTO_FREE char *id = random_id("tok-", 12), *known = json_join(roles, ", ");
    if (!str_is_name(user))
        return FAIL_NULL(err, E_ARGUMENT_ERROR,
                         "a user's name is 1 to 64 letters, digits and _.-@");
    if (!json_get(roles, role))
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "there is no role '%.80s'; the roles are %s", role,
                         known);
    if (json_get(wish, "agent") && !roster_find(json_get_text(wish, "agent"), err))
        return NULL;
    json_t *rights = json_make("{ss ss ss sO}", "token_id", id, "user", user, "role", role,
                               "capabilities", json_get(roles, role));
    json_copy_members(rights, wish, "agent", "roots", NULL);
    if (json_get_flag(wish, "for_agent"))
        json_put(rights, "for_agent", json_true());
    if (json_get(wish, "ttl_sec"))
        json_put(rights, "expires_at",
                 json_real(clock_wall() + json_get_number(wish, "ttl_sec", 0)));
    return rights;
}

static json_t *mint(json_t *rights, const struct token *parent)
{
    AUTO_FREE char *text = random_id(TOKEN_PREFIX, 48);
    const struct token *token = add(digest_of_text(text).hex, rights, parent);
    db_exec("INSERT INTO tokens (id, hash, parent, rights, created_at) VALUES (?, ?, ?, ?, ?)",
            "sss?Of", token->caller->token_id, token->hash.hex,
            parent ? parent->caller->token_id : NULL, rights, clock_wall());
    json_t *made = json_make("{ss}", "token", text);
    json_object_update_new(made, describe(token));
    return made;
}

json_t *tokens_create(const struct caller *maker, const json_t *wish, bool as_child,
                      struct error *err)
{
    AUTO_JSON json_t *rights = rights_for(maker, wish, err);
    bool is_child = as_child || !caller_can(maker, CAN_ADMIN);
    if (!rights || (is_child && !limit_to_parent(maker, rights, err)))
        return NULL;
    return mint(rights, is_child ? find_by_id(maker->token_id) : NULL);
}

json_t *tokens_delegate(const struct caller *maker, struct error *err)
{
    const struct token *parent = find_by_id(maker->token_id);
    if (!parent || fault_of(parent))
        return FAIL_NULL(err, E_UNAUTHORIZED, TOKEN_FAULT "that began this is no longer valid");
    AUTO_FREE char *id = random_id("tok-", 12);
    AUTO_JSON json_t *rights = json_copy(maker->rights);
    json_put_text(rights, "token_id", id);
    json_put(rights, "for_agent", json_true());
    return mint(rights, parent);
}

bool tokens_is_session(const struct caller *caller)
{
    return json_get_flag(caller->rights, "session");
}

static bool has_children(const struct token *parent)
{
    const struct token *token = ids;
    while (token && token->parent != parent)
        token = token->by_id.next;
    return token != NULL;
}

/* Ends the oldest if there are too many, and frees those that have ended. */
static void make_room_for_session(const struct token *parent)
{
    int count = 0;
    struct token *token, *next;
    HASH_ITER(by_id, ids, token, next)
        count += token->parent == parent && tokens_is_session(token->caller) && !fault_of(token);
    HASH_ITER(by_id, ids, token, next) {
        if (token->parent != parent || !tokens_is_session(token->caller))
            continue;
        if (!fault_of(token) && count-- >= MAX_SESSIONS_PER_TOKEN)
            token->revoked = true;
        if (!fault_of(token) || has_children(token))
            continue;
        HASH_DELETE(by_hash, hashes, token);
        HASH_DELETE(by_id, ids, token);
        caller_release(token->caller);
        free(token);
    }
}

json_t *tokens_open_session(json_t *rights, double seconds, struct error *err)
{
    const struct token *parent = find_by_id(json_get_text(rights, "token_id"));
    if (!parent || fault_of(parent))
        return FAIL_NULL(err, E_UNAUTHORIZED, TOKEN_FAULT "that made this link is no longer valid");
    make_room_for_session(parent);
    AUTO_FREE char *id = random_id("tok-", 12), *text = random_id(TOKEN_PREFIX, 48);
    AUTO_JSON json_t *own = json_copy(rights);
    double end = fmin(clock_wall() + seconds, json_get_number(rights, "expires_at", INFINITY));
    json_object_update_new(
        own, json_make("{ss sb sf}", "token_id", id, "session", true, "expires_at", end));
    json_t *made = describe(add(digest_of_text(text).hex, own, parent));
    json_put_text(made, "token", text);
    return made;
}

json_t *tokens_lasting_rights(const struct caller *caller)
{
    json_t *rights = json_copy(caller->rights);
    const struct token *session = tokens_is_session(caller) ? find_by_id(caller->token_id) : NULL;
    if (session) {
        json_object_del(rights, "session");
        json_object_del(rights, "expires_at");
        json_copy_members(rights, session->parent->caller->rights, "token_id", "expires_at", NULL);
    }
    return rights;
}

/* An admin's, or itself or a descendant: a narrow token cannot see or end its user's wider ones. */
static bool is_under(const struct token *token, const struct caller *caller)
{
    while (token && !str_eq(token->caller->token_id, caller->token_id))
        token = token->parent;
    return token || caller_can(caller, CAN_ADMIN);
}

void tokens_end(const char *id)
{
    struct token *token = id ? find_by_id(id) : NULL;
    if (!token)
        return;
    token->revoked = true;
    db_exec("UPDATE tokens SET revoked_at = ? WHERE id = ?", "fs", clock_wall(), id);
}

json_t *tokens_revoke(const struct caller *caller, const char *which, struct error *err)
{
    struct token *token = find_by_id(which) ? find_by_id(which) : find_by_text(which);
    if (!token || !is_under(token, caller))
        return FAIL_NULL(err, E_NOT_FOUND,
                         "this token did not make that one; 'hacoo token list' shows the ids");
    if (token->from_file)
        return FAIL_NULL(err, E_ARGUMENT_ERROR,
                         "that token comes from a file; remove it there and restart the server");
    /* One that borrows a person's token would else end that person's other tokens and flows. */
    if (caller->for_agent && !find_by_id(caller->token_id)->caller->for_agent)
        return FAIL_NULL(err, E_UNAUTHORIZED, "an agent may not revoke its user's tokens");
    tokens_end(token->caller->token_id);
    return json_make("{ss}", "revoked", token->caller->token_id);
}

json_t *tokens_family(const char *id)
{
    json_t *family = json_make("{sb}", id, true);
    AUTO_JSON json_t *rows =
        db_rows("WITH RECURSIVE family(id) AS (SELECT ? UNION SELECT tokens.id FROM tokens, family"
                " WHERE parent = family.id) SELECT id FROM family",
                "s", id);
    JSON_EACH(row, rows)
        json_put(family, json_get_text(row, "id"), json_true());
    /* Sessions are not stored. A parent comes before its children. */
    for (const struct token *token = ids; token; token = token->by_id.next)
        if (token->parent && json_get(family, token->parent->caller->token_id))
            json_put(family, token->caller->token_id, json_true());
    return family;
}

json_t *tokens_list(const struct caller *caller)
{
    json_t *list = json_array();
    for (const struct token *token = ids; token; token = token->by_id.next)
        if (is_under(token, caller) && !fault_of(token))
            json_array_append_new(list, describe(token));
    return list;
}

const char *tokens_in_header(const char *header)
{
    static const char scheme[] = "Bearer ";
    return header && strncasecmp(header, scheme, strlen(scheme)) == 0 ? header + strlen(scheme)
                                                                      : NULL;
}
