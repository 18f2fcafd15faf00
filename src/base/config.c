#include "base/config.h"

#include "base/fs.h"
#include "base/schema.h"
#include "base/str.h"
#include "base/yaml.h"

#include <ctype.h>
#include <pwd.h>
#include <unistd.h>

static struct buf declared;
static json_t *settings;
static char *home;

void config_declare(const char *properties)
{
    buf_puts(&declared, properties);
    buf_putc(&declared, '\n');
}

char *config_variable(const char *name, const char *suffix)
{
    char *variable = xasprintf("HACOO_%s%s", name, suffix);
    for (char *at = variable; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_';
    return variable;
}

static json_t *variable_value(const char *type, const char *text)
{
    bool on;
    double number;
    if (str_eq(type, "boolean") && str_to_switch(text, &on))
        return json_boolean(on);
    if (!str_eq(type, "string") && str_to_number(text, &number))
        return json_real(number);
    return json_from_text(text);
}

static bool apply_variable(json_t *values, const char *name, json_t *rule, struct error *err)
{
    const char *type = json_get_text(rule, "type");
    AUTO_FREE char *variable = config_variable(name, ""), *raw = xstrdup(getenv(variable));
    const char *text = raw ? str_trim(raw) : "";
    if (!*text || str_eq(type, "object") || str_eq(type, "array"))
        return true;
    AUTO_JSON json_t *params = json_make("{sO}", variable, rule);
    AUTO_JSON json_t *schema = schema_of_params(params);
    AUTO_JSON json_t *given = json_make("{so}", variable, variable_value(type, text));
    return schema_check(schema, given, NULL, err) &&
           json_object_set(values, name, json_get(given, variable)) == 0;
}

bool config_load(struct error *err)
{
    if (settings)
        return true;
    AUTO_JSON json_t *rules = yaml_literal(buf_text(&declared));
    AUTO_JSON json_t *schema = schema_of_params(rules);
    AUTO_YAML(file);
    AUTO_FREE char *where = NULL;
    const char *path = getenv("HACOO_CONFIG");
    if (!(str_empty(path) ? yaml_read_text(&file, "", "", 0, err)
                          : yaml_read_file(&file, path, err)))
        return false;
    if (!schema_check(schema, file.root, &where, err))
        return yaml_locate(&file, where, err);
    JSON_EACH_PAIR(name, rule, rules)
        if (!apply_variable(file.root, name, rule, err))
            return false;
    settings = json_incref(file.root);
    return true;
}

json_t *config(void)
{
    return settings;
}

char *config_find_home(void)
{
    const char *named = getenv("HACOO_HOME"), *user_home = getenv("HOME");
    AUTO_FREE char *here = getcwd(NULL, 0);
    if (!str_empty(named))
        return fs_join(here ? here : "/", named);
    const struct passwd *account = str_empty(user_home) ? getpwuid(getuid()) : NULL;
    return fs_join(account ? account->pw_dir : user_home ? user_home : "/", ".local/state/hacoo");
}

const char *config_home(void)
{
    if (!home) {
        AUTO_FREE char *named = config_find_home();
        home = fs_resolve(named);
    }
    return home;
}

char *config_in_home(const char *path)
{
    return fs_join(config_home(), path);
}

char *config_path(const char *name)
{
    const char *path = json_get_text(settings, name);
    return str_empty(path) ? NULL : config_in_home(path);
}
