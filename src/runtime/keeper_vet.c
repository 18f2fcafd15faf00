/* The shape of all that a remote keeper may say. Members that are not named here are passed on, as
 * a newer keeper may send more, so the handlers must not rely on any other. */
#include "base/schema.h"
#include "base/str.h"
#include "base/yaml.h"
#include "runtime/keeper_internal.h"

#define NAME "{type: string, required: true, pattern: '^\\w[\\w.-]{0,63}\\z'}"
#define OFFSET "{type: integer, required: true, minimum: 0, maximum: 1e15}"
#define OPEN_OBJECT "type: object, additionalProperties: {}, properties: "

static const char SHAPES[] =
    "pong: {}\n"
    "bye: {began: {type: string}}\n"
    "state: {state: {type: string, required: true}, reason: {type: string, maxLength: 65536},\n"
    "        pid: {type: integer, minimum: 0, maximum: 2147483647}}\n"
    "progress: {id: " NAME ", text: {type: string, maxLength: 4096}}\n"
    "get: {name: " NAME ", offset: " OFFSET "}\n"
    "put: {kind: {type: string, required: true, enum: [log, saved, input, kept]}, offset: " OFFSET
    ",\n"
    "      name: {type: string, required: true, pattern: '^\\w[^/]{0,254}\\z'},\n"
    "      data: {type: string, required: true}}\n"
    "result:\n"
    "  id: " NAME "\n"
    "  head: {type: string, maxLength: 64}\n"
    "  text: {type: string}\n"
    "  data: {type: object}\n"
    "  artifacts: {type: array, items: {type: object}}\n"
    "  files: {" OPEN_OBJECT
    "{reads: &paths {type: array, items: {type: string}}, writes: *paths, searched: *paths}}\n"
    "  step: {" OPEN_OBJECT "{id: " NAME ", parent: {type: string, required: true}}}\n"
    "  error: {" OPEN_OBJECT "{code: {type: string, required: true},\n"
    "                          message: {type: string, required: true}}}\n";

bool keeper_vet(json_t *message, struct error *err)
{
    static json_t *shapes;
    if (!shapes)
        shapes = yaml_literal(SHAPES);
    const char *type = json_get_text_or(message, "type", "");
    if (!json_get(shapes, type))
        return FAIL(err, E_PROTOCOL_ERROR, "there is no type '%.40s'", type);
    AUTO_JSON json_t *schema = json_make("{ss s{} sO}", "type", "object", "additionalProperties",
                                         "properties", json_get(shapes, type));
    if (!schema_check(schema, message, NULL, err))
        return false;
    /* A code that the keeper made up is no code of ours. */
    json_t *error = str_eq(type, "result") ? json_get(message, "error") : NULL;
    if (error) {
        AUTO_ERROR(named);
        json_to_error(error, &named);
        json_put(message, "error", json_from_error(&named));
    }
    return true;
}
