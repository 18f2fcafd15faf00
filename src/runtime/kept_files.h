/* Deletes the copies of inputs (see keeper/kept.h) that no instance needs any longer. */
#pragma once

/* The folder of an instance and its branches. The caller frees it. */
char *kept_files_folder(const char *family);
/* Says that the family may need fewer of its copies, or has ended. */
void kept_files_review(const char *family);
/* Counts up, or down, the copying for the family that no step or task speaks for yet. */
void kept_files_hold(const char *family, int change);

/* Reviews every folder, once the instances have been resumed. */
void kept_files_start(void);
