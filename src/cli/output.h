/* What commands print. Control characters from tools and agents never reach the terminal. */
#pragma once

#include "base/json.h"

void output_json(const json_t *value);
/* Prints text with control characters, other than line ends and tabs, made visible. */
void output_text(FILE *out, const char *text);
/* An array of objects as aligned columns, one for each key. The list ends in NULL. */
void output_table(const json_t *rows, const char *const *keys);
/* The same as CSV, for the caller to free. */
char *output_csv_text(const json_t *rows, const char *const *keys);
/* An object as one "key  value" line for each member. */
void output_record(const json_t *object);

#define COLUMNS(...) ((const char *const[]){__VA_ARGS__, NULL})
