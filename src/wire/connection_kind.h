#pragma once

enum connection_kind {
    CONNECTION_CLIENT,
    CONNECTION_DEVICE, /* not held to max_connections_per_user */
    CONNECTION_KEEPER, /* never refused, and no user's */
};
