#include "team/approvals.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/str.h"
#include "server/audit.h"
#include "server/news.h"
#include "store/db.h"
#include "team/policy.h"

#define MAX_SHOWN_BYTES (1 << 20)

static struct digest hash_of(const json_t *question)
{
    AUTO_JSON json_t *seen = json_object();
    json_copy_members(seen, question, "kind", "subject", "title", "shown", NULL);
    AUTO_FREE char *text = json_dumps(seen, JSON_COMPACT | JSON_SORT_KEYS);
    return digest_of_text(text);
}

static json_t *find_exact(const char *owner, const json_t *question)
{
    return db_row("SELECT * FROM approvals WHERE owner = ? AND hash = ?", "ss", owner,
                  hash_of(question).hex);
}

json_t *approvals_request(const char *owner, const json_t *question, struct error *err)
{
    if (json_dumpb(question, NULL, 0, JSON_COMPACT) > MAX_SHOWN_BYTES)
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "an approval shows at most 1 MB; show less");
    AUTO_FREE char *id = random_id("apr-", 10);
    const json_t *kind = json_get(question, "kind"), *subject = json_get(question, "subject");
    db_exec("UPDATE approvals SET status = 'void'"
            " WHERE owner = ? AND kind = ? AND subject = ? AND status = 'pending'",
            "sOO", owner, kind, subject);
    db_exec("INSERT INTO approvals (approval_id, owner, kind, subject, title, shown, hash, status,"
            " requested_at) VALUES (?, ?, ?, ?, ?, ?, ?, 'pending', ?)"
            " ON CONFLICT (owner, hash) DO UPDATE SET status = 'pending' WHERE status = 'void'",
            "ssOOOOsf", id, owner, kind, subject, json_get(question, "title"),
            json_get(question, "shown"), hash_of(question).hex, clock_wall());
    return find_exact(owner, question);
}

json_t *approvals_get(const struct caller *caller, const char *id, struct error *err)
{
    AUTO_JSON json_t *record = db_row("SELECT * FROM approvals WHERE approval_id = ?", "s", id);
    if (!record)
        return FAIL_NULL(err, E_NOT_FOUND,
                         "there is no approval '%.80s'; 'hacoo approve' lists those that wait", id);
    if (!caller_owns(caller, json_get_text(record, "owner")))
        return FAIL_NULL(err, E_UNAUTHORIZED, "the approval %s belongs to another user", id);
    return TAKE(record);
}

json_t *approvals_list(const struct caller *caller, const json_t *filter)
{
    return db_rows("SELECT approval_id, owner, kind, subject, title, hash, status, requested_at,"
                   " decided_by, decided_at, message FROM approvals WHERE owner = ifnull(?, owner)"
                   " AND status = ifnull(?, status) AND kind = ifnull(?, kind)"
                   " ORDER BY rowid DESC LIMIT ?",
                   "s?O?O?O", caller_can(caller, CAN_ADMIN) ? NULL : caller->user,
                   json_get(filter, "status"), json_get(filter, "kind"), json_get(filter, "limit"));
}

json_t *approvals_get_open(const struct caller *caller, const json_t *answer, struct error *err)
{
    const char *id = json_get_text(answer, "approval_id");
    AUTO_JSON json_t *record = policy_check_person(caller, "give an approval", err)
                                   ? approvals_get(caller, id, err)
                                   : NULL;
    if (!record)
        return NULL;
    const char *status = json_get_text(record, "status");
    if (str_eq(status, "void"))
        return FAIL_NULL(err, E_ARGUMENT_ERROR,
                         "%s is void, for what it showed has changed; 'hacoo approve' lists the "
                         "new one",
                         id);
    if (!str_eq(status, "pending"))
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "%s has already %s %s, and a decision is made once",
                         json_get_text(record, "decided_by"), status, id);
    if (!json_equal(json_get(record, "hash"), json_get(answer, "hash")))
        return FAIL_NULL(err, E_ARGUMENT_ERROR,
                         "that is not the hash of what %s shows; read it with api_approval_status",
                         id);
    return TAKE(record);
}

json_t *approvals_decide(const struct caller *caller, const json_t *answer, struct error *err)
{
    const char *id = json_get_text(answer, "approval_id");
    const char *status = json_get_flag(answer, "approve") ? "approved" : "rejected";
    AUTO_JSON json_t *record = approvals_get_open(caller, answer, err);
    if (!record)
        return NULL;
    db_exec("UPDATE approvals SET status = ?, decided_by = ?, decided_at = ?, message = ?"
            " WHERE approval_id = ?",
            "ssfss", status, caller->user, clock_wall(), json_get_text_or(answer, "message", ""),
            id);
    news_tell(json_get_text(record, "owner"), "approval_decided");
    audit_event("approval_decided", caller->user,
                json_make("{ss sO ss}", "approval_id", id, "shown_hash", json_get(record, "hash"),
                          "decision", status));
    return approvals_get(caller, id, err);
}
