/* Reads the profiles, and the records of failed runs, that a user named as files or folders. */
#ifndef HR_POSTPROC_ANALYSIS_SETS_COLLECT_H
#define HR_POSTPROC_ANALYSIS_SETS_COLLECT_H

#include "postproc/analysis/sets/digest.h"

typedef struct hr_collection {
    GPtrArray *digests; /* Owns each struct hr_digest. */
    GArray *skipped;    /* struct hr_skipped */
    const char *counts; /* A count profile to join to those read next, or NULL. Not owned. */
} hr_collection;

/* The strings are interned. */
struct hr_skipped {
    const char *path, *reason;
};

struct hr_collection *hr_collection_new(void);
void hr_collection_free(struct hr_collection *collection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hr_collection, hr_collection_free)

/* Appends a file's digest, or those of a folder and its subfolders. What cannot be read is skipped
 * in a folder, and an error if it was named itself or nothing else is there. */
bool hr_collect(struct hr_collection *collection, const char *path, struct hr_error *error);

void hr_skip(struct hr_collection *collection, const char *path, const char *reason);

#endif
