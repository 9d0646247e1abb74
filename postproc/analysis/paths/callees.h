/* The functions that call paths are made of: the catalogue's, and some that no symbol names. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_CALLEES_H
#define HR_POSTPROC_ANALYSIS_PATHS_CALLEES_H

#include "postproc/analysis/code/catalogue.h"

enum hr_callee_kind {
    HR_CALLEE_CODE,
    HR_CALLEE_MPI, /* An MPI function, whichever wrapper, binding or library holds the frame. */
    /* The rest are markers. Each has one callee, whose name is in brackets. */
    HR_CALLEE_ALL,   /* The root of the tree. */
    HR_CALLEE_CUT,   /* Callers that the unwinder could not find. */
    HR_CALLEE_RARE,  /* Callees that were too rare to keep apart. */
    HR_CALLEE_CYCLE, /* Frames of a recursion, which come again further in. */
    HR_CALLEE_START, /* The C library, outside main and start routines. */
    HR_CALLEE_HEADROOM,
    HR_CALLEE_OPENMP_RUNTIME,
    HR_CALLEE_OPENMP_WAIT,
    HR_CALLEE_OPENMP_LOCK,
    HR_CALLEE_OPENMP_IDLE,
    HR_CALLEE_KIND_COUNT
};

/* What a frame means for the shape of a path. */
enum hr_frame_role {
    HR_FRAME_PLAIN,
    HR_FRAME_STARTER, /* Of a library that starts programs or threads. */
    HR_FRAME_HEADROOM,
    HR_FRAME_OPENMP,
};

struct hr_callee {
    const struct hr_routine *routine; /* Never NULL. It is made up if the catalogue has none. */
    enum hr_callee_kind kind;
    enum hr_frame_role role;
    bool nameless, is_stub;
    uint32_t shown_as; /* Itself, or for a wrapper or binding its MPI function. */
};

/* A callee's id is its index. The catalogue's routines come first, with the same index. */
struct hr_callees {
    const struct hr_catalogue *catalogue;
    GArray *all; /* struct hr_callee */
    uint32_t markers[HR_CALLEE_KIND_COUNT];
    GHashTable *by_name, *by_bare_name, *mpi_by_name;
    GHashTable *mpi_by_spelling; /* Spares the work of making a key for mpi_by_name. */
    GPtrArray *made_up;
};

void hr_callees_init(struct hr_callees *callees, const struct hr_run_model *run);
void hr_callees_clear(struct hr_callees *callees);

/* These add the callee if it is new, which moves the others. */
uint32_t hr_callee_named(struct hr_callees *callees, const struct hr_library *library,
                         const char *name);
/* What a PLT stub leads to. If the profile has no such function, it is taken to be in `library`. */
uint32_t hr_callee_behind_stub(struct hr_callees *callees, const struct hr_library *library,
                               const char *stub);
uint32_t hr_mpi_callee(struct hr_callees *callees, const char *name);

static inline const struct hr_callee *hr_callee_at(const struct hr_callees *callees, uint32_t id) {
    return &g_array_index(callees->all, struct hr_callee, id);
}

#endif
