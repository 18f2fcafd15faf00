/* What hacoo itself answered during a run of `hacoo ask`, from which the exit status follows. */
#pragma once

#include "base/json.h"

struct evidence {
    json_t *checks;   /* by what was checked: {method, on, verdict, reason?, ...} */
    json_t *failures; /* by method and instance: {method, on, error} */
    bool worked;      /* some call did */
};

#define AUTO_EVIDENCE(name) \
    CLEANUP(evidence_free) struct evidence name = {json_object(), json_object()}
void evidence_free(struct evidence *evidence);

/* `call` is {method, arguments, instance_id?}. */
void evidence_add_result(struct evidence *evidence, const json_t *call, const json_t *data);
void evidence_add_failure(struct evidence *evidence, const json_t *call, const char *error);
/* Whether an instance has passed a check, and that its design has changed since. */
bool evidence_has_pass(const struct evidence *evidence, const char *instance_id);
void evidence_outdate(struct evidence *evidence, const char *instance_id, const char *method);

/* The worst verdict, with a call that stays failed counting as unknown; NULL with neither. */
const char *evidence_verdict(const struct evidence *evidence);
