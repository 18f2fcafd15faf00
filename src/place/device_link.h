/* A device's connection: register, prove the key, and from then on heartbeats and orders. Who a
 * device is and whose comes from its key alone, never from what it claims. */
#pragma once

#include "place/device.h"

/* For the HTTP route of devices, in place of a reply. */
void device_link_accept(struct evhttp_request *request);
/* For device_revoke(): tells the device, hangs up and ends its orders. */
void device_link_dismiss(struct device *device);
