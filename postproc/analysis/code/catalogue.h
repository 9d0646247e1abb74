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

/* A function of the source, with the copies and parts that the compiler made of it. Each library
 * has one more for its code that lies in no known function. */
struct hr_routine {
    const struct hr_function *function; /* Its main part; NULL for unknown code. */
    const struct hr_library *library;
    const char *name;   /* The same in every build, unless it is module+0xoffset. */
    const char *parent; /* Of an OpenMP body, or "". */
    const char *file;   /* "" if unknown. */
    int line;           /* 0 if unknown. */
    int64_t size_bytes; /* Of the parts that the profile knows; -1 for unknown code. */
    enum hr_category category;
};

struct hr_catalogue {
    const struct hr_profile *profile;
    char *user_code;              /* The recorded patterns, then those asked for. */
    struct hr_library *libraries; /* As in /modules, then one for code in no file. */
    size_t library_count;
    struct hr_routine *routines;
    size_t routine_count;
    uint32_t *routine_of_function; /* For each row of /functions. */
    GHashTable *locations;
};

/* Computed on first use and freed with the run. */
const struct hr_catalogue *hr_catalogue_of(const struct hr_run_model *run);

/* As hr_profile_location, in constant time. */
const struct hr_location *hr_catalogue_location(const struct hr_catalogue *catalogue,
                                                uint64_t module, uint64_t offset);

/* These never give NULL. `location` is the address's row, or NULL if it has none. */
const struct hr_library *hr_library_at(const struct hr_catalogue *catalogue, uint64_t module);
const struct hr_routine *hr_routine_of(const struct hr_catalogue *catalogue, uint64_t module,
                                       const struct hr_location *location);
const struct hr_routine *hr_routine_at(const struct hr_catalogue *catalogue, uint64_t module,
                                       uint64_t offset);

#endif
