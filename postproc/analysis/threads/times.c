#include "postproc/analysis/threads/times.h"

#include <math.h>

/* The samples say which part of a thread's CPU time was useful. Without enough of them, all that is
 * known is that useful time beyond the CPU time was spent off the CPU. */
static void *estimate_off_cpu(const struct hr_run_model *run) {
    double *estimates_s = g_new(double, run->thread_count);
    g_autofree double *sampled_s = g_new0(double, run->thread_count);
    g_autofree double *useful_s = g_new0(double, run->thread_count);
    HR_EACH(sample, &run->profile, samples) {
        size_t index = (size_t)(hr_run_thread(run, sample->rank, sample->thread) - run->threads);
        sampled_s[index] += sample->cpu_s;
        if (sample->state == HR_USEFUL)
            useful_s[index] += sample->cpu_s;
    }
    for (size_t i = 0; i < run->thread_count; i++) {
        const struct hr_run_thread *thread = &run->threads[i];
        double on_cpu_s = thread->row->cpu_s;
        if (sampled_s[i] > 0.5 * on_cpu_s)
            on_cpu_s *= useful_s[i] / sampled_s[i];
        /* Whatever the samples say, it was off the CPU for no longer than this in all. */
        double most_s = thread->rank->row->window_s - thread->row->cpu_s;
        double off_cpu_s = fmin(thread->state_s[HR_USEFUL] - on_cpu_s, most_s);
        estimates_s[i] = isnan(on_cpu_s) ? NAN : fmax(off_cpu_s, 0);
    }
    return estimates_s;
}

double hr_off_cpu_s(const struct hr_run_model *run, const struct hr_run_thread *thread) {
    const double *estimates_s = hr_run_cached(run, "off_cpu", estimate_off_cpu, g_free);
    return estimates_s[thread - run->threads];
}

struct hr_thread_times hr_thread_times_of(const struct hr_run_model *run,
                                          const struct hr_run_thread *thread) {
    struct hr_thread_times times = {.mpi_io_s = thread->mpi_io_s,
                                    .off_cpu_s = hr_off_cpu_s(run, thread)};
    memcpy(times.state_s, thread->state_s, sizeof times.state_s);
    return times;
}

struct hr_thread_times hr_sum_thread_times(const struct hr_run_model *run,
                                           const struct hr_run_thread *threads, size_t count) {
    struct hr_thread_times sum = {0};
    for (size_t i = 0; i < count; i++) {
        if (!threads[i].counted)
            continue;
        struct hr_thread_times times = hr_thread_times_of(run, &threads[i]);
        for (int state = 0; state < HR_STATE_COUNT; state++)
            sum.state_s[state] += times.state_s[state];
        sum.mpi_io_s += times.mpi_io_s;
        sum.off_cpu_s += times.off_cpu_s;
    }
    return sum;
}

struct hr_thread_times hr_rank_times_of(const struct hr_run_model *run,
                                        const struct hr_run_rank *rank) {
    struct hr_thread_times times = hr_sum_thread_times(run, rank->threads, rank->thread_count);
    double threads = (double)rank->counted_threads;
    for (int state = 0; state < HR_STATE_COUNT; state++)
        times.state_s[state] *= 1 / threads;
    times.mpi_io_s /= threads;
    times.off_cpu_s /= threads;
    return times;
}
