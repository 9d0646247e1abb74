#include "postproc/analysis/threads/times.h"

#include "postproc/analysis/run/useful_time.h"

#include <math.h>

double hr_off_cpu_s(const struct hr_run_model *run, const struct hr_run_thread *thread) {
    struct hr_useful_time time = hr_useful_time_of(run, thread);
    return time.blocked_s + time.core_wait_s;
}

static struct hr_thread_times times_of(const struct hr_run_model *run,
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
        struct hr_thread_times times = times_of(run, &threads[i]);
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
