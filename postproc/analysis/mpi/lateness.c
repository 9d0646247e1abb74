#include "postproc/analysis/mpi/lateness.h"

#include "postproc/analysis/mpi/calls.h"
#include "postproc/analysis/mpi/ending.h"
#include "postproc/analysis/run/rows.h"

#include <math.h>
#include <string.h>

/* A rank is late if it is waited for, or overworked, at least this share as much as the worst. */
static const double NEAR_THE_WORST = 0.5;
/* Below this share of the run, more work than the mean is noise. */
static const double NOTICEABLE = 0.005;

static double extra_work_s(const struct hr_run_model *run, size_t rank) {
    return hr_outside_mpi_s(&run->loads[rank], run->elapsed_s) - run->metrics.mean_outside_s;
}

/* Waiting at the sites where the runtime may not have known for whom: a wait for several messages
 * at once, or a collective whose times were not compared. */
static double untraced_wait_s(const struct hr_run_model *run, double traced_s) {
    bool compared = run->derives_waits || !isnan(run->ranks[0].row->late_s);
    const GPtrArray *sums = hr_mpi_calls_of(run)->functions->rows;
    double waiting_s = run->untraced_collective_s;
    for (size_t i = 0; i < sums->len; i++) {
        const struct hr_call_sum *sum = sums->pdata[i];
        if (!compared || strcmp(sum->function->kind, "collective") != 0)
            waiting_s += fmax(sum->waiting_s, 0);
    }
    return fmax(waiting_s - traced_s, 0);
}

/* Blames those waits on the ranks with more work than the mean, as far as that work can
 * explain them. If ranks are missing, the waits may be for those, and in a hang for anyone. */
static void infer_waits(const struct hr_run_model *run, double untraced_s, double *inferred_s) {
    double all_extra_work_s = 0;
    for (size_t i = 0; i < run->rank_count; i++)
        all_extra_work_s += fmax(extra_work_s(run, i), 0);
    double factor = fmin(untraced_s / all_extra_work_s, (double)run->rank_count);
    bool is_unknown = run->lacks_ranks || hr_looks_hung(run);
    for (size_t i = 0; i < run->rank_count; i++)
        if (is_unknown)
            inferred_s[i] = NAN;
        else if (all_extra_work_s > 0)
            inferred_s[i] = factor * fmax(extra_work_s(run, i), 0);
}

static void sum_waits(const struct hr_run_model *run, struct hr_lateness *lateness) {
    double traced_s = 0;
    HR_SCAN(pair, run, traffic) {
        const struct hr_run_rank *peer = hr_run_rank(run, pair->peer);
        if (peer && pair->waited_s > 0) {
            lateness->for_messages_s[peer - run->ranks] += pair->waited_s;
            traced_s += pair->waited_s;
        }
    }
    infer_waits(run, untraced_wait_s(run, traced_s), lateness->inferred_s);
    for (size_t i = 0; i < run->rank_count; i++) {
        lateness->waited_for_s[i] = fmax(run->ranks[i].row->late_s, 0) +
                                    lateness->for_messages_s[i] + fmax(lateness->inferred_s[i], 0);
        lateness->total_s += lateness->waited_for_s[i];
    }
}

/* A rank that is late only because it waited itself is not the cause, hence the test of its work.
 * The most overworked ranks count in any case, since not every wait can be traced to a rank. */
static void choose_late_ranks(const struct hr_run_model *run, struct hr_lateness *lateness) {
    double most_waited_s = 0,
           most_work_s = run->metrics.max_outside_s - run->metrics.mean_outside_s;
    for (size_t i = 0; i < run->rank_count; i++)
        most_waited_s = fmax(most_waited_s, lateness->waited_for_s[i]);
    g_autofree bool *chosen = g_new0(bool, run->thread_count);
    bool can_tell = run->timed && !run->lacks_ranks && !hr_looks_hung(run);
    for (size_t i = 0; can_tell && i < run->rank_count; i++) {
        const struct hr_run_rank *rank = &run->ranks[i];
        bool late = lateness->waited_for_s[i] > NEAR_THE_WORST * most_waited_s ||
                    extra_work_s(run, i) > NEAR_THE_WORST * most_work_s;
        if (!late ||
            extra_work_s(run, i) <= fmax(NOTICEABLE, run->uneven_saves / 2) * run->elapsed_s)
            continue;
        g_array_append_val(lateness->late_ranks, rank->row->rank);
        for (size_t slot = 0; !run->uneven_saves && slot < rank->thread_count; slot++)
            chosen[&rank->threads[slot] - run->threads] = true;
    }
    lateness->functions = hr_extra_times(run, chosen, HR_BY_FUNCTION);
    lateness->user_functions = hr_extra_times(run, chosen, HR_BY_USER_CODE);
}

static void *find_lateness(const struct hr_run_model *run) {
    struct hr_lateness *lateness = g_new0(struct hr_lateness, 1);
    lateness->for_messages_s = g_new0(double, run->rank_count);
    lateness->inferred_s = g_new0(double, run->rank_count);
    lateness->waited_for_s = g_new0(double, run->rank_count);
    lateness->late_ranks = g_array_new(FALSE, FALSE, sizeof(int32_t));
    sum_waits(run, lateness);
    choose_late_ranks(run, lateness);
    return lateness;
}

static void free_lateness(void *pointer) {
    struct hr_lateness *lateness = pointer;
    g_free(lateness->for_messages_s);
    g_free(lateness->inferred_s);
    g_free(lateness->waited_for_s);
    g_array_unref(lateness->late_ranks);
    g_array_unref(lateness->functions);
    g_array_unref(lateness->user_functions);
    g_free(lateness);
}

const struct hr_lateness *hr_lateness_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "lateness", find_lateness, free_lateness);
}
