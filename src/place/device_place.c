/* `place: device:ID`. The keeper is an order to the device, which starts it once its owner agrees.
 * Only names go there: no program, mount, environment or set-up command of the server's. */
#include "base/str.h"
#include "place/device_order.h"
#include "runtime/keeper.h"
#include "runtime/keeper_internal.h"
#include "runtime/place.h"
#include "server/folders.h"
#include "wire/device.h"

static bool check(const char *id, const char *owner, struct error *err)
{
    const struct device *device = device_find(id, err);
    return device && (str_eq(device->user, owner) || str_eq(owner, OWNER_USER) ||
                      FAIL(err, E_UNAUTHORIZED, "the device %s belongs to another user", id));
}

static json_t *start(const struct place_order *order, json_t *launch_info, struct error *err)
{
    const json_t *request = order->request, *program = json_get(request, "program");
    struct device *device = device_find(order->argument, err);
    if (!device)
        return NULL;
    json_t *message =
        json_make("{ss sO sO ss ss}", "type", "launch", "id", json_get(launch_info, "id"), "secret",
                  json_get(launch_info, "credential"), "requester", order->owner, "kind",
                  program ? "job" : "instance");
    json_copy_members(message, request, "tool", "version", "workdir", "inputs", "sandbox", NULL);
    if (program)
        json_put(message, "job", device_job_outline(request));
    if (!device_order_submit(device, message, NULL, err))
        return NULL;
    return json_make("{sO}", "order", json_get(launch_info, "id"));
}

static struct place_status status(json_t *handle)
{
    static char *reason, *state;
    const char *id = json_get_text(handle, "order"), *open = device_order_status(id);
    free(reason);
    reason = device_order_explain(id);
    if (open)
        return (struct place_status){false, str_eq(open, "running") ? NULL : open, reason};
    AUTO_JSON json_t *row = device_order_row(id);
    str_set(&state, json_get_text_or(row, "status", "done"));
    return (struct place_status){
        true, str_eq(state, "done") ? NULL : state, reason,
        error_code_parse(json_get_text_or(json_get(row, "result"), "code", ""))};
}

static void stop(json_t *handle)
{
    device_order_cancel(json_get_text(handle, "order"));
}

static struct place device_place = {"device", true, true, check, start, status, stop};
REGISTER_PLACE(device_place)

void device_place_cut_off(const char *order_id)
{
    for (struct keeper *keeper = keeper_all(); keeper; keeper = keeper->hh.next) {
        if (str_eq(json_get_text(json_get(keeper->row, "handle"), "order"), order_id)) {
            keeper_disconnect(keeper);
            keeper_watch(keeper, 0);
        }
    }
}
