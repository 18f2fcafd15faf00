/* That something has changed, for whoever shows it. While nobody listens, telling costs nothing. */
#pragma once

/* `owner` is whose thing it was, or NULL for everyone's. `what` names the method or the event. */
typedef void news_fn(const char *owner, const char *what);

void news_tell(const char *owner, const char *what);
/* There is one listener; NULL removes it. */
void news_listen(news_fn *listen);
