#include "runtime/probes/unseen/threads.h"

#include "runtime/base/ticked_clocks.h"
#include "runtime/threads/own_time.h"

#include <math.h>
#include <sys/stat.h>

/* More than a thread needs in user mode once it has given its slot back. */
enum { LAST_STEPS_NS = 50000 };

/* All guarded by hr_slots_lock. */
static int64_t ended_ns, ended_threads;
static int64_t last_gap_ns, unseen_ns;
static bool are_listed; /* The kernel has listed a thread that we do not know. */

/* Time in the kernel is left out. Threads that only do I/O for others, as for aio and io_uring, are
 * no workers. */
static int64_t user_ns(clockid_t clock) {
    int64_t system_ns = hr_nanoseconds(hr_ticked_clock(clock, HR_USER_AND_SYSTEM)) -
                        hr_nanoseconds(hr_ticked_clock(clock, HR_USER_ONLY));
    return hr_nanoseconds(clock) - system_ns;
}

static void end_thread(struct hr_slot *slot) {
    ended_ns += user_ns(slot->cpu_clock) + LAST_STEPS_NS;
    ended_threads++;
}

/* Threads run on while they are read. So the process is read before and after them, and each doubt
 * is settled against there being a gap. */
static void account_process(bool counts) {
    int64_t before_ns = user_ns(HR_THIS_PROCESS_CLOCK), seen_ns = ended_ns + hr_service_time_ns();
    HR_EACH_SLOT(slot)
        if (slot->state == HR_OCCUPIED)
            seen_ns += user_ns(slot->cpu_clock);
    unseen_ns += counts ? before_ns - seen_ns - last_gap_ns : 0;
    last_gap_ns = user_ns(HR_THIS_PROCESS_CLOCK) - seen_ns;
}

static bool lists_unknown_thread(void) {
    struct stat threads; /* The folder has two links, and one for each thread. */
    nlink_t known = 2 + (nlink_t)hr_service_threads();
    HR_EACH_SLOT(slot) /* The first thread stays in the list when it has ended. */
        known += slot->state != HR_FREE || slot->position == 0;
    return stat("/proc/self/task", &threads) == 0 && threads.st_nlink > known;
}

/* A thread that we knew is listed for a moment after its end, so an unknown one has to stay. */
static int64_t tick(void) {
    enum { LASTING_NS = 150000000, SHORTEST_PAUSE_NS = 90000000 };
    static int64_t listed_ns, first_found_ns, ended_by_then;
    int64_t now_ns = hr_nanoseconds(CLOCK_MONOTONIC);
    if (HR_LOAD(are_listed) || !hr_clock_runs() || now_ns - listed_ns < SHORTEST_PAUSE_NS)
        return INT64_MAX;
    listed_ns = now_ns;
    hr_lock(&hr_slots_lock);
    if (!lists_unknown_thread()) {
        first_found_ns = 0;
    } else if (!first_found_ns || ended_by_then != ended_threads) {
        first_found_ns = now_ns;
        ended_by_then = ended_threads;
    } else if (now_ns - first_found_ns > LASTING_NS) {
        HR_STORE(are_listed, true);
    }
    hr_unlock(&hr_slots_lock);
    return INT64_MAX;
}

static void reset(int64_t now) {
    (void)now;
    unseen_ns = 0;
    HR_STORE(are_listed, false);
}

static void collect_rank(const struct hr_snapshot *snapshot) {
    static const double LEAST_S = 0.05, PART_OF_WINDOW = 0.1, PART_OF_SEEN = 0.05;
    double seen_s = 0, wanted_s = 0, window_s = snapshot->rank->window_s;
    HR_EACH(thread, snapshot->profile, threads) {
        seen_s += thread->cpu_s;
        wanted_s += thread->cpu_s + fmax(thread->runnable_s, 0);
    }
    double unseen_s = 1e-9 * (double)unseen_ns;
    bool do_work = unseen_s > fmax(LEAST_S, PART_OF_SEEN * seen_s) &&
                   unseen_s > fmin(PART_OF_WINDOW * window_s, seen_s);
    /* MPI-IO has the C library start such threads, and waits for them in calls that we see. */
    bool may_wait_for_them = wanted_s < PART_OF_WINDOW * window_s && !HR_LOAD(hr_main->mpi);
    if (do_work)
        hr_profile_note(snapshot->profile, HR_NOTE_HIDES_WAITS, "unseen_threads",
                        "Threads that Headroom did not see start used a telling part of the CPU "
                        "time, which is in no function here. They come from clone, SIGEV_THREAD, "
                        "or a library loaded with dlmopen or RTLD_DEEPBIND.");
    else if (are_listed && may_wait_for_them)
        hr_profile_note(snapshot->profile, HR_NOTE_HIDES_WAITS, "unseen_threads",
                        "The threads that Headroom saw hardly ran, and may have waited for others "
                        "that it did not see start. Those come from clone, SIGEV_THREAD, aio, or "
                        "a library loaded with dlmopen or RTLD_DEEPBIND.");
    else if (are_listed)
        hr_profile_note(snapshot->profile, HR_NOTE_EXPLAINS, "unseen_threads",
                        "The process had threads that Headroom did not see start. They computed "
                        "little, and are left out.");
}

struct hr_probe hr_unseen_threads_probe = {
    .end_thread = end_thread,
    .account_process = account_process,
    .reset = reset,
    .tick = tick,
    .collect_rank = collect_rank,
};
