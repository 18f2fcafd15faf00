/* Deletes the copies of inputs (see keeper/kept.h) that no instance needs any longer. */
#pragma once

/* The folder of an instance and its branches. The caller frees it. */
char *kept_files_folder(const char *family);
/* Says that the family may need fewer of its copies, or has ended. */
void kept_files_review(const char *family);

/* Reviews every folder, once the instances have been resumed. */
void kept_files_start(void);
