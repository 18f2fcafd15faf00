#include "place/device.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/str.h"
#include "server/audit.h"
#include "server/metrics.h"
#include "store/db.h"
#include "wire/device_key.h"

#define NEW_INVITATION "; ask for a new one from 'hacoo device invite'"

static struct device *devices;

static struct device *add(json_t *row)
{
    struct device *device = NEW(struct device);
    *device = (struct device){row, json_get_text(row, "id"), json_get_text(row, "user")};
    HASH_ADD_KEYPTR(hh, devices, device->id, strlen(device->id), device);
    return device;
}

struct device *device_all(void)
{
    return devices;
}

static json_t *stored_row(const char *id)
{
    return db_row("SELECT * FROM devices WHERE id = ?", "s", id);
}

struct device *device_find(const char *id, struct error *err)
{
    struct device *device;
    HASH_FIND_STR(devices, id, device);
    if (device || !err)
        return device;
    AUTO_JSON json_t *row = stored_row(id);
    return row ? FAIL_NULL(err, E_DENIED, "the device %s was revoked; it must join again", id)
               : FAIL_NULL(err, E_NOT_FOUND,
                           "there is no device '%.80s'; api_device_list has yours", id);
}

struct device *device_find_own(const struct caller *caller, const char *id, struct error *err)
{
    struct device *device = device_find(id, err);
    if (device && !caller_owns(caller, device->user))
        return FAIL_NULL(err, E_UNAUTHORIZED, "the device %s belongs to another user", id);
    return device;
}

const char *device_server_key(void)
{
    static json_t *row;
    if (!row && !(row = db_row("SELECT key FROM device_server_key", ""))) {
        AUTO_FREE char *key = device_key_new();
        db_exec("INSERT INTO device_server_key VALUES (?)", "s", key);
        row = json_make("{ss}", "key", key);
    }
    return json_get_text(row, "key");
}

char *device_invite(const char *user, const char *persona, double expires_at)
{
    char *secret = random_id("", 32);
    db_exec("INSERT INTO device_invitations VALUES (?, ?, ?, ?, NULL)", "sssf",
            digest_of_text(secret).hex, user, persona, expires_at);
    return secret;
}

struct device *device_enrol(const char *secret, const char *public_key, struct error *err)
{
    struct digest hash = digest_of_text(secret);
    AUTO_FREE char *id = device_key_id(public_key);
    AUTO_JSON json_t *invitation =
        db_row("SELECT * FROM device_invitations WHERE secret_hash = ?", "s", hash.hex);
    AUTO_JSON json_t *earlier = stored_row(id);
    if (!invitation)
        return FAIL_NULL(err, E_UNAUTHORIZED, "this server made no such invitation" NEW_INVITATION);
    if (clock_wall() > json_get_number(invitation, "expires_at", 0))
        return FAIL_NULL(err, E_UNAUTHORIZED, "the invitation has expired" NEW_INVITATION);
    if (json_get(invitation, "used_by"))
        return FAIL_NULL(err, E_UNAUTHORIZED, "the invitation has been used" NEW_INVITATION);
    if (earlier)
        return FAIL_NULL(err, E_UNAUTHORIZED, "this key has joined before; join with a new key");

    db_exec("UPDATE device_invitations SET used_by = ? WHERE secret_hash = ?", "ss", id, hash.hex);
    json_t *row =
        json_make("{ss ss sf}", "id", id, "public_key", public_key, "joined_at", clock_wall());
    json_copy_members(row, invitation, "user", "persona", NULL);
    struct device *device = add(row);
    db_exec("INSERT INTO devices VALUES (?, ?, ?, ?, ?, NULL, NULL, NULL)", "ssOsO", id,
            device->user, json_get(row, "persona"), public_key, json_get(row, "joined_at"));
    audit_event("device_joined", device->user, json_make("{ss}", "device", id));
    return device;
}

void device_revoke(struct device *device, void (*wind_up)(struct device *device))
{
    HASH_DEL(devices, device);
    db_exec("UPDATE devices SET revoked_at = ? WHERE id = ?", "fs", clock_wall(), device->id);
    wind_up(device);
    json_decref(device->health);
    json_decref(device->row);
    free(device);
}

void device_note_seen(struct device *device, json_t *about)
{
    if (about)
        json_object_set(device->row, "about", about);
    json_put(device->row, "last_seen", json_real(clock_wall()));
    db_exec("UPDATE devices SET about = ?, last_seen = ? WHERE id = ?", "O?fs",
            json_get(device->row, "about"), clock_wall(), device->id);
}

json_t *device_describe(const struct device *device)
{
    json_t *record =
        json_make("{ss sO ss ss sO? sO sO?}", "agentId", device->id, "personaId",
                  json_get(device->row, "persona"), "userId", device->user, "status",
                  device->peer ? "online" : "offline", "since", json_get(device->row, "last_seen"),
                  "joined_at", json_get(device->row, "joined_at"), "health", device->health);
    json_copy_members(record, json_get(device->row, "about"), "name", "shares", NULL);
    return record;
}

void device_load_all(void)
{
    AUTO_JSON json_t *rows =
        db_rows("SELECT * FROM devices WHERE revoked_at IS NULL ORDER BY rowid", "");
    JSON_EACH(row, rows)
        add(json_incref(row));
}

static void write_device_counts(struct buf *out)
{
    unsigned online = 0;
    for (const struct device *device = devices; device; device = device->hh.next)
        online += device->peer != NULL;
    metrics_declare(out, "hacoo_devices", "gauge", "Devices that have joined, by status.");
    metrics_sample(out, "hacoo_devices", "status", "online", online);
    metrics_sample(out, "hacoo_devices", "status", "offline", HASH_COUNT(devices) - online);
}
METRICS(write_device_counts)
