/* Ranked search of a lesson file. Each term offers only its best few lessons as candidates, so the
 * time does not grow with the file. For the index's thread only. */
#pragma once

#include "team/lesson_file.h"

/* The best `limit` lessons that have some of the words and, if `tags` has any, one of those. With
 * no words, the most reused. Each has its `score`. */
json_t *lesson_search(const struct lesson_file *lesson_file, const char *words, const json_t *tags,
                      size_t limit);

/* The best `limit` lessons whose symptom is much like the text of an error. */
json_t *lesson_search_error(const struct lesson_file *lesson_file, const char *error, size_t limit);
