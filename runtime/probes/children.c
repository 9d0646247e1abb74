/* The kernel adds a child's time to its parent's account when the parent waits for it. So the whole
 * is that account, and for each descendant that is still there, its own time and its account. */
#include "runtime/probes/children.h"

#include "runtime/base/helper.h"
#include "runtime/base/messages.h"
#include "runtime/probes/descendants.h"
#include "runtime/probes/grandchildren.h"
#include "runtime/probes/process_count.h"

#include <errno.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static struct hr_process_count cpu_ns;
static bool has_forked, had_orphans;

/* Asks without taking a child's status, and does not see our helpers. */
static bool has_children(void) {
    siginfo_t information;
    return syscall(SYS_waitid, P_ALL, 0, &information, WEXITED | WNOHANG | WNOWAIT, NULL) == 0;
}

/* Negative while one of our helpers runs, whose time may be in the account or not. */
static int64_t waited_for_ns(void) {
    struct rusage account = {0};
    int64_t helpers_ns = hr_helpers_cpu_ns();
    getrusage(RUSAGE_CHILDREN, &account);
    if (helpers_ns < 0 || helpers_ns != hr_helpers_cpu_ns())
        return -1;
    return hr_max(0, hr_rusage_cpu_ns(&account) - helpers_ns);
}

/* The kernel keeps no account of children whose end the parent has chosen not to hear of. */
static bool discards_children(void) {
    struct {
        void (*handler)(int);
        unsigned long flags, rest[2];
    } action = {0};
    syscall(SYS_rt_sigaction, SIGCHLD, NULL, &action, sizeof(uint64_t));
    return action.handler == SIG_IGN || action.flags & SA_NOCLDWAIT;
}

static void account_process(bool counts) {
    int saved = errno;
    bool any_left = has_children() || hr_has_grandchildren();
    /* In this order, a child that is waited for in between is missed once, not counted twice. */
    int64_t now_ns = waited_for_ns();
    if (now_ns >= 0 && any_left)
        now_ns += hr_descendants_cpu_ns(&had_orphans);
    /* An orphan's time leaves the sum when it ends. */
    if (now_ns >= 0 && had_orphans)
        cpu_ns.last = hr_min(cpu_ns.last, now_ns);
    if (now_ns >= 0 && (any_left || HR_LOAD(has_forked)) && discards_children()) {
        cpu_ns.last = hr_min(cpu_ns.last, now_ns);
        hr_note(HR_NOTE_EXPLAINS, "children",
                "The program ignores SIGCHLD, so the kernel forgets the CPU time of its child "
                "processes when they end. They used at least the time that is given.");
    }
    hr_update_process_count(&cpu_ns, now_ns, counts);
    errno = saved;
}

/* Children that the kernel will forget must be read while they live. Returns the next pause. */
static int64_t glance(void) {
    enum { SHORTEST_PAUSE_NS = 20000000, PAUSE_OVER_COST = 1000 };
    static int64_t next_ns, spent_ns, first_ns;
    int64_t now_ns = hr_nanoseconds(CLOCK_MONOTONIC);
    if (now_ns < next_ns)
        return next_ns - now_ns;
    if (!discards_children() && !hr_has_grandchildren())
        return HR_WITH_NEXT_TICK;
    int64_t start_ns = hr_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    hr_lock(&hr_slots_lock);
    account_process(hr_clock_runs());
    hr_unlock(&hr_slots_lock);
    /* A budget, with an allowance that lets a short run be read often. */
    const int64_t allowance_ns = 10000000;
    first_ns = first_ns ? first_ns : now_ns;
    spent_ns += hr_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    next_ns =
        hr_max(now_ns + SHORTEST_PAUSE_NS, first_ns + PAUSE_OVER_COST * (spent_ns - allowance_ns));
    return next_ns - now_ns;
}

static void after_fork_in_parent(void) { HR_STORE(has_forked, true); }

/* The account outlives exec, so it may hold the children of the shell that started the program. */
static void start(void) {
    account_process(false);
    pthread_atfork(NULL, after_fork_in_parent, NULL);
    hr_watch_for_grandchildren();
}

static void reset(int64_t now) {
    (void)now;
    cpu_ns.total = 0;
    HR_STORE(has_forked, false);
}

static void collect_rank(const struct hr_snapshot *snapshot) {
    snapshot->rank->children_cpu_s = 1e-9 * (double)cpu_ns.total;
}

struct hr_probe hr_children_probe = {
    .start = start,
    .account_process = account_process,
    .reset = reset,
    .glance = glance,
    .collect_rank = collect_rank,
};
