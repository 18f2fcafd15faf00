#include "device/device.h"
#include "base/fs.h"
#include "base/str.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "device/identity.h"
#include "device/order_log.h"

#include <time.h>

#define DEFAULT_HISTORY 50
#define MAX_INVITATION_BYTES 65536

/* With every character past ASCII escaped, JSON is as safe for a terminal as the plain form. */
static enum exit_status show(const struct invocation *invocation, json_t *value,
                             void (*print)(const json_t *value), const struct error *err)
{
    AUTO_JSON json_t *owned = value;
    if (!owned)
        return command_fail(err);
    if (!json_get(invocation->options, "json")) {
        print(owned);
        return EXIT_DONE;
    }
    json_dumpf(owned, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    putchar('\n');
    return EXIT_DONE;
}

static void print_invite(const json_t *made)
{
    fprintf(stderr, "One workstation of %s can join with this, once. Run there:\n",
            json_get_text(made, "user"));
    printf("hacoo device join %s --share FOLDER\n", json_get_text_or(made, "invite", "(lost)"));
}

static enum exit_status invite(const struct invocation *invocation)
{
    AUTO_JSON json_t *arguments = json_object();
    json_copy_members(arguments, invocation->options, "user", "persona", NULL);
    if (!command_number_option(invocation, "ttl", arguments, "ttl_sec"))
        return EXIT_USAGE;
    return remote_show(invocation, "api_device_invite", TAKE(arguments), print_invite);
}

static void print_devices(const json_t *data)
{
    output_table(json_get(data, "agents"),
                 COLUMNS("agentId", "name", "userId", "personaId", "status", "shares"));
}

static enum exit_status list(const struct invocation *invocation)
{
    json_t *arguments = json_object();
    json_copy_members(arguments, invocation->options, "user", NULL);
    return remote_show(invocation, "api_device_list", arguments, print_devices);
}

static enum exit_status revoke_device(const struct invocation *invocation)
{
    return remote_show(invocation, "api_device_revoke",
                       json_make("{so}", "agentId", json_from_text(invocation->operands[1])),
                       output_record);
}

static void print_joined(const json_t *joined)
{
    AUTO_FREE char *shares = json_join(json_get(joined, "shares"), "\n  ");
    AUTO_FREE char *text = xasprintf(
        "Joined %s as %s. You share\n  %s\n"
        "with the user %s there, their agents and the server's admins.\n\n"
        "Without asking you, they can read everything in these folders, and see this machine's "
        "name,\n"
        "load and installed system programs. To write there, use the network or run your tools, "
        "they\n"
        "need your approval here each time. Your other files stay out of their reach.\n\n"
        "Nothing is reachable until 'hacoo device run', or 'hacoo device install' to run at each\n"
        "login. 'hacoo device stop' ends everything at once.\n",
        json_get_text(joined, "server"), json_get_text(joined, "agentId"), shares,
        json_get_text(joined, "userId"));
    output_text(stdout, text);
}

static enum exit_status join(const struct invocation *invocation)
{
    AUTO_ERROR(err);
    AUTO_BUF(piped);
    const char *given = invocation->operands[1];
    const json_t *folders = json_get(invocation->options, "share");
    if (!folders)
        return command_misuse(invocation, "say which folder to share, with --share FOLDER");
    if (str_eq(given, "-") && !fs_read("/dev/stdin", MAX_INVITATION_BYTES, &piped, &err))
        return command_fail(&err);
    return show(invocation, device_join(piped.length ? piped.data : given, folders, &err),
                print_joined, &err);
}

static enum exit_status run(UNUSED const struct invocation *invocation)
{
    AUTO_ERROR(err);
    return device_run(&err) ? EXIT_DONE : command_fail(&err);
}

static enum exit_status install(UNUSED const struct invocation *invocation)
{
    AUTO_ERROR(err);
    AUTO_FREE char *path = device_install(&err);
    if (!path)
        return command_fail(&err);
    printf("Started, and it will start at each login: %s\n"
           "'systemctl --user disable --now hacoo-device' undoes that.\n",
           path);
    return EXIT_DONE;
}

static enum exit_status stop(UNUSED const struct invocation *invocation)
{
    puts(device_stop() ? "The device has stopped, with all that it was running."
                       : "The device is not running on this machine.");
    return EXIT_DONE;
}

static void print_pending(const json_t *pending)
{
    JSON_EACH(notice, pending)
        printf("%1$shacoo device approve %2$s   or   hacoo device deny %2$s\n\n",
               json_get_text(notice, "shown"), json_get_text(notice, "id"));
    if (!json_array_size(pending))
        puts("Nothing waits for you.");
}

static enum exit_status pending(const struct invocation *invocation)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *identity = identity_load(&err);
    return show(invocation, identity ? order_log_pending() : NULL, print_pending, &err);
}

static void print_decided(const json_t *notice)
{
    printf("%s%s: %s\n", json_get_text(notice, "shown"), json_get_text(notice, "id"),
           json_get_text(notice, "decision"));
}

static enum exit_status decide(const struct invocation *invocation)
{
    AUTO_ERROR(err);
    bool approve = str_eq(invocation->operands[0], "approve");
    json_t *notice = order_log_decide(invocation->operands[1], approve, "command line", &err);
    if (notice)
        json_put_text(notice, "decision", approve ? "approved" : "denied");
    return show(invocation, notice, print_decided, &err);
}

static void print_history(const json_t *entries)
{
    JSON_EACH(entry, entries) {
        char when[32];
        time_t received = (time_t)json_get_number(entry, "received_at", 0);
        strftime(when, sizeof when, "%F %T", localtime(&received));
        json_put_text(entry, "when", when);
    }
    output_table(entries,
                 COLUMNS("when", "id", "requester", "decision", "status", "exit_code", "summary"));
}

static enum exit_status history(const struct invocation *invocation)
{
    AUTO_JSON json_t *wanted = json_object();
    if (!command_number_option(invocation, "limit", wanted, "limit"))
        return EXIT_USAGE;
    double limit = json_get_number(wanted, "limit", DEFAULT_HISTORY);
    if (limit < 1 || limit > 1e9)
        return command_misuse(invocation, "--limit takes a count of 1 or more");
    return show(invocation, order_log_history((size_t)limit), print_history, NULL);
}

static enum exit_status device(const struct invocation *invocation)
{
    static const struct {
        const char *name, *operand;
        enum exit_status (*run)(const struct invocation *invocation);
    } actions[] = {
        {"invite", NULL, invite}, {"list", NULL, list},       {"revoke", "ID", revoke_device},
        {"join", "INVITE", join}, {"run", NULL, run},         {"install", NULL, install},
        {"stop", NULL, stop},     {"pending", NULL, pending}, {"approve", "ID", decide},
        {"deny", "ID", decide},   {"history", NULL, history},
    };
    for (size_t i = 0; i < COUNT(actions); i++) {
        if (!str_eq(invocation->operands[0], actions[i].name))
            continue;
        if (!actions[i].operand == !invocation->operands[1])
            return actions[i].run(invocation);
        return command_misuse(invocation, "%s takes %s", actions[i].name,
                              actions[i].operand ?: "no operand");
    }
    return command_misuse(invocation, "there is no action '%s'", invocation->operands[0]);
}

static struct command entry = {
    .name = "device",
    .operands = "ACTION",
    .summary = "Let agents work on a workstation, under its owner's control",
    .details = "With the server:\n"
               "  invite                 make an invitation for one workstation\n"
               "  list                   your devices\n"
               "  revoke ID              shut one out for good\n"
               "On the workstation:\n"
               "  join INVITE            enrol; with - the invitation comes on standard input\n"
               "  run                    go online, and ask for approvals in this terminal\n"
               "  install                run at each login, as a user-level systemd unit\n"
               "  stop                   end everything at once\n"
               "  pending                what waits for your approval\n"
               "  approve ID, deny ID    decide\n"
               "  history                what was asked, decided and run",
    .options =
        OPTIONS({"user", "USER", "invite, list: whose (default: yours)"},
                {"persona", "NAME", "invite: a label for the device's purpose"},
                {"ttl", "SECONDS", "invite: how long it can be used (default: 3600)"},
                {"share", "FOLDER", "join: a folder to share; may be repeated", .repeats = true},
                {"limit", "N", "history: how many (default: 50)"}, OPTION_JSON),
    .min_operands = 1,
    .max_operands = 2,
    .run = device,
};
REGISTER_COMMAND(entry)
