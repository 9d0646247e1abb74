/* Finds the text that a source file had when the program was built. */
#ifndef HR_POSTPROC_ANALYSIS_SOURCE_SEARCH_H
#define HR_POSTPROC_ANALYSIS_SOURCE_SEARCH_H

#include "postproc/analysis/run/run.h"
#include "postproc/symbols/source_text.h"

enum hr_source_status {
    HR_SOURCE_VERIFIED,  /* By its checksum. */
    HR_SOURCE_PLAUSIBLE, /* It has none, but lies in the user's tree and fits the code. */
    HR_SOURCE_CHANGED,   /* This and the rest have no text, unless it is forced. */
    HR_SOURCE_MISSING,
    HR_SOURCE_UNREADABLE,
    HR_SOURCE_UNVERIFIED,
    HR_SOURCE_STATUS_COUNT
};

struct hr_found_source {
    enum hr_source_status status;
    const char *reason;          /* What follows "It"; NULL if it is verified. */
    char *path;                  /* Where the text was read, or NULL. */
    struct hr_source_text *text; /* The caller frees both. */
};

typedef struct hr_source_search hr_source_search;

/* What the user asked for. */
struct hr_source_wishes {
    char *const *trees;    /* Folders to look in, and then NULL; or NULL. */
    bool is_forced;        /* Source code in those trees is shown whatever speaks against it. */
    const bool *functions; /* NULL, or for each routine of the catalogue whether to show it. */
};

/* The run and the wishes must outlive the result. */
struct hr_source_search *hr_source_search_new(const struct hr_run_model *run,
                                              const struct hr_source_wishes *wishes);
void hr_source_search_free(struct hr_source_search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hr_source_search, hr_source_search_free)

/* A profile may come from anyone and name any path. So it gives a file's text only if the profile
 * holds its checksum, or else if it is source code in the user's tree. */
struct hr_found_source hr_find_source(struct hr_source_search *search,
                                      const struct hr_source_file *recorded);

#endif
