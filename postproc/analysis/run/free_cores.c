#include "postproc/analysis/run/free_cores.h"

#include "postproc/analysis/run/free_team.h"
#include "postproc/analysis/run/rows.h"
#include "postproc/analysis/run/useful_time.h"
#include "postproc/analysis/run/variant.h"

#include <math.h>

/* A load that changes time and efficiency by less distorts the figures less than the model would.
 */
static const double NOTICEABLE_SPEEDUP = 1.03, NOTICEABLE_FLATTERY = 1.1;

struct free_cores {
    struct hr_run_model *variant; /* NULL if the run is as good as on free cores. */
    struct hr_load_cost cost;
};

/* For each rank, its main thread's useful time outside regions, if it has any regions. */
static double *serial_times_s(const struct hr_run_model *run) {
    double *serial_s = g_new0(double, run->rank_count);
    HR_SCAN(region, run, regions)
        if (region->thread == 0)
            serial_s[hr_run_rank(run, region->rank) - run->ranks] += region->state_s[HR_USEFUL];
    for (size_t i = 0; i < run->rank_count; i++)
        if (serial_s[i] > 0)
            serial_s[i] = fmax(run->ranks[i].threads[0].state_s[HR_USEFUL] - serial_s[i], 0);
    return serial_s;
}

/* An MPI call can be late by one turn off the core, whose mean length the kernel's counts give. One
 * that copies data is also slowed as any work is. */
static double most_wake_s(const struct hr_run_model *run) {
    double most_s = 0;
    for (size_t i = 0; i < run->thread_count; i++) {
        const struct hr_run_thread *thread = &run->threads[i];
        double turn_s =
            hr_core_wait_s(thread) / (double)MAX(hr_row_of(thread).involuntary_switches, 1);
        double on_core = hr_share_on_core(thread);
        double slowed_s = on_core > 0 ? fmax(thread->transfer_s, 0) * (1 / on_core - 1) : 0;
        most_s =
            fmax(most_s, thread->mpi_calls * fmax(turn_s, run->info->sample_period_s) + slowed_s);
    }
    return most_s;
}

static void scale_states(struct hr_run_thread *thread, double factor) {
    for (int state = 0; state < HR_STATE_COUNT; state++)
        thread->state_s[state] *= factor;
}

/* Brings a rank's threads to its work, and returns its time with the transfers and MPI-IO of the
 * thread that has most. */
static double set_work(const struct hr_run_model *run, const struct hr_run_rank *rank,
                       struct hr_run_thread *free_threads, double work_s, double factor) {
    double stretch = rank->span_s > 0 ? run->elapsed_s / rank->span_s : 0, longest_s = work_s;
    for (size_t slot = 0; slot < rank->thread_count; slot++) {
        struct hr_run_thread *thread = &free_threads[slot];
        if (!hr_enters_efficiencies(run, thread))
            continue;
        scale_states(thread, factor);
        double in_mpi_s = rank->threads[slot].state_s[HR_MPI];
        double wake_s = fmax(hr_core_wait_s(&rank->threads[slot]) -
                                 hr_useful_time_of(run, &rank->threads[slot]).core_wait_s,
                             0);
        thread->mpi_io_s *= stretch * (in_mpi_s > 0 ? fmax(1 - wake_s / in_mpi_s, 0) : 1);
        thread->transfer_s *= stretch;
        double own_s = thread->mpi_io_s + fmax(thread->transfer_s, 0);
        for (int state = 0; state < HR_STATE_COUNT; state++)
            own_s += thread->state_s[state];
        longest_s = fmax(longest_s, own_s);
    }
    return longest_s;
}

/* What a thread's states leave of the run, it spends in MPI or beside its rank's MPI calls. */
static void fill_with_mpi(const struct hr_run_thread *measured, struct hr_run_thread *thread,
                          double elapsed_s) {
    double left_s = elapsed_s;
    for (int state = 0; state < HR_STATE_COUNT; state++)
        left_s -= thread->state_s[state];
    bool calls = measured->state_s[HR_MPI] >= measured->state_s[HR_MPI_IDLE];
    thread->state_s[calls ? HR_MPI : HR_MPI_IDLE] = fmax(left_s, 0);
}

static void set_kernel_times(const struct hr_run_thread *thread, struct hr_thread *row,
                             const void *measured) {
    const struct hr_run_model *run = measured, *variant = thread->rank->run;
    struct hr_useful_time time = hr_useful_time_of(run, &run->threads[thread - variant->threads]);
    double useful_s = thread->state_s[HR_USEFUL];
    double work_s = time.cpu_s + time.blocked_s, spun_s = fmax(row->cpu_s - time.cpu_s, 0);
    row->useful_cpu_s = work_s > 0 ? useful_s * time.cpu_s / work_s : 0;
    row->cpu_s = row->useful_cpu_s + fmin(spun_s, fmax(variant->elapsed_s - useful_s, 0));
    row->runnable_s = 0;
}

static void fill_threads(const struct hr_run_model *run, struct hr_run_model *variant) {
    for (size_t i = 0; i < run->thread_count; i++) {
        const struct hr_run_thread *measured = &run->threads[i];
        if (hr_enters_efficiencies(run, measured))
            fill_with_mpi(measured, &variant->threads[i], variant->elapsed_s);
        else if (measured->rank->span_s > 0)
            scale_states(&variant->threads[i], variant->elapsed_s / measured->rank->span_s);
    }
    hr_edit_threads(variant, set_kernel_times, run);
}

/* Each rank of an incomplete run has a window of its own. */
static struct hr_worker stretched(struct hr_worker worker, double factor) {
    return (struct hr_worker){worker.work_s * factor, worker.measured_s * factor,
                              worker.wake_s * factor, worker.error_s * factor};
}

static struct hr_load_cost fill_variant(const struct hr_run_model *run,
                                        struct hr_run_model *variant) {
    size_t count = run->rank_count;
    g_autofree double *serial_s = serial_times_s(run), *team_s = g_new(double, count);
    g_autofree struct hr_worker *ranks = g_new(struct hr_worker, count);
    double with_undecided_s = 0, needed_s = 0;
    for (size_t i = 0; i < count; i++) {
        const struct hr_run_rank *rank = &run->ranks[i];
        struct hr_free_team team =
            hr_free_the_team(run, rank, serial_s[i], variant->ranks[i].threads);
        ranks[i] = stretched(team.rank, rank->span_s > 0 ? run->elapsed_s / rank->span_s : 0);
        team_s[i] = team.rank.work_s;
        with_undecided_s = fmax(with_undecided_s, ranks[i].work_s + team.undecided_s);
    }
    double busiest_s = 0;
    for (size_t i = 0; i < count; i++)
        busiest_s = fmax(busiest_s, ranks[i].work_s);
    double undecided_s = with_undecided_s - busiest_s, slowdown = 1;
    hr_level_work(ranks, count);
    for (size_t i = 0; i < count; i++)
        needed_s =
            fmax(needed_s, set_work(run, &run->ranks[i], variant->ranks[i].threads, ranks[i].work_s,
                                    team_s[i] > 0 ? ranks[i].work_s / team_s[i] : 0));
    struct hr_turns turns = hr_own_turns(ranks, count, run->elapsed_s, needed_s, most_wake_s(run));
    variant->elapsed_s = needed_s + turns.certain_s;
    fill_threads(run, variant);
    for (size_t i = 0; i < run->thread_count; i++) {
        const struct hr_run_thread *thread = &run->threads[i];
        double delay_s = hr_useful_time_of(run, thread).core_wait_s;
        if (hr_enters_efficiencies(run, thread) && delay_s < thread->rank->span_s)
            slowdown = fmax(slowdown, thread->rank->span_s / (thread->rank->span_s - delay_s));
    }
    double speedup = fmax(run->elapsed_s / (needed_s + turns.likely_s + undecided_s), 1);
    return (struct hr_load_cost){speedup, fmin(slowdown, speedup),
                                 fmax(run->elapsed_s / variant->elapsed_s, speedup)};
}

/* A load that only slows the workers with less to do costs no time, but hides that they wait. */
static bool is_distorted(const struct hr_run_model *run, const struct hr_run_model *variant,
                         struct hr_load_cost cost) {
    return cost.speedup >= NOTICEABLE_SPEEDUP ||
           run->metrics.efficiency[HR_EFF_PARALLEL] >=
               NOTICEABLE_FLATTERY * variant->metrics.efficiency[HR_EFF_PARALLEL];
}

static void *estimate(const struct hr_run_model *run) {
    struct free_cores *result = g_new(struct free_cores, 1);
    *result = (struct free_cores){NULL, {1, 1, 1}};
    if (!hr_lacks_cores(run))
        return result;
    struct hr_run_model *variant = hr_new_variant(run);
    struct hr_load_cost cost = fill_variant(run, variant);
    if (isfinite(cost.high))
        hr_settle_variant(variant, run);
    if (isfinite(cost.high) && is_distorted(run, variant, cost))
        *result = (struct free_cores){variant, cost};
    else
        hr_free_variant(variant);
    return result;
}

static void free_estimate(void *pointer) {
    struct free_cores *result = pointer;
    if (result->variant)
        hr_free_variant(result->variant);
    g_free(result);
}

static const struct free_cores *estimate_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "free cores", estimate, free_estimate);
}

const struct hr_run_model *hr_on_free_cores(const struct hr_run_model *run) {
    const struct hr_run_model *variant = estimate_of(run)->variant;
    return variant ? variant : run;
}

struct hr_load_cost hr_load_cost_of(const struct hr_run_model *run) {
    return estimate_of(run)->cost;
}
