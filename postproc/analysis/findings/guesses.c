/* File I/O and sleeps, told apart by a thread's traffic alone. That is all that can be done where
 * the kernel allowed no look at blocked threads, and for older profiles. */
#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/findings/finder.h"
#include "postproc/analysis/run/groups.h"
#include "postproc/analysis/run/rows.h"
#include "postproc/analysis/run/useful_time.h"
#include "postproc/analysis/system/file_times.h"

#include <math.h>

/* Less traffic than this is start-up and logging, and cannot be what a thread waits for. */
static const double TELLING_WRITE_BYTES = 64 << 10, TELLING_READ_BYTES = 1 << 20;
enum { TELLING_MAJOR_FAULTS = 100 };
static const double NOTICEABLE_SLEEP = 0.1;

/* Useful time in which it neither ran nor wanted to. */
static double blocked_s(const struct hr_run_model *run, const struct hr_run_thread *thread) {
    return thread->counted && hr_row_of(thread).looks < 0 && !(hr_guessed_sync_s(run, thread) > 0)
               ? fmax(hr_useful_time_of(run, thread).blocked_s, 0)
               : 0;
}

static bool uses_files(const struct hr_run_thread *thread) {
    struct hr_thread row = hr_row_of(thread);
    return (double)row.written_bytes >= TELLING_WRITE_BYTES ||
           (double)row.read_bytes >= TELLING_READ_BYTES || row.major_faults >= TELLING_MAJOR_FAULTS;
}

struct caller {
    struct hr_group_key key;
    double cpu_s;
};

/* Adds each thread's CPU time in I/O functions to `io_s`, and returns their callers. */
static struct hr_groups *add_io_samples(const struct hr_run_model *run, double *io_s) {
    struct hr_groups *callers = hr_groups_new(sizeof(struct caller));
    if (!hr_why_no_activities(run) ||
        hr_functions_of(run)->category_s[HR_CATEGORY_IO] < 0.005 * run->elapsed_s)
        return callers;
    const struct hr_catalogue *catalogue = hr_catalogue_of(run);
    HR_SCAN(sample, run, samples) {
        if (sample->state != HR_USEFUL ||
            hr_routine_at(catalogue, sample->module, sample->offset)->category != HR_CATEGORY_IO)
            continue;
        io_s[hr_run_thread(run, sample->rank, sample->thread) - run->threads] += sample->cpu_s;
        struct hr_group_key key = {sample->caller_module, sample->caller_offset, 0};
        if (key.module)
            ((struct caller *)hr_group_row(callers, key))->cpu_s += sample->cpu_s;
    }
    return callers;
}

static void find_file_io(struct hr_finder *finder) {
    const struct hr_run_model *run = finder->run;
    g_autofree double *io_s = g_new0(double, run->thread_count);
    g_autofree double *saved_s = g_new0(double, run->rank_count);
    g_autoptr(hr_groups) callers = add_io_samples(run, io_s);
    size_t worst = 0;
    for (size_t i = 0; i < run->thread_count; i++) {
        const struct hr_run_thread *thread = &run->threads[i];
        size_t rank = (size_t)(thread->rank - run->ranks);
        io_s[i] = thread->counted ? io_s[i] + (uses_files(thread) ? blocked_s(run, thread) : 0) : 0;
        worst = io_s[i] > io_s[worst] ? i : worst;
        /* A rank's other threads mostly wait for the one that does its I/O. */
        saved_s[rank] = fmax(saved_s[rank], io_s[i] * (double)run->loads[rank].threads);
    }
    double speedup = hr_speedup_without(&run->metrics, run->loads, run->rank_count, saved_s);
    struct hr_finding *finding =
        hr_add_loss_finding(finder, "file_io", "threads", isnan(speedup) ? INFINITY : speedup,
                            "The program waits for file I/O");
    if (!finding)
        return;
    hr_saves_on_ranks(finding, run, HR_SAVES_WORK, saved_s);
    struct hr_thread row = hr_row_of(&run->threads[worst]);
    double share = fmin(io_s[worst] / run->elapsed_s, 1);
    hr_explain_share(finder, finding, share, "blocked or in I/O calls", hr_whole_run(run));
    hr_add_sentence(finding->evidence,
                    "Thread %d of rank %d is blocked or in I/O calls for about %s of the "
                    "run. It writes %s and reads %s.",
                    row.thread, row.rank, HR_PERCENT(share),
                    HR_SIZE(fmax((double)row.written_bytes, 0)),
                    HR_SIZE(fmax((double)row.read_bytes, 0)));
    const struct caller *caller = hr_groups_largest(callers, offsetof(struct caller, cpu_s));
    if (caller) {
        g_autofree char *place =
            hr_locate_finding(finding, run, caller->key.module, caller->key.offset);
        hr_add_sentence(finding->evidence, "Most I/O calls come from %s.", place);
    }
    hr_add_sentence(finding->advice,
                    "Write less often, in larger blocks and without fsync, or to node-local "
                    "scratch.");
}

/* The profile does not tell why a thread slept, so no speedup is predicted. */
static void find_sleep(struct hr_finder *finder) {
    const struct hr_run_model *run = finder->run;
    double asleep_s = 0;
    for (size_t i = 0; i < run->thread_count; i++)
        asleep_s += uses_files(&run->threads[i]) ? 0 : blocked_s(run, &run->threads[i]);
    double share = asleep_s / (run->elapsed_s * (double)run->counted_threads);
    if (share < NOTICEABLE_SLEEP || run->threads_unmeasured)
        return;
    const char *refusal = hr_run_note(run, "blocked");
    struct hr_finding *finding =
        hr_add_finding(finder, "off_cpu", "threads", refusal ? HR_TIER_HEALTHY : HR_TIER_CHECK,
                       "Threads are blocked in the program's code");
    finding->weight = 1 + share;
    hr_explain_share(finder, finding, share, "off the CPU", hr_whole_of_threads(run));
    hr_add_sentence(finding->evidence,
                    "For about %s of their time they are off the CPU, with little file I/O.",
                    HR_PERCENT(share));
    if (refusal)
        hr_add_sentence(finding->evidence, "%s", refusal);
    hr_add_sentence(
        finding->advice,
        "Look for sleeps, and for waits on other threads, a GPU, a pipe or a child process.");
}

void hr_guess_at_blocking(struct hr_finder *finder) {
    if (!hr_why_no_looks(finder->run))
        return;
    find_file_io(finder);
    find_sleep(finder);
}
