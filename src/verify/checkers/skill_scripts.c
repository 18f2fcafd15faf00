/* A skill's script runs as a checker's command does: in the sandbox, able to write only {OUT}. The
 * agent's arguments are split into words here, and no shell sees them. */
#include "base/fs.h"
#include "base/str.h"
#include "verify/checkers/checker.h"
#include "verify/checkers/subprocess.h"

#define MAX_SHOWN_BYTES 8000

/* Quotes and backslashes work as in a shell; nothing is expanded. */
static bool add_words(struct sandbox_spec *spec, const char *text, struct error *err)
{
    while (*(text += strspn(text, " \t\r\n"))) {
        AUTO_BUF(word);
        char quote = '\0';
        for (; *text && (quote || !strchr(" \t\r\n", *text)); text++) {
            if (quote ? *text == quote : *text == '\'' || *text == '"') {
                quote = quote ? '\0' : *text;
                continue;
            }
            text +=
                *text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\", text[1])));
            buf_putc(&word, *text);
        }
        if (quote)
            return FAIL(err, E_ARGUMENT_ERROR, "a quote in the arguments is not closed");
        json_add_words(spec->argv, buf_text(&word), NULL);
    }
    return true;
}

static char *find_script(const json_t *skills, const char *skill, const char *name,
                         struct error *err)
{
    if (!json_get(skills, skill)) {
        AUTO_FREE char *hint = json_suggest(skills, skill);
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "there is no skill '%.80s'.%s", skill, hint);
    }
    AUTO_FREE char *own = fs_parent(json_get_text(skills, skill)),
                   *folder = fs_join(own, "scripts");
    AUTO_JSON json_t *names = fs_list(folder);
    AUTO_FREE char *listed = json_join(names, ", ");
    return json_has_text(names, name)
               ? fs_join(folder, name)
               : FAIL_NULL(err, E_ARGUMENT_ERROR, "%s has no script '%.80s'; it has: %s", skill,
                           name, *listed ? listed : "none");
}

static bool run_script(const struct check *check, const json_t *skills, const json_t *command,
                       struct buf *said, struct error *err)
{
    const char *name = json_string_value(json_array_get(command, 1));
    AUTO_FREE char *path =
        find_script(skills, json_string_value(json_array_get(command, 0)), name, err);
    if (!path)
        return false;
    AUTO_SPEC(spec) = str_ends(name, ".py")   ? subprocess_python_spec(check, false, err)
                      : str_ends(name, ".sh") ? subprocess_spec(check, "bash", "bash", err)
                                              : subprocess_spec(check, "env", "env", err);
    if (!spec)
        return false;
    subprocess_show_workspace(spec, check, true);
    json_put_text(spec->env, "DUT", check->context->dut);
    json_put_text(spec->env, "OUT", check->context->out);
    json_add_words(spec->argv, path, NULL);
    AUTO_SUBPROCESS(subprocess);
    if (!add_words(spec, json_string_value(json_array_get(command, 2)) ?: "", err) ||
        !subprocess_run(check, spec, &subprocess, err))
        return false;
    buf_add(said, buf_text(&subprocess.output), subprocess.output.length);
    AUTO_FREE char *ending = subprocess_describe(&subprocess);
    return subprocess.exit_code == 0 || FAIL(err, E_ARGUMENT_ERROR, "%s failed. %s", name, ending);
}

json_t *checker_run_skill_scripts(const json_t *skills, const json_t *commands,
                                  const struct checker_context *context, struct error *err)
{
    AUTO_BUF(said);
    JSON_EACH(command, commands)
        if (!run_script(&(struct check){context}, skills, command, &said, err))
            return FAIL_NULL(err, err->code, "command %zu: %s", command_index + 1, err->message);
    if (said.length <= MAX_SHOWN_BYTES)
        return json_from_bytes(buf_text(&said), said.length);
    size_t hidden = said.length - MAX_SHOWN_BYTES;
    return json_format("[the first %zu bytes are left out]\n%s", hidden, said.data + hidden);
}
