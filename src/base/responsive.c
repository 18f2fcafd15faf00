#include "base/responsive.h"

#include "base/fs.h"
#include "base/str.h"

#include <pthread.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <utlist.h>

#define PATIENCE_SECONDS 3

/* The looks that have not ended. Each has a thread, which alone frees it. */
static struct look {
    char *path;
    bool past_cache;
    struct timespec deadline;
    struct look *next;
} * looks;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;

static void *take_look(void *context)
{
    AUTO_FREE struct look *look = context;
    if (stat(look->path, &(struct stat){0}) == 0 && look->past_cache)
        statfs(look->path, &(struct statfs){0});
    pthread_mutex_lock(&lock);
    LL_DELETE(looks, look);
    pthread_cond_broadcast(&ended);
    pthread_mutex_unlock(&lock);
    free(look->path);
    return NULL;
}

static struct look *look_at(const char *path)
{
    struct look *look = looks;
    while (look && !str_eq(look->path, path))
        look = look->next;
    return look;
}

static void start_look(const char *path, bool past_cache)
{
    pthread_t thread;
    struct look *look = NEW(struct look);
    *look = (struct look){xstrdup(path), past_cache};
    clock_gettime(CLOCK_REALTIME, &look->deadline);
    look->deadline.tv_sec += PATIENCE_SECONDS;
    if (pthread_create(&thread, NULL, take_look, look) == 0) {
        pthread_detach(thread);
        LL_PREPEND(looks, look);
    } else {
        free(look->path);
        free(look);
    }
}

bool responsive_path(const char *path, bool past_cache)
{
    /* Nothing runs at all while that hangs. */
    if (fs_is_within(path, "/usr"))
        return true;
    pthread_mutex_lock(&lock);
    if (!look_at(path))
        start_look(path, past_cache);
    bool late = false;
    for (const struct look *look; !late && (look = look_at(path));) {
        struct timespec deadline = look->deadline;
        late = pthread_cond_timedwait(&ended, &lock, &deadline) && look_at(path);
    }
    pthread_mutex_unlock(&lock);
    return !late;
}
