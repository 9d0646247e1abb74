/* Keeps the answer for each profile between calls. Nothing that goes wrong with it is an error: it
 * then only knows less. All functions take NULL for no index. */
#ifndef HR_POSTPROC_SURVEY_INDEX_H
#define HR_POSTPROC_SURVEY_INDEX_H

#include "postproc/survey/walk.h"

/* NULL, after a line on stderr, if it cannot be used. */
struct hr_index *hr_index_open(const char *path);

/* The answer for the file as it is now, from this version of the analysis, or NULL. It lasts until
 * the next call. */
const GByteArray *hr_index_find(struct hr_index *index, const struct hr_found *found);

/* Answers are written in batches, so that a call that is interrupted loses few. */
void hr_index_add(struct hr_index *index, const struct hr_found *found, const GByteArray *answer);

/* Lets other callers write. Comes before anything that may take long. */
void hr_index_unlock(struct hr_index *index);

/* Forgets the files below the absolute `folder` for which `exists` is false. */
void hr_index_prune(struct hr_index *index, const char *folder,
                    bool (*exists)(void *context, const char *path), void *context);

void hr_index_close(struct hr_index *index);

#endif
