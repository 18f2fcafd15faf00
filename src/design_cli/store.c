#include "design_cli/store.h"

#include "base/fs.h"

#include <zlib.h>

bool store_library(json_t *result, const char *folder, const char *kind, struct buf *text,
                   struct error *err)
{
    const Bytef *bytes = (const Bytef *)text->data;
    AUTO_FREE char *path =
        xasprintf("%s/%s-%08lx%08lx.lib", folder, kind, crc32_z(0, bytes, text->length),
                  adler32_z(1, bytes, text->length));
    json_put_text(result, kind, path);
    bool stored = fs_exists(path) || fs_replace(path, bytes, text->length, 0644, err);
    buf_truncate(text, 0);
    return stored;
}
