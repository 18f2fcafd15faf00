/* What is to be verified, and by which stages. It does not change once it is loaded. */
#pragma once

#include "base/yaml.h"
#include "client/client.h"
#include "verify/checkers/checker.h"
#include "verify/settings.h"

struct mission_stage {
    const json_t *spec; /* as in the file */
    const char *name;
    char *path;         /* in the settings, such as "stage[2].stage[0]" */
    char *section;      /* such as "3.1" */
    json_t *upper_task; /* the tasks of the groups around it */
    bool skipped;
    size_t checker_count;
    struct checker **checkers; /* one for each entry of `checker`; NULL where it is unsupported */
};

/* Paths are absolute and free of links, except `dut` and `out`. */
struct mission {
    const json_t *options; /* those of `hacoo verify`, by their long names */
    char *workspace, *config;
    const char *dut, *out;
    json_t *variables; /* DUT, OUT, WORKSPACE and Version */
    struct settings settings;
    struct mission_stage *stages; /* children before their parent, without mere groups */
    size_t stage_count;
    json_t *unsupported; /* by class, what to use instead */

    json_t *writable;    /* the folders where the agent works */
    json_t *read_only;   /* the design, the workflow and all that checkers rely on */
    json_t *hidden;      /* hacoo's home and secrets */
    json_t *python_path; /* the folders of users' checkers and tools */
    json_t *skills;      /* by name, the file of each skill that is on offer */
    json_t *scaffold;    /* by its path in the workspace, the text of each file of `template` */
};

#define AUTO_MISSION(name) CLEANUP(mission_free) struct mission name = {0}
#define MISSION_EACH(stage, mission)                      \
    for (struct mission_stage *stage = (mission)->stages; \
         stage && stage < (mission)->stages + (mission)->stage_count; stage++)

/* Borrows `dut` and `options`. It changes no file. */
bool mission_load(struct mission *mission, const char *workspace, const char *dut,
                  const json_t *options, struct error *err);
void mission_free(struct mission *mission);

/* The flow that runs a scripted stage. */
json_t *mission_flow_of(const struct mission *mission, const struct mission_stage *stage);
/* Finds the mistakes in the scripted stages. Loading does so without a `client`. */
bool mission_check_flows(const struct mission *mission, struct client *client, struct error *err);

/* What --emulate-config shows: {stages, unsupported_checkers, advice}. */
json_t *mission_describe(const struct mission *mission);
/* A member of a section of the settings, or NULL. */
json_t *mission_setting(const struct mission *mission, const char *section, const char *key);
bool mission_uses_skills(const struct mission *mission);

/* mission_paths.c: fills the lists of paths, and refuses a design that could be written. */
bool mission_find_paths(struct mission *mission, struct error *err);
bool mission_may_write(const struct mission *mission, const char *real_path);

/* scaffold.c: fills `scaffold` from the first of `folders` that has it. It writes nothing. */
bool scaffold_read(struct mission *mission, const json_t *folders, struct error *err);
