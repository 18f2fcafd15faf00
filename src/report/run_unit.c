/* A run keeps its files in logs/PLATFORM/DESIGN/VARIANT and reports/PLATFORM/DESIGN/VARIANT. Times
 * are in the library's unit, which only the first steps record. */
#include "report/run_unit.h"

#include "base/fs.h"
#include "report/text.h"

#include <sys/stat.h>

#define MAX_BYTES (4 << 20)
#define RUN_DEPTH 4

static const char *const records[] = {"2_1_floorplan.json", "1_synth.json", "2_1_floorplan.log",
                                      "metadata.json"};

static char *unit_in_file(const char *path)
{
    AUTO_BUF(content);
    struct stat status;
    struct match match;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !fs_read(path, MAX_BYTES, &content, NULL))
        return NULL;
    struct text text = text_of_buf(&content);
    bool found = text_match(text, "%splatform__time_units\": \"1%u\"", &match) ||
                 text_match(text, "%s\n time 1%u", &match);
    return found && !isnan(text_unit(match.text[1], "s"))
               ? xstrndup(match.text[1].start, match.text[1].length)
               : NULL;
}

static char *unit_in_folder(const char *folder)
{
    char *unit = NULL;
    for (size_t i = 0; !unit && i < COUNT(records); i++) {
        AUTO_FREE char *path = fs_join(folder, records[i]);
        unit = unit_in_file(path);
    }
    return unit;
}

/* The folder of logs that goes with a folder of reports, or NULL. */
static char *logs_of(const char *folder)
{
    const char *top = folder + strlen(folder);
    for (int depth = 0; top && depth < RUN_DEPTH; depth++)
        top = memrchr(folder, '/', (size_t)(top - folder));
    if (!top || !text_match(text_of(top), "/reports/", NULL))
        return NULL;
    return xasprintf("%.*s/logs%s", (int)(top - folder), folder, top + strlen("/reports"));
}

char *run_unit_beside(const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real)
        return NULL;
    AUTO_FREE char *folder = fs_parent(real), *logs = logs_of(folder);
    return unit_in_folder(folder) ?: logs ? unit_in_folder(logs) : NULL;
}
