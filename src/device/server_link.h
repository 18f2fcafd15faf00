/* The device's link to the server. It has a thread of its own, so that a dead network never delays
 * the owner's decision or their stop. */
#pragma once

#include "device/mailbox.h"

/* Presents an invitation's `secret` with the identity's key, and gives the server's welcome. */
json_t *server_link_enrol(const json_t *identity, const char *secret, struct error *err);

/* Dials, and redials until the server says that the device is unwelcome. Each `welcome`, order and
 * `cancel` goes to `inbox`, and so does that last `error`. */
bool server_link_open(const json_t *identity, struct mailbox *inbox, struct error *err);
/* Takes over `message`. It is dropped while the link is down: the server asks again. */
void server_link_send(json_t *message);
/* Waits a moment for what was sent to leave. */
void server_link_close(void);
