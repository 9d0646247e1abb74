/* A profile with what every analysis needs derived from it. (`struct hr_run` is a row of /run.) */
#ifndef HR_POSTPROC_ANALYSIS_RUN_RUN_H
#define HR_POSTPROC_ANALYSIS_RUN_RUN_H

#include "postproc/analysis/run/efficiency.h"
#include "postproc/store/load.h"

#include <glib.h>

enum { HR_PHASE_BITS = 64 }; /* In `phases` of /mpi_times. */

enum { HR_RECENT_RESULTS = 61 };

/* A usual kernel samples no more often than at this tick. */
#define HR_USUAL_TICK_S 0.004

struct hr_run_thread {
    const struct hr_run_rank *rank;
    int32_t slot;
    bool counted;
    double state_s[HR_STATE_COUNT]; /* They sum to the rank's `span_s`. */
    double transfer_s, mpi_io_s;    /* Parts of state_s[HR_MPI]. */
    double mpi_calls;
};

struct hr_run_rank {
    const struct hr_run_model *run;
    const struct hr_rank *row;
    struct hr_run_thread *threads; /* By slot. */
    size_t thread_count, counted_threads;
    size_t node; /* Index into `hosts`. */
    /* Its time in a call that never returned, after the first rank died or was last saved. */
    double aftermath_s;
    double span_s; /* The elapsed time, or in an incomplete run its own window less that. */
};

typedef struct hr_run_model {
    char *path;
    struct hr_profile profile;
    hr_packed *streamed[HR_TABLE_COUNT]; /* The large tables: see rows.h. */
    hr_packed *thread_rows;              /* /threads, likewise: see hr_row_of. */
    const struct hr_run *info;           /* The row of /run. */

    /* Parallel to /ranks and /threads. Missing ranks have no entry. */
    struct hr_run_rank *ranks;
    struct hr_rank_load *loads; /* Stretched from each rank's `span_s` to the elapsed time. */
    struct hr_run_thread *threads;
    size_t rank_count, thread_count;
    size_t counted_threads; /* Those that enter the efficiencies. */
    GPtrArray *hosts;       /* Names, in the order of their lowest ranks. */

    double elapsed_s, total_s;
    double own_cost_s; /* The most that Headroom took from a rank; NaN if unknown. */
    /* The CPU time that a sample stands for, in the rank with the thinnest samples. */
    double sample_weight_s;
    bool complete;    /* No rank is missing, and all reached their end. */
    bool lacks_ranks; /* Some have no row, so nothing that compares all ranks is known. */
    bool cut_short;   /* Some rank that has a row did not reach its end. */
    /* The share of the elapsed time by which the shortest `span_s` falls short, as when a rank was
     * killed long after its last save; 0 if that is slight. Seconds then differ between ranks that
     * did the same, and their shares may differ by this much. */
    double uneven_saves;
    bool uses_mpi;
    double failed_polls;            /* Of all threads. */
    bool timed;                     /* False after `headroom count`: its times mean nothing. */
    bool lacks_looks;               /* It is unknown where some thread was blocked. */
    const char *threads_unmeasured; /* Why threads' waits are unknown, or NULL. */
    struct hr_metrics metrics;
    bool derives_waits;           /* False for a profile that holds its own split of MPI time. */
    double untraced_collective_s; /* Waits at collectives that blame no rank. */

    /* The user's choice, set before any analysis. */
    const char *user_code; /* NULL or patterns as in categories.h. Not owned. */

    GHashTable *mpi_functions;
    GData *cache;
    struct hr_cached { /* The quick way into that, for what is asked for at every row. */
        const char *name;
        void *result;
    } recent[HR_RECENT_RESULTS];
} hr_run_model;

/* `reads` has the bits of enum hr_reading that the analyses to come will need. */
struct hr_run_model *hr_run_load(const char *path, unsigned reads, struct hr_error *error);
/* From a spool's folder, without opening the programs that it names. So no address has a name. */
struct hr_run_model *hr_run_load_unresolved(const char *spool, struct hr_error *error);
void hr_run_free(struct hr_run_model *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hr_run_model, hr_run_free)

/* A thread's row of /threads. This is quickest for threads in their order. */
static inline struct hr_thread hr_row_of(const struct hr_run_thread *thread) {
    const struct hr_run_model *run = thread->rank->run;
    return *(const struct hr_thread *)hr_packed_at(run->thread_rows,
                                                   (size_t)(thread - run->threads));
}

static inline bool hr_has_thinned(const struct hr_run_model *run) {
    return run->sample_weight_s > run->info->sample_period_s;
}

/* What a sample weighs in an estimate of noise, given the mean of some. Where they have thinned
 * out, the heavy ones make most of that. */
static inline double hr_noise_weight_s(const struct hr_run_model *run, double mean_s) {
    return hr_has_thinned(run) && mean_s > 0 ? MAX(mean_s, run->sample_weight_s) : mean_s;
}

/* NULL if there is none. */
const struct hr_run_rank *hr_run_rank(const struct hr_run_model *run, int32_t rank);
const struct hr_run_thread *hr_run_thread(const struct hr_run_model *run, int32_t rank,
                                          int32_t slot);
const struct hr_mpi_function *hr_run_mpi_function(const struct hr_run_model *run, int32_t id);
const char *hr_run_setting(const struct hr_run_model *run, const char *name);
const char *hr_run_note(const struct hr_run_model *run, const char *topic);

/* The file name of the lowest rank's executable. */
const char *hr_run_program(const struct hr_run_model *run);

/* Why an efficiency or speedup of this run is NaN. */
const char *hr_run_unknown_because(const struct hr_run_model *run);
/* Why a time of waiting or transfer is. */
const char *hr_run_waits_unknown_because(const struct hr_run_model *run);

bool hr_enters_efficiencies(const struct hr_run_model *run, const struct hr_run_thread *thread);

/* Of the time of all counted threads. */
double hr_share_of_threads(const struct hr_run_model *run, double seconds);

/* Adds every thread to `loads`, which start as zeros, and sets `metrics`. */
void hr_compute_loads(struct hr_run_model *run);

/* For metrics over a part of the run: adds a thread's times, multiplied by `stretch`, to its rank's
 * load if it counts; then gives the metrics of a load for each rank, less what this run hides. */
void hr_add_thread_to_load(const struct hr_run_model *run, const struct hr_run_thread *thread,
                           const double state_s[HR_STATE_COUNT], double transfer_s, double stretch,
                           struct hr_rank_load *load);
struct hr_metrics hr_run_metrics(const struct hr_run_model *run, const struct hr_rank_load *loads,
                                 double elapsed_s);

/* An analysis that several views and findings need is computed on first use and freed with the
 * run. `name` is a string literal. */
void *hr_run_cached(const struct hr_run_model *run, const char *name,
                    void *(*compute)(const struct hr_run_model *), GDestroyNotify destroy);

#endif
