#include "place/device_link.h"

#include "base/clock.h"
#include "base/config.h"
#include "base/digest.h"
#include "base/schema.h"
#include "base/str.h"
#include "base/yaml.h"
#include "place/device_order.h"
#include "server/audit.h"
#include "server/endpoint.h"
#include "server/news.h"
#include "store/db.h"
#include "store/durable.h"
#include "wire/connection.h"
#include "wire/device.h"
#include "wire/device_key.h"
#include "wire/url.h"

SETTINGS("device_heartbeat_s: {type: number, minimum: 0.05, default: 10}")

#define MAX_REASON_BYTES 1024
#define MAX_MESSAGE_BYTES (4 << 20)

static const char register_schema[] =
    "type: object\n"
    "additionalProperties: true\n"
    "properties:\n"
    "  type: {enum: [register], required: true}\n"
    "  version: {type: integer, default: 1}\n"
    "  agentId: {type: string, maxLength: 64, default: ''}\n"
    "  nonce: {type: string, maxLength: 64}\n"
    "  invite: {type: string, maxLength: 64}\n"
    "  publicKey: {type: string, pattern: '^[0-9a-f]{64}$', maxLength: 64, default: ''}\n"
    "  name: {type: string, maxLength: 255}\n"
    "  shares: {type: array, maxItems: 32, items: {type: string, maxLength: 4096}}\n";

struct connection {
    struct peer *peer;
    json_t *claim; /* its `register` and our `nonce`, until the proof */
    struct device *device;
    struct timer *timer; /* each has its own, so that thousands of pings do not come at once */
};

static double heartbeat_seconds(void)
{
    return json_get_number(config(), "device_heartbeat_s", 0);
}

static void say(struct peer *peer, json_t *message)
{
    peer_send(peer, message);
    json_decref(message);
}

static void hang_up(struct peer *peer, const struct error *why)
{
    json_t *message = json_from_error(why);
    json_put_text(message, "type", "error");
    peer_hold(peer);
    say(peer, message);
    peer_close(peer);
    peer_release(peer);
}

static void drop(struct device *device, const struct error *why)
{
    if (device->peer)
        hang_up(device->peer, why);
}

static char *prove_server(const char *nonce)
{
    AUTO_URL(url, endpoint_url());
    AUTO_FREE char *statement = nonce ? device_server_statement(nonce, url.authority) : NULL;
    return statement ? device_key_sign(device_server_key(), statement) : NULL;
}

static bool take_register(struct connection *connection, json_t *message, struct error *err)
{
    static json_t *schema;
    if (!schema)
        schema = yaml_literal(register_schema);
    if (!schema_check(schema, message, NULL, err))
        return FAIL(err, E_PROTOCOL_ERROR, "a device begins with register: %s", err->message);
    if (json_get_integer(message, "version", 0) > DEVICE_VERSION)
        return FAIL(err, E_VERSION_UNSUPPORTED, "the device's hacoo is newer; upgrade the server");
    AUTO_FREE char *nonce = random_id("", 64);
    connection->claim = json_make("{ss}", "nonce", nonce);
    json_copy_members(connection->claim, message, "agentId", "invite", "publicKey", "name",
                      "shares", NULL);
    AUTO_FREE char *signature = prove_server(json_get_text(message, "nonce"));
    say(connection->peer,
        json_make("{ss ss ss*}", "type", "challenge", "nonce", nonce, "signature", signature));
    return true;
}

static struct device *identify(const json_t *claim, const json_t *proof, struct error *err)
{
    const char *secret = json_get_text(claim, "invite");
    struct device *known = secret ? NULL : device_find(json_get_text(claim, "agentId"), err);
    if (!secret && !known)
        return NULL;
    const char *key =
        known ? json_get_text(known->row, "public_key") : json_get_text(claim, "publicKey");
    if (!device_key_verify(key, json_get_text(claim, "nonce"),
                           json_get_text_or(proof, "signature", "")))
        return FAIL_NULL(err, E_UNAUTHORIZED, "the proof was not signed with this device's key");
    if (known)
        return known;
    struct device *joined = db_has_room(err) ? device_enrol(secret, key, err) : NULL;
    db_commit();
    return joined;
}

static bool take_proof(struct connection *connection, const json_t *proof, struct error *err)
{
    struct device *device = identify(connection->claim, proof, err);
    if (!device)
        return false;
    drop(device, &(struct error){E_CANCELLED, "the device has connected again"});
    if (!connection_admit(peer_connection(connection->peer), CONNECTION_DEVICE, device->user, err))
        return false;
    AUTO_JSON json_t *claim = TAKE(connection->claim), *about = json_object();
    json_copy_members(about, claim, "name", "shares", NULL);
    device_note_seen(device, about);
    audit_event("device_connected", device->user, json_make("{ss}", "device", device->id));
    peer_admit(connection->peer, MAX_MESSAGE_BYTES);
    connection->device = device;
    device->peer = connection->peer;
    timer_start(connection->timer, heartbeat_seconds());
    say(connection->peer,
        json_make("{ss so ss sO ss sI sf so}", "type", "welcome", "message",
                  json_format("connected as a device of %s", device->user), "agentId", device->id,
                  "personaId", json_get(device->row, "persona"), "userId", device->user,
                  "timestamp", (json_int_t)(clock_wall() * 1000), "heartbeat_sec",
                  heartbeat_seconds(), "open", device_orders_open(device)));
    device_orders_send_all(device);
    device_orders_note_link(device);
    return true;
}

static void take_health(struct device *device, const json_t *report)
{
    json_decref(device->health);
    device->health = json_make("{sf}", "at", clock_wall());
    for (const char *const *key = (const char *[]){"uptime", "memory", "load", NULL}; *key; key++)
        if (json_is_number(json_get(report, *key)))
            json_copy_members(device->health, report, *key, NULL);
}

static void confirm_stored(void *context)
{
    AUTO_JSON json_t *receipt = context;
    const struct device *device = device_find(json_get_text(receipt, "agentId"), NULL);
    if (device && device->peer)
        peer_send(device->peer, receipt);
}

/* Other types are left alone, so that a newer device may add some. */
static bool take_report(struct device *device, json_t *message, struct error *err)
{
    const char *type = json_get_text(message, "type");
    if (str_eq(type, "health_report"))
        take_health(device, message);
    if (!str_eq(type, "result") && !str_eq(type, "started") && !str_eq(type, "confirm_request"))
        return true;
    if (!device_orders_hear(device, message, err))
        return FAIL(err, E_PROTOCOL_ERROR, "%s: %s", type, err->message);
    if (str_eq(type, "result"))
        durable_then(confirm_stored, json_make("{ss ss sO}", "type", "stored", "agentId",
                                               device->id, "id", json_get(message, "id")));
    return true;
}

static bool take(struct connection *connection, json_t *message, struct error *err)
{
    if (!json_get_text(message, "type"))
        return FAIL(err, E_PROTOCOL_ERROR, "a message is a JSON object with a type");
    if (connection->device)
        return take_report(connection->device, message, err);
    return connection->claim ? take_proof(connection, message, err)
                             : take_register(connection, message, err);
}

static void timer_due(void *context)
{
    struct connection *connection = context;
    double interval = heartbeat_seconds();
    if (clock_steady() - peer_last_heard(connection->peer) > DEVICE_SILENT_BEATS * interval + 1) {
        peer_close(connection->peer);
        return;
    }
    timer_start(connection->timer, interval);
    say(connection->peer,
        json_make("{ss sI}", "type", "ping", "ts", (json_int_t)(clock_wall() * 1000)));
}

static void audit_refusal(const struct connection *connection, const struct error *err)
{
    const struct device *device = connection->device;
    const char *claimed = json_get_text_or(connection->claim, "agentId", "");
    AUTO_FREE char *reason = xstrndup(err->message, MAX_REASON_BYTES);
    json_t *details = json_make("{ss ss so}", "status", "error", "error_code",
                                error_code_name(err->code), "reason", json_from_text(reason));
    json_put_text(details, "device", device ? device->id : str_is_name(claimed) ? claimed : NULL);
    audit_event("device_refused", device ? device->user : "", details);
}

static void message_arrived(struct peer *peer, json_t *message, const struct error *fault)
{
    struct connection *connection = peer_context(peer);
    AUTO_ERROR(err);
    if (!message)
        error_set(&err, E_PROTOCOL_ERROR, "%s", fault->message ?: "that is not JSON");
    else if (take(connection, message, &err))
        return;
    if (connection->device || audit_allows_stranger())
        audit_refusal(connection, &err);
    hang_up(peer, &err);
}

static void closed(struct peer *peer)
{
    AUTO_FREE struct connection *connection = peer_context(peer);
    struct device *device = connection->device;
    if (device) {
        device->peer = NULL;
        device_note_seen(device, NULL);
        device_orders_note_link(device);
        news_tell(device->user, "device_left");
    }
    timer_free(connection->timer);
    json_decref(connection->claim);
}

void device_link_accept(struct evhttp_request *request)
{
    static const struct peer_handlers handlers = {message_arrived, closed};
    struct peer *peer = peer_upgrade(request, &handlers);
    if (!peer)
        return;
    struct connection *connection = NEW(struct connection);
    *connection = (struct connection){peer, .timer = timer_new(timer_due, connection)};
    peer_set_context(peer, connection);
}

void device_link_dismiss(struct device *device)
{
    AUTO_ERROR(why);
    device_find(device->id, &why);
    drop(device, &why);
    device_orders_end_all(device, "the device was revoked");
}
