/* The loops of a profile's user code: their structure, their cost, and what changing them would
 * gain. docs/loops.md has the definitions. Unknown is NaN. */
#ifndef HR_POSTPROC_ANALYSIS_LOOPS_LOOPS_H
#define HR_POSTPROC_ANALYSIS_LOOPS_LOOPS_H

#include "postproc/analysis/loops/observed.h"
#include "postproc/analysis/loops/outlook.h"
#include "runtime/format/profile.h"

#include <glib.h>

struct hr_exact_counts;
struct hr_run_model;

enum hr_loop_level {
    HR_LOOP_SINGLE, /* Counted with the innermost. */
    HR_LOOP_INNERMOST,
    HR_LOOP_IN_BETWEEN,
    HR_LOOP_OUTERMOST,
    HR_LOOP_LEVEL_COUNT
};

enum hr_what_if {
    HR_NO_SCALAR_INTEGER,
    HR_FP_VECTORISED,
    HR_FULLY_VECTORISED,
    HR_ONLY_FP_ARITHMETIC,
    HR_WHAT_IF_COUNT
};

/* How an address moves from one iteration to the next. */
enum hr_stride {
    HR_STRIDE_ZERO,
    HR_STRIDE_UNIT,
    HR_STRIDE_CONSTANT,
    HR_STRIDE_UNKNOWN,
    HR_STRIDE_INDIRECT,
    HR_STRIDE_COUNT
};

/* What stands between a loop and its gain from vectorising, as bits. */
enum hr_loop_need {
    HR_NEEDS_DEPENDENCY_BROKEN = 1 << 0, /* An iteration uses what an earlier one computed. */
    HR_NEEDS_FAST_MATH = 1 << 1,         /* A floating-point reduction must be reordered. */
    HR_NEEDS_CONTIGUOUS_DATA = 1 << 2,
    HR_NEEDS_BRANCHES_REMOVED = 1 << 3,
    HR_NEEDS_CALLS_INLINED = 1 << 4,
    HR_NEEDS_LOOP_SPLIT = 1 << 5,   /* It holds other loops. */
    HR_NEEDS_WIDER_TARGET = 1 << 6, /* It was built for narrower vectors than the machine has. */
    HR_NEEDS_NO_ERRNO = 1 << 7,     /* Its only branches are those by which sqrt sets errno. */
    HR_NEEDS_KNOWN_COUNT = 1 << 8,  /* It ends on a test of its data. */
    /* Each iteration stores to one variable, which is volatile or may be part of an array. */
    HR_NEEDS_LOCAL_VARIABLE = 1 << 9,
    HR_NEEDS_NO_TRAPS = 1 << 10, /* It rounds to whole numbers, as floor does. */
    /* Those that a rebuild meets. */
    HR_NEEDS_ONLY_FLAGS =
        HR_NEEDS_FAST_MATH | HR_NEEDS_WIDER_TARGET | HR_NEEDS_NO_ERRNO | HR_NEEDS_NO_TRAPS,
};

/* One iteration along the path that takes most of a loop's time, without inner loops and callees.
 */
struct hr_loop_body {
    int instructions, calls;
    int vector_bits;      /* Width of most of its FP arithmetic, or else of its accesses; or 0. */
    int element_bits;     /* Of its widest FP numbers, or 0. */
    double vector_share;  /* Of its instructions on FP or vector data, those that are packed. */
    int adds, multiplies; /* FP instructions that are not fused. */
    int divisions;        /* Of FP numbers, and square roots. */
    int flops, bytes_loaded, bytes_stored;
    int accesses[HR_STRIDE_COUNT];
    int kept_loads; /* Elements that it has from earlier iterations, and vectors would load. */
    /* Accessed bytes that vectors must put in another order: those that are gone over backwards,
     * and those in records of 3, 5 or 6 fields and so on. */
    int reversed_bytes, interleaved_bytes;
};

/* A thread's time in a loop. */
struct hr_loop_visit {
    int32_t rank, thread;
    double time_s;
};

struct hr_loop {
    int number;                         /* Its place in the list, from 1. */
    const char *name;                   /* Of the function whose source holds it. */
    int32_t inlined_call;               /* Its row of /inlined_calls, or -1 if it is `function`. */
    const struct hr_function *function; /* A row of the profile. */
    uint64_t offset;                    /* Of its header, in the function's module. */
    const char *file;                   /* "" without line information. */
    int first_line, last_line;
    enum hr_loop_level level;
    int depth; /* 1 for a loop in no other. */
    double paths;
    struct hr_loop_body body;
    unsigned needs; /* Bits of enum hr_loop_need. */
    bool is_unoptimised;
    bool is_repeated;    /* The loop around it sends it over the same addresses each time. */
    bool has_fixed_work; /* Instructions that have no vector form on this CPU. */

    double coverage;           /* Share of all sampled time, without inner loops and callees. */
    double inclusive_coverage; /* With inner loops. */
    double cumulated_coverage; /* Of it and the loops before it in the list. */
    double busiest_s;          /* Its time on the thread that spent most in it. */
    GArray *visits;            /* struct hr_loop_visit; NULL if no sample fell in it. */
    double counts[HR_MAX_COUNTERS]; /* What each counter rose by in its samples. */

    double cycles;                  /* For an iteration, with all data in L1. */
    const char *bottleneck;         /* With data in L1; "" if the cycles are unknown. */
    const char *busiest_unit;       /* LLVM's name for it, or "". */
    double busiest_unit_share;      /* Of the cycles. */
    double ratio[HR_WHAT_IF_COUNT]; /* s, at least 1: how many times faster the loop would be. */
    double gain[HR_WHAT_IF_COUNT];  /* coverage * (1 - 1/s), and 0 where s is unknown. */

    double entries, iterations, flops; /* Exact totals, from a count profile. */
    struct hr_loop_observed observed;
    struct hr_loop_outlook outlook;
};

struct hr_what_if_result {
    double speedup;
    int loops_to_80; /* -1 if the speedup is unknown. */
    double *curve;   /* curve[k] is the speedup from the k + 1 largest gains. */
    size_t curve_length;
};

/* Owns its arrays and messages, and points into the profile. Times are shares of sampled time. */
struct hr_loops {
    struct hr_loop *loops; /* By falling coverage, or without samples by falling iterations. */
    size_t count;

    double sampled_s; /* Over all threads. */
    double time_in_loops, time_in_innermost_loops;
    double time_not_analysed;  /* User code that was not decoded, or loops that were not costed. */
    double user_code_analysed; /* What that leaves, as a share of the time in user code. */
    double array_access_efficiency;
    double perfect_flow_complexity;
    struct hr_what_if_result what_ifs[HR_WHAT_IF_COUNT];

    struct hr_roofs roofs;
    int machine_vector_bits;
    bool machine_fuses; /* It has fused multiply-add. */
    bool model_is_other_vendors;
    bool left_to_report; /* For lack of time, none were listed or none costed: see haste.h. */
    const char *model;   /* LLVM's name for the CPU whose model gave the cycles, or "". */
    const char *missing; /* Why there are no loops or no cycles, and how to get them; or NULL. */
    const char *assumed; /* What had to be assumed about the CPU, or NULL. */
    GStringChunk *text;
};

extern const char *const hr_loop_level_names[HR_LOOP_LEVEL_COUNT]; /* "single" and so on. */
extern const char *const hr_what_if_keys[HR_WHAT_IF_COUNT];        /* "no_scalar_integer" */
extern const char *const hr_what_if_titles[HR_WHAT_IF_COUNT];      /* "No scalar integer" */

/* The loops of a run, which analyses them on first use and owns them. That runs llvm-mca, which
 * takes up to seconds. Needs HR_READ_SAMPLES, HR_READ_CODE and HR_READ_PLACEMENT. */
const struct hr_loops *hr_run_loops(const struct hr_run_model *run);

static inline bool hr_loop_is_innermost(const struct hr_loop *loop) {
    return loop->level <= HR_LOOP_INNERMOST;
}

static inline int hr_moving_accesses(const struct hr_loop_body *body) {
    int accesses = 0;
    for (enum hr_stride stride = HR_STRIDE_UNIT; stride < HR_STRIDE_COUNT; stride++)
        accesses += body->accesses[stride];
    return accesses;
}

/* The mean score of a body's accesses by their strides; NaN if it has none. */
double hr_array_access_efficiency(const struct hr_loop_body *body);

/* Such as "a dependency broken, -ffast-math"; "" for no needs. The caller frees it with g_free. */
char *hr_loop_needs_text(unsigned needs);
/* The same for a narrow column: "dependency, reduction". */
char *hr_loop_obstacles_text(unsigned needs);
/* A sentence on each of those words, each after a space. */
char *hr_loop_obstacles_legend(unsigned needs);

#endif
