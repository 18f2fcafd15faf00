#include "access/rpc.h"

#include "access/mcp.h"
#include "gateway/tokens.h"
#include "wire/connection.h"
#include "wire/peer.h"

#include <utlist.h>

/* An MCP message that awaits its answer. A peer's context is the list of them. */
struct relayed {
    struct peer *peer;
    json_t *request_id;
    struct exchange *exchange;
    struct relayed *prev, *next;
};

static void send_response(void *peer, json_t *response)
{
    peer_answer(peer, response);
    peer_release(peer);
}

static void relay_notification(void *context, json_t *notification)
{
    const struct relayed *relayed = context;
    AUTO_JSON json_t *frame =
        json_make("{sO? sO}", "about", relayed->request_id, "mcp", notification);
    peer_send(relayed->peer, frame);
}

static void relay_answer(void *context, struct mcp_answer answer)
{
    AUTO_FREE struct relayed *relayed = context;
    struct relayed *waiting = peer_context(relayed->peer);
    DL_DELETE(waiting, relayed);
    peer_set_context(relayed->peer, waiting);
    AUTO_JSON json_t *frame =
        json_make("{so? sO?}", "request_id", relayed->request_id, "mcp", answer.message);
    send_response(relayed->peer, frame);
}

static void serve_relayed(struct peer *peer, json_t *frame)
{
    /* Not every message reaches the gateway, which would do this, and refuses those that do. */
    const char *token = json_get_text(json_get(frame, "metadata"), "token");
    const struct caller *caller =
        *connection_user(peer_connection(peer)) ? NULL : tokens_authenticate(token, NULL);
    if (caller)
        connection_admit(peer_connection(peer), CONNECTION_CLIENT, caller->user, NULL);
    struct relayed *relayed = NEW(struct relayed), *waiting = peer_context(peer);
    *relayed = (struct relayed){peer_hold(peer), json_incref(json_get(frame, "request_id"))};
    DL_APPEND(waiting, relayed);
    peer_set_context(peer, waiting);
    mcp_serve(&(struct mcp_origin){.via = "mcp-stdio",
                                   .metadata = json_get(frame, "metadata"),
                                   .request_id = json_get_text(frame, "request_id"),
                                   .finish = relay_answer,
                                   .notify = relay_notification,
                                   .context = relayed,
                                   .handle = &relayed->exchange,
                                   .connection = peer_connection(peer)},
              json_object_get(frame, "mcp"), NULL);
}

static void cancel_relayed(struct peer *peer, const json_t *request_id)
{
    for (struct relayed *relayed = peer_context(peer); relayed; relayed = relayed->next) {
        if (relayed->exchange && json_equal(relayed->request_id, request_id)) {
            gateway_cancel(relayed->exchange);
            return;
        }
    }
}

static void serve_frame(struct peer *peer, json_t *frame, const struct error *err)
{
    const struct origin origin = {.via = "rpc",
                                  .reply = send_response,
                                  .context = peer,
                                  .connection = peer_connection(peer),
                                  .carries_bytes = true};
    if (json_object_get(frame, "mcp")) {
        serve_relayed(peer, frame);
    } else if (json_get(frame, "cancel") && json_object_size(frame) == 1) {
        cancel_relayed(peer, json_get(frame, "cancel"));
    } else {
        peer_hold(peer);
        if (frame)
            gateway_call(&origin, frame);
        else
            gateway_refuse(&origin, err);
    }
}

void rpc_listen(int fd, struct tls_server *tls)
{
    static const struct peer_handlers handlers = {serve_frame, .takes_bytes = true};
    peer_listen(fd, tls, &handlers);
}
