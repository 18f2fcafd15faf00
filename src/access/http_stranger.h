/* Keeps an HTTP connection small until it has shown a good token. evhttp 2.1 reads a whole body
 * before any handler sees the headers, so they are watched for here as they arrive. */
#pragma once

struct bufferevent;

#define HTTP_MAX_HEADER_BYTES (32 << 10)
/* The listener's limit for a body, which a good token lifts for its connection. */
#define STRANGER_BODY_BYTES (64 << 10)

/* For each stream that is about to be given to evhttp. */
void http_stranger_watch(struct bufferevent *stream);
