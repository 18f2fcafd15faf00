#include "gateway/auth_file.h"

#include "base/config.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/schema.h"
#include "base/str.h"
#include "base/text_file.h"
#include "base/yaml.h"
#include "server/caller.h"

SETTINGS("auth_file: {type: string}")

static const char file_schema[] =
    "type: object\n"
    "properties:\n"
    "  tokens: {type: object, required: true}\n"
    "  roles: {type: object, additionalProperties:\n"
    "          {type: array, items: {enum: [read, write, script, admin]}}}\n";

static const char entry_schema[] = "type: object\n"
                                   "properties:\n"
                                   "  user: {type: string, required: true}\n"
                                   "  role: {type: string, required: true}\n"
                                   "  agent: {type: string}\n"
                                   "  roots: {type: array, items: {type: string, pattern: '^/'}}\n";

json_t *auth_file_real_roots(const json_t *roots)
{
    json_t *real = json_array();
    JSON_EACH(root, roots) {
        AUTO_FREE char *path = fs_resolve(json_string_value(root));
        json_array_append_new(real, json_from_text(path));
    }
    return real;
}

static bool add_owner(json_t *tokens, struct error *err)
{
    AUTO_FREE char *path = config_in_home("token"), *fresh = random_id(TOKEN_PREFIX, 48);
    AUTO_FREE char *line = xasprintf("%s\n", fresh);
    if (!fs_exists(path) && !fs_replace(path, line, strlen(line), 0600, err))
        return false;
    AUTO_FREE char *text = text_file_read(path, 1024, err);
    if (!text)
        return false;
    const char *token = str_trim(text);
    json_t *rights = json_make("{ss ss s[s] sb}", "user", OWNER_USER, "role", "admin",
                               "capabilities", "admin", "any_folder", true);
    return (json_object_set_new(tokens, token, rights) == 0 && strlen(token) >= 16) ||
           FAIL(err, E_ARGUMENT_ERROR, "%s holds no usable token; delete it to get a new one",
                path);
}

/* No message here shows the token, since messages go to logs. */
static bool complete_entry(const char *token, json_t *entry, const json_t *roles, struct error *err)
{
    AUTO_JSON json_t *schema = yaml_literal(entry_schema);
    if (!schema_check(schema, entry, NULL, err))
        return false;
    const char *role = json_get_text(entry, "role"), *user = json_get_text(entry, "user");
    if (!*token)
        return FAIL(err, E_ARGUMENT_ERROR, "a token may not be empty");
    if (!str_is_name(user))
        return FAIL(err, E_ARGUMENT_ERROR, "a user's name is 1 to 64 letters, digits and _.-@");
    if (!json_get(roles, role))
        return FAIL(err, E_ARGUMENT_ERROR, "there is no role '%s'; add it under \"roles\"", role);
    json_object_set(entry, "capabilities", json_get(roles, role));
    json_put(entry, "roots", auth_file_real_roots(json_get(entry, "roots")));
    return true;
}

static bool add_file(const char *path, json_t *roles, json_t *tokens, struct error *err)
{
    AUTO_YAML(file);
    if (!yaml_read_file(&file, path, err) || !schema_check_file(&file, file_schema, err))
        return false;
    json_object_update(roles, json_get(file.root, "roles"));
    JSON_EACH_PAIR(token, entry, json_get(file.root, "tokens")) {
        AUTO_FREE char *where = xasprintf("tokens.%s", token);
        if (!complete_entry(token, entry, roles, err))
            return yaml_locate(&file, where, err);
        json_object_set(tokens, token, entry);
    }
    return true;
}

json_t *auth_file_read(struct error *err)
{
    AUTO_JSON json_t *roles =
        yaml_literal("{viewer: [read], engineer: [read, write], admin: [admin]}");
    AUTO_JSON json_t *tokens = json_object();
    AUTO_FREE char *path = config_path("auth_file");
    if (path && !add_file(path, roles, tokens, err))
        return FAIL_NULL(err, err->code, "HACOO_AUTH_FILE: %s", err->message);
    return add_owner(tokens, err) ? json_make("{sO sO}", "roles", roles, "tokens", tokens) : NULL;
}
