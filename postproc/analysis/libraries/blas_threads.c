#include "postproc/analysis/libraries/blas_threads.h"

#include "postproc/analysis/libraries/sampled_code.h"
#include "postproc/analysis/run/rows.h"
#include "postproc/analysis/run/useful_time.h"
#include "postproc/analysis/threads/regions.h"

#include <math.h>

/* Of the time in OpenMP regions. With less, the team is the program's own. */
static const double NEARLY_ALL = 0.9;
/* Of the run. A thread that is busy for less does not count as one of the pool, or as a caller. */
static const double BUSY = 0.05, CALLER = 0.25;

static bool is_tuned(const struct hr_run_model *run, uint64_t module) {
    return hr_blas_kind_of(run, module) > HR_BLAS_PLAIN;
}

/* The module of the BLAS if the OpenMP regions are its own, or 0. */
static uint64_t owner_of_team(const struct hr_run_model *run) {
    const GPtrArray *regions = hr_regions_of(run)->sums->rows;
    double all_s = 0, its_s = 0;
    uint64_t module = 0;
    for (unsigned i = 0; i < regions->len; i++) {
        const struct hr_region_sum *region = regions->pdata[i];
        all_s += region->wall_s;
        if (is_tuned(run, region->key.module)) {
            its_s += region->wall_s;
            module = module ? module : region->key.module;
        }
    }
    return its_s >= NEARLY_ALL * all_s ? module : 0;
}

/* Threads wait for each other in sched_yield, and in loops that only watch a flag. */
static bool spins(const struct hr_run_model *run, const struct hr_sample *sample) {
    const struct hr_catalogue *catalogue = hr_catalogue_of(run);
    const struct hr_location *location =
        hr_catalogue_location(catalogue, sample->module, sample->offset);
    const struct hr_routine *routine = hr_routine_of(catalogue, sample->module, location);
    if (strstr(routine->name, "sched_yield") || routine->category == HR_CATEGORY_PTHREAD)
        return true;
    if (!is_tuned(run, sample->module) || routine->library->is_program || sample->folded)
        return false;
    return hr_surroundings_of(run, location).only_watches;
}

struct sampled {
    double work_s, spin_s;
};

static struct sampled *sum_samples(const struct hr_run_model *run) {
    struct sampled *sums = g_new0(struct sampled, run->thread_count);
    HR_SCAN(sample, run, samples) {
        struct sampled *sum =
            &sums[hr_run_thread(run, sample->rank, sample->thread) - run->threads];
        if (sample->state == HR_USEFUL && !spins(run, sample))
            sum->work_s += sample->cpu_s;
        else if (sample->state != HR_MPI)
            sum->spin_s += sample->cpu_s;
    }
    return sums;
}

/* The module of the BLAS that the thread works for, or 0. */
static uint64_t employer_of(const struct hr_run_model *run, struct hr_thread row,
                            uint64_t team_owner) {
    if (row.role == HR_ROLE_OPENMP)
        return team_owner;
    if (row.thread == 0 || !is_tuned(run, row.start_module))
        return 0;
    const struct hr_routine *start =
        hr_routine_at(hr_catalogue_of(run), row.start_module, row.start_offset);
    /* A program that has the BLAS linked in starts its own threads in the same module. */
    return !start->library->is_program || g_str_has_prefix(start->name, "blas_thread_server")
               ? row.start_module
               : 0;
}

static void add_rank(const struct hr_run_model *run, const struct hr_run_rank *rank,
                     const struct sampled *sums, uint64_t team_owner,
                     struct hr_blas_threads *threads) {
    size_t pool = 0, callers = 0;
    double pool_work_s = 0, longest_s = 0;
    for (const struct hr_run_thread *thread = rank->threads;
         thread < rank->threads + rank->thread_count; thread++) {
        const struct sampled *sum = &sums[thread - run->threads];
        uint64_t module = employer_of(run, hr_row_of(thread), team_owner);
        double busy_s = fmax(hr_row_of(thread).cpu_s, 0) + fmax(hr_row_of(thread).runnable_s, 0);
        threads->all_busy_s += busy_s;
        threads->spin_s += sum->spin_s;
        if (module && busy_s >= BUSY * run->elapsed_s) {
            pool++;
            pool_work_s += sum->work_s;
            threads->pool_busy_s += busy_s;
            threads->library = hr_library_at(hr_catalogue_of(run), module);
            threads->kind = hr_blas_kind_of(run, module);
            threads->are_openmp = hr_row_of(thread).role == HR_ROLE_OPENMP;
        } else if (!module && thread->counted) {
            callers += thread->slot == 0 || (sum->work_s > 0 && busy_s >= CALLER * run->elapsed_s);
            longest_s =
                fmax(longest_s, sum->work_s + fmax(hr_useful_time_of(run, thread).blocked_s, 0) +
                                    fmax(thread->transfer_s, 0));
        }
    }
    callers = MAX(callers, 1);
    threads->pool = MAX(threads->pool, pool);
    threads->callers = MAX(threads->callers, callers);
    threads->alone_s = fmax(threads->alone_s, longest_s + pool_work_s / (double)callers);
}

struct hr_blas_threads hr_blas_threads_of(const struct hr_run_model *run) {
    struct hr_blas_threads threads = {0};
    uint64_t team_owner = owner_of_team(run);
    bool has_pool = false;
    for (size_t i = 0; i < run->thread_count && !has_pool; i++)
        has_pool = employer_of(run, hr_row_of(&run->threads[i]), team_owner);
    if (!has_pool)
        return threads;
    g_autofree struct sampled *sums = sum_samples(run);
    for (size_t i = 0; i < run->rank_count; i++)
        add_rank(run, &run->ranks[i], sums, team_owner, &threads);
    return threads;
}
