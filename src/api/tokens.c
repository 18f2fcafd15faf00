#include "gateway/tokens.h"
#include "gateway/auth_file.h"
#include "gateway/method.h"
#include "gateway/preparation.h"

static json_t *resolve_roots(UNUSED const struct caller *caller, const json_t *arguments,
                             UNUSED const char *workdir, UNUSED struct error *err)
{
    json_t *wish = json_copy((json_t *)arguments);
    if (json_get(wish, "roots"))
        json_put(wish, "roots", auth_file_real_roots(json_get(wish, "roots")));
    return wish;
}

static json_t *token_create(struct task *task, struct error *err)
{
    return tokens_create(task->caller, task->prepared, false, err);
}

static json_t *token_list(struct task *task, UNUSED struct error *err)
{
    return tokens_list(task->caller);
}

static json_t *token_revoke(struct task *task, struct error *err)
{
    const char *which =
        json_get_text_or(task->arguments, "token_id", json_get_text(task->arguments, "token"));
    if (!which)
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "api_token_revoke needs token_id or token");
    json_t *answer = tokens_revoke(task->caller, which, err);
    if (!answer)
        return NULL;
    AUTO_JSON json_t *family = tokens_family(json_get_text(answer, "revoked"));
    preparation_cancel_of(family);
    task_withdraw_of(family);
    return answer;
}

static struct method methods[] = {
    {
        .name = "api_token_create",
        .summary = "Make a token. It is shown once; only its hash is kept",
        .details = "An admin makes any. Others make children of their own token, which can do no "
                   "more than it and are revoked with it.",
        .capability = CAN_WRITE,
        .params =
            "user: {type: string, description: 'Default: your own'}\n"
            "role: {type: string, description: 'Default: engineer'}\n"
            "agent: {type: string, minLength: 1, maxLength: 64, description: It acts only as "
            "this agent}\n"
            "for_agent: {type: boolean, description: 'A model will hold it: any enabled agent, "
            "and no word of a person'}\n"
            "roots: {type: array, maxItems: 64, items: {type: string, pattern: '^/'},\n"
            "        description: The folders that it may name}\n"
            "ttl_sec: {type: number, minimum: 0.001, maximum: 1e10}",
        .returns = "`token, token_id, user, role, agent, roots, expires_at, parent`.",
        .prepare = resolve_roots,
        .run = token_create,
        .secret_result = "token",
    },
    {
        .name = "api_token_list",
        .summary = "Your token and its children; an admin sees all",
        .capability = CAN_READ,
        .returns = "A list of `token_id, user, role, agent, roots, expires_at, parent, source`.",
        .run = token_list,
    },
    {
        .name = "api_token_revoke",
        .summary = "Revoke a token and its children, at once",
        .details = "Their calls that have not begun are cancelled.",
        .capability = CAN_WRITE,
        .params = "token_id: {type: string}\n"
                  "token: {type: string, description: The token itself in place of its id}",
        .returns = "`revoked`, the id.",
        .run = token_revoke,
    },
};
REGISTER_METHODS(methods)
