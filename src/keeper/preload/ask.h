#pragma once

#include "keeper/question.h"

#include <stdbool.h>
#include <stddef.h>

/* The path to use for `path`, which starts at the descriptor `folder`: itself, or one in `note`.
 * NULL, with errno set, if the caller is to fail. Otherwise errno stays as it was. */
const char *ask(enum question question, int folder, const char *path, struct note *note);

/* What to ask, or tell, of a path that is opened with these flags. */
enum question ask_question_for_open(int flags);
/* The broker's folder, or "". */
const char *ask_broker(void);

/* Gives a stand-in folder's path the name of the folder that it stands in for. */
void ask_unmask(char *path);
/* The working folder's path, even if it has been deleted. */
bool ask_working_folder(char *path, size_t size);
