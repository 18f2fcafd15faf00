#include "server/news.h"

static news_fn *listener;

void news_tell(const char *owner, const char *what)
{
    if (listener)
        listener(owner, what);
}

void news_listen(news_fn *listen)
{
    listener = listen;
}
