#include "wire/op.h"

#include "base/str.h"

static const char *const kind_names[] = {
    [OP_UNKNOWN] = "",          [OP_START] = "start",    [OP_CALL] = "call",
    [OP_TRY] = "try",           [OP_SCRIPT] = "script",  [OP_CHECKPOINT] = "checkpoint",
    [OP_ROLLBACK] = "rollback", [OP_BRANCH] = "branch",  [OP_SAVE] = "save",
    [OP_RUN] = "run",           [OP_VERSION] = "version"};

#define MEMBER(name) #name, offsetof(struct op, name)
static const struct text_member {
    const char *key;
    size_t offset;
    bool is_sent;
} texts[] = {{MEMBER(id), true},    {MEMBER(head), true},  {MEMBER(checkpoint_id), true},
             {MEMBER(state), true}, {MEMBER(instance)},    {MEMBER(after)},
             {MEMBER(sent_to)},     {MEMBER(label)},       {MEMBER(drop)},
             {MEMBER(branch)},      {MEMBER(max_priority)}};

static char **text_in(const struct op *op, const struct text_member *member)
{
    return (char **)((char *)op + member->offset);
}

struct op *op_new(enum op_kind kind, json_t *request)
{
    struct op *op = NEW(struct op);
    *op = (struct op){kind, .request = request};
    return op;
}

void op_free(struct op *op)
{
    if (!op)
        return;
    for (size_t i = 0; i < COUNT(texts); i++)
        free(*text_in(op, &texts[i]));
    free(op->branch_keeper);
    json_decref(op->request);
    json_decref(op->keep);
    free(op);
}

void op_cleanup(struct op **op)
{
    op_free(*op);
}

struct op *op_from_json(const json_t *json)
{
    size_t kind = str_index(kind_names, COUNT(kind_names), json_get_text(json, "op"), OP_UNKNOWN);
    struct op *op = op_new((enum op_kind)kind, json_object());
    json_copy_members(op->request, json, "method", "arguments", "candidates", "measure",
                      "timeout_sec", "baseline", "args", "input_files", "outputs", "refresh", NULL);
    for (size_t i = 0; i < COUNT(texts); i++)
        *text_in(op, &texts[i]) = xstrdup(json_get_text(json, texts[i].key));
    op->stored = json_get_flag(json, "stored");
    op->list_files = json_get_flag(json, "list_files");
    op->keep = json_incref(json_get(json, "keep"));
    op->branch_keeper = xstrdup(json_get_text(json_get(json, "ticket"), "id"));
    return op;
}

static json_t *to_json(const struct op *op, bool for_keeper)
{
    json_t *json = json_make("{ss ss ss sb sb sO*}", "type", "op", "op", kind_names[op->kind],
                             "executor", op->kind >= OP_RUN ? "job" : "instance", "stored",
                             op->stored, "list_files", op->list_files, "keep", op->keep);
    json_object_update(json, op->request);
    for (const struct text_member *member = texts; member < texts + COUNT(texts); member++)
        if (*text_in(op, member) && (member->is_sent || !for_keeper))
            json_put_text(json, member->key, *text_in(op, member));
    if (op->branch_keeper)
        json_put(json, "ticket", json_make("{ss}", "id", op->branch_keeper));
    return json;
}

json_t *op_to_message(const struct op *op)
{
    return to_json(op, true);
}

json_t *op_to_plan(const struct op *op)
{
    return to_json(op, false);
}
