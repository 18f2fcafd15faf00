/* MCP's Streamable HTTP. An answer is plain JSON unless progress comes first and makes it a stream.
 * A client that hangs up only detaches: its task goes on. */
#include "access/http.h"
#include "access/mcp.h"

#include <string.h>

struct post {
    struct evhttp_request *request;
    bool streaming;
};

static void notify(void *context, json_t *notification)
{
    struct post *post = context;
    if (!post->streaming)
        http_events_start(post->request);
    post->streaming = true;
    http_events_send(post->request, notification);
}

static void finish(void *context, struct mcp_answer answer)
{
    AUTO_FREE struct post *post = context;
    if (post->streaming)
        http_events_end(post->request, answer.message);
    else
        http_reply_json(post->request, answer.status, answer.message);
}

static void parsed(void *request, json_t *message, const struct error *err)
{
    const char *accepted = http_header(request, "Accept");
    const struct mcp_headers headers = {http_header(request, "MCP-Protocol-Version"),
                                        http_header(request, "Mcp-Method"),
                                        http_header(request, "Mcp-Name")};
    struct post *post = NEW(struct post);
    post->request = request;
    mcp_serve(&(struct mcp_origin){.via = "mcp-http",
                                   .token = http_bearer_token(request),
                                   .headers = &headers,
                                   .finish = finish,
                                   .notify = accepted && strstr(accepted, "text/event-stream")
                                                 ? notify
                                                 : NULL,
                                   .context = post,
                                   .connection = http_connection(request)},
              message, err);
}

static void serve(struct evhttp_request *request)
{
    http_parse_body(request, parsed, request);
}

static struct route routes[] = {{"/mcp", EVHTTP_REQ_POST, .serve = serve}};
REGISTER_ROUTES(routes)
