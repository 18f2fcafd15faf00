/* Where keepers on other machines dial in. They prove who they are in their first message. */
#include "access/http.h"
#include "runtime/keeper.h"
#include "wire/link.h"

static struct route routes[] = {
    {LINK_PATH, EVHTTP_REQ_GET, .is_open = true, .serve = keeper_accept},
};
REGISTER_ROUTES(routes)
