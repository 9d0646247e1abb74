/* What the finders of each kind of loss share. Private to this folder. */
#ifndef HR_POSTPROC_ANALYSIS_FINDINGS_FINDER_H
#define HR_POSTPROC_ANALYSIS_FINDINGS_FINDER_H

#include "postproc/analysis/findings/findings.h"
#include "postproc/analysis/mpi/lateness.h"
#include "postproc/util/words.h"

/* When nearly all the time is lost, the rest is too uncertain to divide by. */
#define HR_MAX_SPEEDUP 1000.0
/* A smaller gain is within the noise between two runs. */
#define HR_WORTH_MENTIONING 1.03
/* Of the gain. Most fixes in tests/bench/predictions.py come this near to what was predicted. */
#define HR_USUAL_ERROR 0.15

struct hr_finder {
    /* As it would be on free cores, so that a busy node neither hides a loss nor makes one up. */
    const struct hr_run_model *run;
    const struct hr_run_model *measured; /* The same, unless threads waited for cores. */
    GPtrArray *findings;
};

struct hr_finding *hr_add_finding(struct hr_finder *finder, const char *kind, const char *view,
                                  enum hr_tier tier, const char *title);
/* A measured loss, or NULL if it is too small to mention. Set its `saves`. */
struct hr_finding *hr_add_loss_finding(struct hr_finder *finder, const char *kind, const char *view,
                                       double speedup, const char *title);
/* Sets `saves`, with a copy of the seconds from which hr_speedup_without gave the speedup. */
void hr_saves_on_ranks(struct hr_finding *finding, const struct hr_run_model *run,
                       enum hr_saving saves, const double *rank_saved_s);

/* A measured loss of useful time, from the seconds that each of the run's threads would save. It
 * has its speedup and its `saves`, or is NULL. */
struct hr_finding *hr_add_work_finding(struct hr_finder *finder, const char *kind, const char *view,
                                       const double *thread_saved_s, const char *title);
/* Only the speedup, as for the ends of a range. Infinite if no time would be left. */
double hr_speedup_without_work(const struct hr_run_model *run, const double *thread_saved_s);

/* What a share is of. */
struct hr_whole {
    double time_s;
    const char *name;
    const struct hr_run_model *run; /* The one that has that time. */
};
struct hr_whole hr_whole_run(const struct hr_run_model *run);
struct hr_whole hr_whole_of_threads(const struct hr_run_model *run);
/* For a share that no table holds, as it is a sum over rows or has another whole. Gives the finding
 * a calculation such as "2.00 s in this loop ÷ 8.00 s of the run = 25.0%". */
void hr_explain_share(const struct hr_finder *finder, struct hr_finding *finding, double share,
                      const char *part, struct hr_whole whole);

/* Adds a sentence. */
void hr_add_sentence(GString *text, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Makes this address the finding's place, and returns it as text for the caller to free. */
char *hr_locate_finding(struct hr_finding *finding, const struct hr_run_model *run, uint64_t module,
                        uint64_t offset);
/* The same for a function. */
char *hr_locate_finding_in(struct hr_finding *finding, const struct hr_routine *routine);
/* The same for user code whose time is mostly in a library's function, unless that is NULL. */
char *hr_locate_finding_by_way_of(struct hr_finding *finding, const struct hr_routine *routine,
                                  const struct hr_routine *callee);

/* The speedup from taking `saved_s` off the elapsed time. */
double hr_speedup_saving(const struct hr_run_model *run, double saved_s);

#define HR_SECONDS(value) hr_show(HR_KIND_SECONDS, value).text
#define HR_PERCENT(value) hr_show(HR_KIND_SHARE, value).text
#define HR_SIZE(value) hr_show(HR_KIND_BYTES, value).text

void hr_find_in_placement(struct hr_finder *finder);
/* It adds what hr_find_in_threads could not be sure of, so it comes after that. */
void hr_find_locks_under_load(struct hr_finder *finder);
void hr_find_in_mpi(struct hr_finder *finder);
void hr_find_in_threads(struct hr_finder *finder);
void hr_find_in_kernel(struct hr_finder *finder);
/* For a profile that does not say where threads were blocked. */
void hr_guess_at_blocking(struct hr_finder *finder);
void hr_find_page_faults(struct hr_finder *finder);
void hr_find_in_allocator(struct hr_finder *finder);
void hr_find_memory_growth(struct hr_finder *finder);
/* Says in the finding on an unfinished run whether a lack of memory ended it. */
void hr_add_memory_verdict(const struct hr_run_model *run, struct hr_finding *incomplete);
/* It may withdraw a finding on imbalance between ranks, so it comes after those. */
void hr_find_in_files(struct hr_finder *finder);
/* Returns the part of the busiest rank's `waited_s` that it claims. */
double hr_find_polling(struct hr_finder *finder, double waited_s);
void hr_find_slow_blas(struct hr_finder *finder);
/* It withdraws findings on threads and on their cores, so it comes after those. */
void hr_find_blas_threads(struct hr_finder *finder);
void hr_find_in_build(struct hr_finder *finder);
void hr_find_in_loops(struct hr_finder *finder);
void hr_find_memory_bound(struct hr_finder *finder);
/* These two correct what the others found, so they come after them. */
void hr_find_gpu_waits(struct hr_finder *finder);
void hr_find_children(struct hr_finder *finder);

#endif
