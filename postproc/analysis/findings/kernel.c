/* Useful time that is blocked or in system calls, but is no file I/O. What a remedy would leave of
 * it is unknown, so no speedup is predicted. */
#include "postproc/analysis/findings/stay_words.h"
#include "postproc/analysis/system/file_times.h"

static const double NOTICEABLE_SHARE = 0.1;

static bool is_file_io(const struct hr_stay *stay) {
    struct hr_io_causes causes = hr_causes_of(stay);
    for (int cause = 0; cause < HR_IO_CAUSE_COUNT; cause++)
        if (causes.time_s[cause] > 0)
            return true;
    return false;
}

/* Fills `sums`, and returns their share of all threads' time. Calls for memory go with the page
 * faults that follow them. */
static double sum_stays(const struct hr_run_model *run, bool blocked, struct hr_groups *sums) {
    double sum_s = 0;
    HR_EACH_STAY(stay, run) {
        if (hr_is_blocked(stay) != blocked || hr_family_of(stay) == HR_CALL_MEMORY ||
            is_file_io(stay) || !hr_is_programs_own(run, stay))
            continue;
        hr_add_stay(run, sums, stay, stay->time_s);
        sum_s += stay->time_s;
    }
    return hr_share_of_threads(run, sum_s);
}

static const char *advice_on_blocking(const struct hr_stay *stay) {
    if (hr_family_of(stay) == HR_CALL_CHILD)
        return "Start the child process earlier and do other work while it runs, or do its job in "
               "the program.";
    if (hr_family_of(stay) == HR_CALL_FUTEX)
        return "It waits for a timer, or for another process. Shorten that wait, or do other work "
               "meanwhile.";
    if (stay->file && stay->file->kind == HR_FILE_STORED)
        return "Another process may hold a lock on that file. Give each a file of its own.";
    if (hr_family_of(stay) == HR_CALL_WRITE)
        return "The reader is slower than the program. Write less, or to a file.";
    return "The program at the other end of that pipe or connection sets the pace. Speed that up, "
           "or do other work while waiting for it.";
}

static void find_blocking(struct hr_finder *finder) {
    g_autoptr(hr_groups) sums = hr_new_stay_sums();
    double share = sum_stays(finder->run, true, sums);
    if (!(share >= NOTICEABLE_SHARE) || finder->run->threads_unmeasured)
        return;
    const struct hr_stay *chief = &hr_largest_stay_sum(sums)->longest;
    /* A sleep may be meant, but a run that waits for something else is not healthy. */
    bool sleeps = hr_family_of(chief) == HR_CALL_SLEEP;
    struct hr_finding *finding =
        hr_add_finding(finder, "off_cpu", "system", sleeps ? HR_TIER_CHECK : HR_TIER_HEALTHY,
                       sleeps ? "Threads sleep in the program's code"
                              : "Threads wait for something outside the program");
    finding->weight = 1 + share;
    hr_explain_share(finder, finding, share, "blocked", hr_whole_of_threads(finder->run));
    hr_add_sentence(finding->evidence, "They are blocked for about %s of their time.",
                    HR_PERCENT(share));
    hr_describe_stays(finder->run, sums, finding);
    hr_add_sentence(finding->advice, "%s",
                    sleeps ? "Shorten the sleeps, or wait for the event itself."
                           : advice_on_blocking(chief));
}

/* Headroom's own thread stands still with the others when a job is stopped. */
static void find_unexplained(struct hr_finder *finder) {
    static const double TOO_MUCH = 0.25;
    const struct hr_run_model *run = finder->run;
    double unseen_s = 0;
    for (size_t i = 0; i < run->thread_count; i++)
        unseen_s += run->threads[i].counted ? hr_stays_of(run)->unseen_s[i] : 0;
    double share = hr_share_of_threads(run, unseen_s);
    if (!(share >= TOO_MUCH) || run->threads_unmeasured || hr_why_no_looks(run))
        return;
    struct hr_finding *finding = hr_add_finding(finder, "off_cpu", "system", HR_TIER_HEALTHY,
                                                "Threads stood still, for no cause that was seen");
    finding->weight = 1 + share;
    hr_explain_share(finder, finding, share, "unexplained", hr_whole_of_threads(run));
    hr_add_sentence(finding->evidence,
                    "For about %s of their time they neither ran nor were found waiting.",
                    HR_PERCENT(share));
    hr_add_sentence(
        finding->advice,
        "Run it again if the job was stopped (Ctrl-Z, a debugger, scontrol suspend). Otherwise its "
        "threads end too soon to be seen waiting, or its virtual machine lacks cores.");
}

static const char *advice_on_calls(const struct hr_stay *stay) {
    if (hr_family_of(stay) == HR_CALL_FUTEX)
        return "Threads wake each other too often. Hand over work in larger pieces, and take "
               "locks less often.";
    if (hr_family_of(stay) == HR_CALL_POLL || hr_family_of(stay) == HR_CALL_SLEEP ||
        g_strcmp0(hr_call_name(stay), "sched_yield") == 0)
        return "That is a thread spinning while it waits, which only looks like work. Find what it "
               "waits for, and use a call that sleeps until then, such as pthread_cond_wait or "
               "poll with a timeout.";
    return "Move the call out of the loop, or keep its result.";
}

static void find_system_calls(struct hr_finder *finder) {
    g_autoptr(hr_groups) sums = hr_new_stay_sums();
    double share = sum_stays(finder->run, false, sums);
    if (!(share >= NOTICEABLE_SHARE))
        return;
    struct hr_finding *finding = hr_add_finding(finder, "system_calls", "system", HR_TIER_MEASURED,
                                                "System calls take time");
    finding->weight = 1 + share;
    hr_explain_share(finder, finding, share, "in such calls", hr_whole_of_threads(finder->run));
    hr_add_sentence(finding->evidence,
                    "Those that are not for files or memory take about %s of the threads' time.",
                    HR_PERCENT(share));
    hr_describe_stays(finder->run, sums, finding);
    hr_add_sentence(finding->advice, "%s", advice_on_calls(&hr_largest_stay_sum(sums)->longest));
}

void hr_find_in_kernel(struct hr_finder *finder) {
    find_blocking(finder);
    find_unexplained(finder);
    find_system_calls(finder);
}
