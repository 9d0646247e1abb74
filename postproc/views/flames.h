/* Trees of calls as two tables, which only the page's flame graph and the exports read:
 *
 *     flames       a row for each frame: name, brief_name, kind, module, file, line, function_id
 *     flame_paths  a row for each call, depth first: depth, frame (a row of `flames`), verdict,
 * path, and self_s, its own time in each series in which it has any
 *
 * A series is a rank, all ranks, or one side of a comparison. */
#ifndef HR_POSTPROC_VIEWS_FLAMES_H
#define HR_POSTPROC_VIEWS_FLAMES_H

#include "postproc/analysis/paths/callees.h"
#include "postproc/document/document.h"

struct hr_flame_frame {
    const char *name;
    const char *kind;          /* "root", or from hr_flame_kind. */
    const char *module, *file; /* NULL if unknown. */
    int line;                  /* 0 if unknown. */
    int64_t function_id;       /* Or HR_NULL_INTEGER. */
};

struct hr_flame_call {
    uint32_t caller; /* An earlier call; for a root, itself. */
    uint32_t frame;
    const char *verdict; /* Or NULL. */
    int64_t path;        /* The id of its row in the table of paths that changed, or 0. */
};

/* It copies no strings. Declare it as `g_auto(hr_flames) x = hr_flames_new(series)`. */
typedef struct hr_flames {
    const char *const *series; /* Their names, ending with NULL. */
    size_t series_count;
    GArray *frames, *calls;
    GArray *self_s; /* For each call, a double for each series. */
} hr_flames;

struct hr_flames hr_flames_new(const char *const *series);
void hr_flames_clear(struct hr_flames *flames);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hr_flames, hr_flames_clear)

/* These give the index of what they add. A call starts without time. */
uint32_t hr_add_flame_frame(struct hr_flames *flames, struct hr_flame_frame frame);
uint32_t hr_add_flame_call(struct hr_flames *flames, struct hr_flame_call call);
uint32_t hr_add_flame_root(struct hr_flames *flames, const char *name);

static inline double *hr_flame_times(const struct hr_flames *flames, uint32_t call) {
    return &g_array_index(flames->self_s, double, call * flames->series_count);
}

const char *hr_flame_kind(enum hr_callee_kind kind, enum hr_category category, bool waits);

/* Adds both tables, and gives the first. Unless they must be `whole`, the smallest calls are summed
 * under each caller, so that a page stays small. */
struct hr_section *hr_add_flames(struct hr_flames *flames, bool whole, const char *title,
                                 const char *help, struct hr_document *document);

#endif
