/* The libraries and functions of a profile as a user thinks of them, and which holds an address. */
#ifndef HR_POSTPROC_ANALYSIS_CODE_CATALOGUE_H
#define HR_POSTPROC_ANALYSIS_CODE_CATALOGUE_H

#include "postproc/analysis/run/run.h"
#include "runtime/format/categories.h"

struct hr_library {
    const char *name; /* Without its folder. */
    const char *path;
    bool is_program;
    int64_t code_bytes; /* -1 if unknown. */
    enum hr_category category;
};

/* A function of the source, with the copies and parts that the compiler made of it, inlined ones
 * too. Each library has one more for its code that lies in no known function. */
struct hr_routine {
    /* Its main part; NULL for unknown code. With `only_inlined`, a stand-in that is no row of
     * /functions and has no address or symbol. */
    const struct hr_function *function;
    const struct hr_library *library;
    const char *name;   /* The same in every build, unless it is module+0xoffset. */
    const char *parent; /* Of an OpenMP body, or "". */
    const char *file;   /* "" if unknown. */
    int line;           /* 0 if unknown. */
    int64_t size_bytes; /* Of the parts that the profile knows; -1 if there is none. */
    enum hr_category category;
    bool only_inlined; /* The profile knows no machine code of its own. */
};

struct hr_catalogue {
    const struct hr_profile *profile;
    char *user_code;              /* The recorded patterns, then those asked for. */
    struct hr_library *libraries; /* As in /modules, then one for code in no file. */
    size_t library_count;
    struct hr_routine *routines;
    size_t routine_count;
    uint32_t *routine_of_function; /* For each row of /functions. */
    uint32_t *routine_of_inlined;  /* For each row of /inlined_functions. */
    struct hr_function *stand_ins; /* Likewise. */
    GHashTable *locations;
};

/* Computed on first use and freed with the run. */
const struct hr_catalogue *hr_catalogue_of(const struct hr_run_model *run);

/* As hr_profile_location, in constant time. */
const struct hr_location *hr_catalogue_location(const struct hr_catalogue *catalogue,
                                                uint64_t module, uint64_t offset);

/* These never give NULL. `location` is the address's row, or NULL if it has none. The routine
 * is the one whose source holds the address's line, so it may have been inlined. */
const struct hr_library *hr_library_at(const struct hr_catalogue *catalogue, uint64_t module);
const struct hr_routine *hr_routine_of(const struct hr_catalogue *catalogue, uint64_t module,
                                       const struct hr_location *location);
const struct hr_routine *hr_routine_at(const struct hr_catalogue *catalogue, uint64_t module,
                                       uint64_t offset);

/* The routine whose machine code holds the address. */
const struct hr_routine *hr_compiled_routine_of(const struct hr_catalogue *catalogue,
                                                uint64_t module,
                                                const struct hr_location *location);
const struct hr_routine *hr_compiled_routine_at(const struct hr_catalogue *catalogue,
                                                uint64_t module, uint64_t offset);

/* The routine that a row of /inlined_calls calls. */
const struct hr_routine *hr_inlined_routine(const struct hr_catalogue *catalogue, int32_t call);

struct hr_source_frame {
    const struct hr_routine *routine;
    const char *file; /* "" if unknown. */
    int line;         /* Where it calls the next frame; in the last, the address's own. Or 0. */
};

enum { HR_MAX_SOURCE_FRAMES = 64 };

/* The frames that an address would have had without inlining, outermost first. Gives their number,
 * which is at least 1. The first is the compiled routine, and the last is hr_routine_of. Functions
 * from system headers are left out: their code counts for the line that called them. */
size_t hr_source_frames_of(const struct hr_catalogue *catalogue, uint64_t module,
                           const struct hr_location *location,
                           struct hr_source_frame frames[HR_MAX_SOURCE_FRAMES]);

#endif
