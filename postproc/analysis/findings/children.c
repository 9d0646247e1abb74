/* Work in child processes. */
#include "postproc/analysis/run/children.h"
#include "postproc/analysis/findings/stay_words.h"
#include "postproc/analysis/findings/unseen.h"
#include "postproc/analysis/run/useful_time.h"

#include <math.h>

/* The other end of a pipe or socket is taken to be a child, since those are busy. */
static bool waits_for_child(const struct hr_run_model *run, const struct hr_stay *stay) {
    enum hr_call_family family = hr_family_of(stay);
    return hr_is_blocked(stay) && hr_is_programs_own(run, stay) &&
           (family == HR_CALL_CHILD || family == HR_CALL_POLL ||
            (stay->file &&
             (stay->file->kind == HR_FILE_PIPE || stay->file->kind == HR_FILE_SOCKET)));
}

/* A thread may also wait for them in a sleep or at a lock, for as long as they work. */
static struct hr_unseen_work sum_waits(const struct hr_run_model *run, struct hr_children children,
                                       struct hr_groups *sums) {
    struct hr_unseen_work work = {.what = "child processes", .does_most = children.share > 0.5};
    g_autofree double *thread_s = g_new0(double, run->thread_count);
    HR_EACH_STAY(stay, run) {
        if (!waits_for_child(run, stay))
            continue;
        hr_add_stay(run, sums, stay, stay->time_s);
        hr_add_to_threads(run, stay, stay->time_s, thread_s);
        work.asleep_s += stay->time_s;
    }
    for (size_t i = 0; i < run->thread_count; i++) {
        const struct hr_run_thread *thread = &run->threads[i];
        double held_s = hr_useful_time_of(run, thread).blocked_s + thread->state_s[HR_LOCK];
        if (thread->counted)
            work.wait_s = fmax(work.wait_s,
                               fmax(thread_s[i], fmin(held_s, thread->rank->row->children_cpu_s)));
    }
    work.asleep_s = fmax(work.asleep_s, children.cpu_s);
    return work;
}

static void describe(const struct hr_run_model *run, struct hr_finding *finding) {
    struct hr_children children = hr_children_of(run);
    hr_add_sentence(finding->evidence, "They used %s%s of CPU time, %s of all that the job used.",
                    children.too_low_because ? "at least " : "", HR_SECONDS(children.cpu_s),
                    HR_PERCENT(children.share));
    if (children.too_low_because)
        hr_add_sentence(finding->evidence,
                        "The program ignores SIGCHLD, so the kernel forgets the rest.");
    if (run->rank_count > 1 && children.busiest)
        hr_add_sentence(finding->evidence, "Those of rank %d used most, %s.",
                        children.busiest->row->rank, HR_SECONDS(children.most_cpu_s));
}

void hr_find_children(struct hr_finder *finder) {
    struct hr_children children = hr_children_of(finder->run);
    if (!children.matter)
        return;
    g_autoptr(hr_groups) sums = hr_new_stay_sums();
    struct hr_unseen_work work = sum_waits(finder->run, children, sums);
    hr_allow_for_unseen_work(finder, &work);
    struct hr_finding *finding = hr_add_finding(
        finder, "child_processes", "unseen", work.does_most ? HR_TIER_ALARM : HR_TIER_HEALTHY,
        work.does_most ? "Child processes do most of the work, and are not profiled"
                       : "Child processes do some of the work, and are not profiled");
    describe(finder->measured, finding);
    const struct hr_stay_sum *chief = hr_largest_stay_sum(sums);
    if (chief && chief->time_s >= 0.1 * finder->run->elapsed_s) {
        g_autofree char *place = hr_stay_sum_text(finder->run, chief);
        finding->place = hr_source_place_at(finder->run, &chief->place);
        hr_add_sentence(finding->evidence, "The program waits for them in %s.", place);
    }
    hr_add_sentence(finding->advice,
                    "To see inside that work, run it once in the main process, or give the "
                    "child's command a `headroom run` of its own.");
}
