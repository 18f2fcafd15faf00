#include "flow/stages.h"

#include "base/schema.h"
#include "base/str.h"
#include "base/yaml.h"

#define TEXTS "{type: array, items: {type: string}}"
#define STAGES "{type: array, items: {type: object}}"

/* What one alternative of a `choose` may set. */
#define CALL_KEYS                                     \
    "  when: {type: [string, boolean]}\n"             \
    "  agent: {type: string}\n"                       \
    "  instance: {type: string}\n"                    \
    "  call: {type: string}\n"                        \
    "  args: {type: [object, string]}\n"              \
    "  timeout_sec: {type: number, minimum: 0.001}\n" \
    "  judge: {type: boolean}\n"                      \
    "  require: {type: string}\n"                     \
    "  covered: {type: object}\n"                     \
    "  not_covered: " TEXTS "\n"                      \
    "  artifacts: {type: object, additionalProperties: {type: string}}\n"

static const char alternative_schema[] = "type: object\nproperties:\n" CALL_KEYS;

static const char stage_schema[] =
    "type: object\n"
    "properties:\n"
    "  name: {type: string, required: true, minLength: 1, maxLength: 100}\n"
    "  desc: {type: string}\n"
    "  stage: " STAGES "\n"
    "  skip: {type: boolean}\n"
    "  ignore: {type: boolean}\n"

    "  task: {type: [array, string]}\n"
    "  reference_files: " TEXTS "\n"
    "  output_files: " TEXTS "\n"
    "  checker:\n"
    "    type: array\n"
    "    items:\n"
    "      type: object\n"
    "      properties:\n"
    "        name: {type: string}\n"
    "        clss: {type: string, required: true}\n"
    "        args: {type: object}\n"
    "        extra_args: {type: object}\n"
    "  need_human_check: {type: boolean}\n"
    "  skill_list: " TEXTS "\n"
    "  force_use_skill: {type: boolean}\n"
    "  need_fail_llm_suggestion: {type: boolean}\n"
    "  need_pass_llm_suggestion: {type: boolean}\n"

    CALL_KEYS "  choose: {type: array, minItems: 1}\n"
    "  use: {type: string}\n"
    "  with: {type: object}\n"
    "  kit: {type: array, items: {type: object}}\n"
    "  fresh: {type: boolean}\n"
    "  release: {type: boolean}\n"
    "  reuse: {type: boolean}\n"
    "  for_each: {type: string}\n"
    "  parallel: {type: array, maxItems: 64, items: {type: object}}\n"
    "  loop:\n"
    "    type: object\n"
    "    properties:\n"
    "      until: {type: string, required: true}\n"
    "      max: {type: [integer, string], required: true}\n";

static const char *const script_keys[] = {"call",  "choose",   "loop",     "parallel", "when",
                                          "agent", "for_each", "instance", "require",  "use"};
static const char *const check_keys[] = {"checker", "output_files", "reference_files",
                                         "need_human_check", "skill_list"};

static const char *first_key(const json_t *stage, const char *const *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (json_get(stage, keys[i]))
            return keys[i];
    return NULL;
}

bool stages_is_scripted(const json_t *stage)
{
    return first_key(stage, script_keys, COUNT(script_keys)) != NULL;
}

json_t *stages_script_of(const json_t *stage)
{
    json_t *script = json_copy((json_t *)stage);
    for (size_t i = 0; i < COUNT(check_keys); i++)
        json_object_del(script, check_keys[i]);
    json_object_del(script, "skip");
    return script;
}

json_t *stages_chosen(const json_t *stage, json_t *choice)
{
    json_t *chosen = json_copy((json_t *)stage);
    json_object_del(chosen, "choose");
    json_object_update(chosen, choice);
    return chosen;
}

const char *stages_children_key(const json_t *stage)
{
    return json_get(stage, "parallel") ? "parallel" : "stage";
}

static bool check_against(char **where, const json_t *schema, json_t *value, const char *path,
                          struct error *err)
{
    AUTO_FREE char *within = NULL;
    if (schema_check(schema, value, &within, err))
        return true;
    *where = xasprintf("%s.%s", path, within ? within : "");
    return false;
}

static bool check_list(char **where, const json_t *schemas, const json_t *stages,
                       const char *list_path, bool in_script, struct error *err)
{
    JSON_EACH(stage, stages) {
        AUTO_FREE char *path = xasprintf("%s[%zu]", list_path, stage_index);
        if (!check_against(where, json_get(schemas, "stage"), stage, path, err))
            return false;
        JSON_EACH(choice, json_get(stage, "choose")) {
            AUTO_FREE char *place = xasprintf("%s.choose[%zu]", path, choice_index);
            if (!check_against(where, json_get(schemas, "choice"), choice, place, err))
                return false;
        }
        bool calls = json_get(stage, "call") || json_get(stage, "choose");
        if (calls + !!json_get(stage, "stage") + !!json_get(stage, "parallel") > 1) {
            *where = TAKE(path);
            return FAIL(err, E_ARGUMENT_ERROR,
                        "a stage has only one of call, stage and parallel; nest one in the other");
        }
        const char *unheeded = in_script ? first_key(stage, check_keys, COUNT(check_keys)) : NULL;
        if (unheeded) {
            *where = TAKE(path);
            return FAIL(err, E_ARGUMENT_ERROR,
                        "%s would not be checked among calls; use `require`, or give it to a stage "
                        "that 'hacoo verify' supervises",
                        unheeded);
        }
        const char *key = stages_children_key(stage);
        AUTO_FREE char *below = xasprintf("%s.%s", path, key);
        if (!check_list(where, schemas, json_get(stage, key), below,
                        in_script || stages_is_scripted(stage), err))
            return false;
    }
    return true;
}

bool stages_check(const json_t *root, bool is_flow, char **where, struct error *err)
{
    AUTO_JSON json_t *schemas = json_make("{so so}", "stage", yaml_literal(stage_schema), "choice",
                                          yaml_literal(alternative_schema));
    if (json_array_size(json_get(root, "stage")))
        return check_list(where, schemas, json_get(root, "stage"), "stage", is_flow, err);
    *where = xstrdup("stage");
    return FAIL(err, E_ARGUMENT_ERROR, "there are no stages; list them under `stage`");
}
