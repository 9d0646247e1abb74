#include "postproc/analysis/run/useful_time.h"

#include "postproc/analysis/run/rows.h"

#include <math.h>

static const double DISTORTING_SHARE = 0.05;
/* A wait spins if it has a core this often, compared with the thread as a whole. */
static const double SPINNING = 0.7;

double hr_core_wait_s(const struct hr_run_thread *thread) {
    struct hr_thread row = hr_row_of(thread);
    double spun_s = thread->rank->aftermath_s;
    return row.runnable_s * (spun_s > 0 ? fmax(1 - spun_s / (row.cpu_s + row.runnable_s), 0) : 1);
}

/* Ranks that yield while they wait in MPI hand a core back and forth within microseconds. Only a
 * call's last such turn can delay the program. */
static double harmless_turns_s(const struct hr_run_thread *thread) {
    static const double HANDOVER_S = 20e-6;
    struct hr_thread row = hr_row_of(thread);
    double waits_s = thread->rank->span_s - thread->state_s[HR_USEFUL];
    if (thread->mpi_calls == 0 || waits_s <= 0 || !(row.cpu_s > 0))
        return 0;
    double spinning = fmax(1 - fmax(row.useful_cpu_s, 0) / row.cpu_s, 0);
    double in_mpi_s = hr_core_wait_s(thread) * spinning * thread->state_s[HR_MPI] / waits_s;
    double turns = fmax((double)row.involuntary_switches - thread->mpi_calls, 0);
    return fmin(turns * HANDOVER_S, in_mpi_s);
}

bool hr_lacks_core(const struct hr_run_thread *thread) {
    return thread->counted && hr_core_wait_s(thread) - harmless_turns_s(thread) >
                                  DISTORTING_SHARE * thread->rank->span_s;
}

bool hr_lacks_cores(const struct hr_run_model *run) {
    for (size_t i = 0; run->timed && i < run->thread_count; i++)
        if (hr_lacks_core(&run->threads[i]))
            return true;
    return false;
}

struct sampled {
    double all_s, useful_s;
};

double hr_share_on_core(const struct hr_run_thread *thread) {
    struct hr_thread row = hr_row_of(thread);
    return row.runnable_s > 0 ? row.cpu_s / (row.cpu_s + row.runnable_s) : 1;
}

/* The runtime's estimate is too high for a thread that sleeps in its work and spins in its waits.
 * Then looks find it blocked for longer than that leaves. Samples tell the truth, unless the thread
 * had to queue for its core. */
static bool samples_know_better(const struct hr_run_thread *thread, struct sampled sampled) {
    struct hr_thread row = hr_row_of(thread);
    return sampled.all_s > 0.5 * row.cpu_s &&
           row.runnable_s < DISTORTING_SHARE * thread->rank->span_s &&
           row.seen_blocked_s > thread->state_s[HR_USEFUL] - row.useful_cpu_s;
}

/* Older profiles lack the runtime's estimate, and so do threads without a sample. */
static double useful_cpu_s(const struct hr_run_thread *thread, struct sampled sampled) {
    struct hr_thread row = hr_row_of(thread);
    double useful_s = thread->state_s[HR_USEFUL];
    double cpu_s = row.useful_cpu_s > 0              ? row.useful_cpu_s
                   : sampled.all_s > 0.5 * row.cpu_s ? row.cpu_s * sampled.useful_s / sampled.all_s
                                                     : useful_s;
    if (samples_know_better(thread, sampled))
        cpu_s = fmin(cpu_s, row.cpu_s * sampled.useful_s / sampled.all_s);
    /* Its CPU time divides as its wall time does, if it spins in its waits. */
    if (!(row.useful_cpu_s > 0) && sampled.all_s == 0 && row.cpu_s > useful_s)
        cpu_s *= hr_share_on_core(thread);
    /* Whatever the samples say, it was off the CPU for no longer than this in all. */
    double absent_s = thread->rank->row->window_s - row.cpu_s;
    return fmin(fmax(fmin(cpu_s, row.cpu_s), useful_s - absent_s), useful_s);
}

/* The kernel's totals do not say in which state a thread slept. The looks do, but are samples. */
static double most_blocked_s(struct hr_thread row, double absent_in_waits_s, double all_blocked_s) {
    static const double MISSED_BY_LOOKS = 1.5;
    return row.looks >= 0 && row.seen_blocked_s >= 0
               ? fmax(MISSED_BY_LOOKS * row.seen_blocked_s, all_blocked_s - absent_in_waits_s)
               : INFINITY;
}

static struct hr_useful_time split(const struct hr_run_thread *thread, struct sampled sampled) {
    struct hr_thread row = hr_row_of(thread);
    if (isnan(row.cpu_s))
        return (struct hr_useful_time){NAN, NAN, NAN};
    double cpu_s = useful_cpu_s(thread, sampled), off_s = thread->state_s[HR_USEFUL] - cpu_s;
    double window_s = thread->rank->row->window_s, runnable_s = fmax(row.runnable_s, 0);
    double all_blocked_s = fmax(window_s - row.cpu_s - runnable_s, 0);
    double waits_s = window_s - thread->state_s[HR_USEFUL];
    bool spins = row.cpu_s - cpu_s >= SPINNING * hr_share_on_core(thread) * waits_s;
    /* Otherwise waits for a core are taken to divide as CPU time does. */
    double core_wait_s = spins || row.cpu_s <= 0 ? 0 : runnable_s * cpu_s / row.cpu_s;
    double blocked_s = fmax(fmin(off_s - core_wait_s, all_blocked_s), 0);
    blocked_s =
        fmin(blocked_s, most_blocked_s(row, fmax(waits_s - (row.cpu_s - cpu_s), 0), all_blocked_s));
    /* What the kernel does not count as either is time that a hypervisor took, or an error. */
    blocked_s = fmax(blocked_s, off_s - runnable_s);
    return (struct hr_useful_time){cpu_s, blocked_s, off_s - blocked_s};
}

static void split_rank(const struct hr_run_model *run, const struct hr_run_rank *rank,
                       hr_packed *times) {
    size_t count = 0;
    g_autofree struct hr_sample *samples = HR_ROWS_OF(run, samples, rank, &count);
    g_autofree struct sampled *sums = g_new0(struct sampled, rank->thread_count);
    for (size_t i = 0; i < count; i++) {
        struct sampled *sum = &sums[samples[i].thread];
        sum->all_s += samples[i].cpu_s;
        sum->useful_s += samples[i].state == HR_USEFUL ? samples[i].cpu_s : 0;
    }
    for (size_t slot = 0; slot < rank->thread_count; slot++) {
        struct hr_useful_time time = split(&rank->threads[slot], sums[slot]);
        hr_packed_append(times, &time);
    }
}

static void *split_all(const struct hr_run_model *run) {
    hr_packed *times = hr_packed_new(sizeof(struct hr_useful_time));
    for (size_t i = 0; i < run->rank_count; i++)
        split_rank(run, &run->ranks[i], times);
    return times;
}

struct hr_useful_time hr_useful_time_of(const struct hr_run_model *run,
                                        const struct hr_run_thread *thread) {
    const hr_packed *times =
        hr_run_cached(run, "useful time", split_all, (GDestroyNotify)hr_packed_unref);
    return *(const struct hr_useful_time *)hr_packed_at(times, (size_t)(thread - run->threads));
}

struct hr_useful_time hr_sum_useful_time(const struct hr_run_model *run) {
    struct hr_useful_time sum = {0};
    for (size_t i = 0; i < run->thread_count; i++) {
        if (!run->threads[i].counted)
            continue;
        struct hr_useful_time time = hr_useful_time_of(run, &run->threads[i]);
        sum.cpu_s += time.cpu_s;
        sum.blocked_s += time.blocked_s;
        sum.core_wait_s += time.core_wait_s;
    }
    return sum;
}
