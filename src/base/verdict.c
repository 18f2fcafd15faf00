#include "base/verdict.h"

#include "base/str.h"

static const char *const names[] = {
    [VERDICT_UNKNOWN] = "unknown",
    [VERDICT_PASS] = "pass",
    [VERDICT_FAIL] = "fail",
};

enum verdict verdict_worse(enum verdict a, enum verdict b)
{
    return a == VERDICT_PASS || b == VERDICT_FAIL ? b : a;
}

const char *verdict_name(enum verdict verdict)
{
    return names[verdict];
}

enum verdict verdict_parse(const char *name)
{
    for (size_t verdict = 0; verdict < COUNT(names); verdict++)
        if (str_eq(name, names[verdict]))
            return (enum verdict)verdict;
    return VERDICT_UNKNOWN;
}

enum verdict verdict_of(const json_t *object)
{
    return verdict_parse(json_get_text(object, "verdict"));
}

void verdict_put(json_t *object, enum verdict verdict)
{
    json_put_text(object, "verdict", verdict_name(verdict));
}
