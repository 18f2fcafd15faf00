/* Checkers that involve a person, and the repository in which incremental work is kept. git obeys
 * a repository's own settings, which the agent may have written, so it runs in the sandbox. */
#include "base/fs.h"
#include "base/str.h"
#include "verify/checkers/checker.h"
#include "verify/checkers/subprocess.h"

#define GIT_SETUP                                                                    \
    "git=$1; shift; git() { \"$git\" -c safe.directory='*' -c core.fsmonitor=false " \
    "-c core.hooksPath=/dev/null -c core.quotePath=false -c user.name=hacoo "        \
    "-c user.email=hacoo@localhost \"$@\"; }; set -e\n"

/* Its arguments are the branch and then what to ignore. */
static const char START_BRANCH[] =
    GIT_SETUP "branch=$1; shift; git check-ref-format --branch \"$branch\" >/dev/null\n"
              "[ -e .git/HEAD ] || [ -f .git ] || git init -q\n"
              "exclude=$(git rev-parse --git-path info/exclude); mkdir -p \"${exclude%/*}\"\n"
              "printf '%s\\n' \"$@\" >>\"$exclude\"\n"
              "git rev-parse -q --verify HEAD >/dev/null ||\n"
              "  { git add -A; git commit -q --allow-empty -m 'Record the starting point'; }\n"
              "git checkout -q \"$branch\" -- 2>/dev/null || git checkout -q -b \"$branch\"";

static const char COMMIT[] =
    GIT_SETUP "echo /.veriagent/ >/tmp/ignored; git -c core.excludesFile=/tmp/ignored add -A\n"
              "git diff --cached --quiet || git commit -q -m \"$1\"";

/* It compares in a new repository that shares only the objects, so that no setting, flag in the
 * index or uncommitted .gitignore hides a change. Its arguments are what to ignore. */
static const char LIST_CHANGES[] =
    GIT_SETUP "head=$(git rev-parse --verify HEAD)\n"
              "objects=$(git rev-parse --path-format=absolute --git-path objects)\n"
              "git init -q --bare /tmp/own; printf '%s\\n' \"$@\" >/tmp/ignored\n"
              "export GIT_DIR=/tmp/own GIT_WORK_TREE=\"$PWD\" "
              "GIT_ALTERNATE_OBJECT_DIRECTORIES=\"$objects\"\n"
              "git read-tree \"$head\"; git diff --name-only \"$head\" --\n"
              "git ls-files -o -X /tmp/ignored --exclude-per-directory=.gitignore -x '!.gitignore'";

static struct sandbox_spec *git_spec(const struct check *check, const char *script, bool writes,
                                     struct error *err)
{
    struct sandbox_spec *spec = subprocess_spec(check, "git", "git", err);
    if (!spec)
        return NULL;
    subprocess_wrap(spec, script);
    subprocess_show_workspace(spec, check, false);
    if (writes) {
        AUTO_FREE char *repository = fs_join(check->context->workspace, ".git");
        AUTO_FREE char *real = fs_resolve(repository);
        if (str_eq(real, repository) && (fs_exists(real) || fs_make_folders(real, 0755, NULL)))
            sandbox_spec_mount(spec, repository, MOUNT_WRITABLE);
    }
    return spec;
}

static bool need_git(struct check *check, struct error *err)
{
    return subprocess_need(check, err, "git", NULL);
}

static bool ask_for_review(struct check *check, UNUSED struct error *err)
{
    check_needs_human(check);
    return check_pass(check, "A person must approve this stage.");
}

const struct checker_type human_checker = {"HumanChecker", "{}", ask_for_review};

static bool start_branch(struct check *check, struct error *err)
{
    AUTO_JSON json_t *ignored = check_recall(check, "git ignores");
    if (ignored)
        return true;
    ignored = json_make("[s]", "/.veriagent/");
    JSON_EACH(entry, json_get(check->args, "repo_ignore")) {
        if (json_array_extend(ignored, entry) != 0)
            json_array_append(ignored, entry);
    }
    AUTO_SPEC(spec) = git_spec(check, START_BRANCH, true, err);
    if (!spec)
        return false;
    json_add_words(spec->argv, json_get_text(check->args, "branch_name"), NULL);
    json_array_extend(spec->argv, ignored);
    return subprocess_must_succeed(check, spec, "git cannot start the branch.", err) &&
           check_remember(check, "git ignores", json_incref(ignored), err);
}

static bool take_request(struct check *check, struct error *err)
{
    const char *request = check->context->human_message;
    check_needs_human(check);
    return start_branch(check, err) &&
           (!request || check_remember_data(check, json_get_text(check->args, "data_key"),
                                            json_from_text(request), err)) &&
           check_pass(check, "A person must say, in approving this stage, what has changed.");
}

const struct checker_type increment_checker = {
    "IncVerifyHumanInputChecker",
    "branch_name: {type: string, pattern: '^[^-]', required: true}\n"
    "data_key: {type: string, required: true}\n"
    "repo_ignore: {type: array, items: {type: [string, array], items: {type: string}}}",
    take_request,
    .prepare = start_branch,
};

static bool show_data(struct check *check, UNUSED struct error *err)
{
    const char *key = json_get_text(check->args, "data_key");
    AUTO_JSON json_t *data = check_recall_data(check);
    json_copy_members(check->variables, data, key, NULL);
    return check_pass(check, "This checker only gives %s to the task.", key);
}

const struct checker_type data_checker = {
    "UpdateTempFromDataChecker",
    "data_key: {type: string, required: true}",
    show_data,
    .describe = show_data,
};

static bool check_committed(struct check *check, struct error *err)
{
    AUTO_SPEC(spec) = git_spec(check, LIST_CHANGES, false, err);
    AUTO_JSON json_t *ignored = check_recall(check, "git ignores");
    if (!spec)
        return false;
    json_array_extend(spec->argv, ignored);
    json_add_words(spec->argv, "/.veriagent/", NULL);
    AUTO_SUBPROCESS(subprocess);
    if (!subprocess_run(check, spec, &subprocess, err))
        return false;
    AUTO_FREE char *ending = subprocess_describe(&subprocess);
    const char *tool = json_get_text(check->args, "commit_tool");
    if (subprocess.exit_code != 0)
        return REFUSE(check, "The workspace must be a git repository with a commit. %s", ending);
    if (subprocess.output.length)
        return REFUSE(check, "Commit these changes with %s or git:\n%.2000s", tool,
                      subprocess.output.data);
    return check_pass(check, "All work is committed.");
}

const struct checker_type committed_checker = {
    "GitNotDirtyChecker",
    "commit_tool: {type: string, default: WorkCommit}",
    check_committed,
    .prepare = need_git,
};

bool checker_commit_work(const char *message, const struct checker_context *context,
                         struct error *err)
{
    struct check check = {context};
    AUTO_SPEC(spec) = git_spec(&check, COMMIT, true, err);
    if (spec)
        json_add_words(spec->argv, message, NULL);
    return spec && subprocess_must_succeed(&check, spec, "git cannot commit.", err);
}
