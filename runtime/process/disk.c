#include "runtime/process/disk.h"

#include "runtime/base/clock.h"
#include "runtime/base/messages.h"
#include "runtime/base/options.h"
#include "runtime/base/own_descriptors.h"
#include "runtime/base/this_process.h"
#include "runtime/process/service.h"
#include "runtime/threads/probe.h"

#include <time.h>

static void (*posted)(void); /* NULL again once it is done. */
static int64_t waited_ns;
static HR_THREAD_LOCAL bool is_serving;

bool hr_disk_is_limited(void) { return hr_options()->disk_wait_s > 0; }

double hr_disk_patience_s(void) {
    const double longest_run_s = 6000;
    double age_s = hr_process_age_s();
    return hr_options()->disk_wait_s + 0.01 * (age_s < longest_run_s ? age_s : longest_run_s) -
           1e-9 * (double)HR_LOAD(waited_ns);
}

static void book_wait(int64_t nanoseconds) {
    __atomic_add_fetch(&waited_ns, nanoseconds, __ATOMIC_RELAXED);
}

/* False once the time has run out. */
static bool wait_a_little(void) {
    /* A longer step means that the job was suspended, which is not the disk's fault. */
    enum { STEP_NS = 100000, LONGEST_STEP_NS = 200000000 };
    static bool has_said_so;
    if (hr_disk_patience_s() <= 0) {
        if (hr_output_rank() == 0 && !__atomic_exchange_n(&has_said_so, true, __ATOMIC_RELAXED))
            hr_say("the disk of %s is too slow, so the job goes on and may leave no profile",
                   hr_options()->output);
        return false;
    }
    int64_t start_ns = hr_nanoseconds(CLOCK_MONOTONIC);
    nanosleep(&(struct timespec){0, STEP_NS}, NULL);
    book_wait(hr_min(hr_nanoseconds(CLOCK_MONOTONIC) - start_ns, LONGEST_STEP_NS));
    return true;
}

bool hr_use_disk(void (*work)(void)) {
    if (is_serving || !hr_service_runs() || !hr_disk_is_limited()) {
        work();
        return true;
    }
    while (!__atomic_compare_exchange_n(&posted, &(void (*)(void)){NULL}, work, false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
        if (!wait_a_little())
            return false;
    hr_ask_for_tick();
    while (HR_ACQUIRE(posted) == work)
        if (!wait_a_little())
            return false;
    return true;
}

bool hr_disk_save(const struct hr_ending *ending) {
    int patience_ms = (int)(1000 * (hr_disk_patience_s() < 3600 ? hr_disk_patience_s() : 3600));
    /* A disk that has used up the time once is not waited for again unless it has answered. */
    if (patience_ms <= 0 || (patience_ms < 1000 && HR_ACQUIRE(posted)))
        return false;
    int64_t start_ns = hr_nanoseconds(CLOCK_MONOTONIC);
    bool saved = hr_service_save(ending, patience_ms);
    book_wait(hr_nanoseconds(CLOCK_MONOTONIC) - start_ns);
    return saved;
}

static void do_posted_work(void *unused) {
    (void)unused;
    is_serving = true;
    HR_LOAD(posted)();
    is_serving = false;
    HR_PUBLISH(posted, NULL);
}

void hr_disk_serve(void) {
    if (HR_ACQUIRE(posted))
        hr_with_program_descriptors(do_posted_work, NULL);
}
