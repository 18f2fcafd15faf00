/* How other machines reach this server: its TLS, its public address and what they are to trust. */
#pragma once

#include "base/error.h"

/* Once the ports are known. Fails rather than let tokens cross a network in the clear. */
bool endpoint_open(bool on_loopback, struct error *err);

/* Both are NULL while the listeners are plain. */
struct tls_server *endpoint_tls(void);
const char *endpoint_pin(void);

/* Such as "https://eda1:3912", with no slash at its end. */
const char *endpoint_url(void);
/* The WebSocket at `path`, with what to trust, as channel_dial() takes it. The caller frees it. */
char *endpoint_link_address(const char *path);
