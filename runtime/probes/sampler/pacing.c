#include "runtime/probes/sampler/pacing.h"

#include "runtime/base/clock.h"
#include "runtime/base/readable.h"
#include "runtime/base/ticked_clocks.h"

#include <math.h>

#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define RUNNING_ON_VALGRIND 0
#endif

void hr_pacing_begin_thread(struct hr_pacing *pacing) {
    pacing->cpu_ns.last = pacing->ticked_ns.last = 0;
}

void hr_pacing_reset(struct hr_pacing *pacing) {
    pacing->cpu_ns.total = pacing->ticked_ns.total = 0;
    HR_STORE(pacing->looks, 0);
    HR_STORE(pacing->fresh_times, 0);
}

void hr_count_ticks(struct hr_pacing *pacing, clockid_t cpu_clock, bool counts) {
    hr_update_process_count(&pacing->cpu_ns, hr_nanoseconds(cpu_clock), counts);
    hr_update_process_count(&pacing->ticked_ns,
                            hr_nanoseconds(hr_ticked_clock(cpu_clock, HR_USER_AND_SYSTEM)), counts);
}

bool hr_ticks_miss_cpu_time(const struct hr_pacing *pacing, int64_t tick_ns) {
    static const double TELLING_SHARE = 0.25, DEVIATIONS = 5;
    /* A thread that hardly ran has a small deviation, but chance may give it a few whole ticks. */
    enum { STRAY_TICKS = 5 };
    double cpu_ns = (double)pacing->cpu_ns.total;
    double by_chance_ns =
        DEVIATIONS * sqrt(cpu_ns * (double)tick_ns) + STRAY_TICKS * (double)tick_ns;
    return cpu_ns > 0 && fabs((double)pacing->ticked_ns.total - cpu_ns) >
                             fmax(TELLING_SHARE * cpu_ns, by_chance_ns);
}

/* Whether two words are a timespec or a timeval of the last millisecond. */
static bool is_fresh(uintptr_t seconds, uintptr_t fraction, int64_t now_ns) {
    enum { SECOND = 1000000000, FRESH_NS = 1000000 };
    uintptr_t into_second = (uintptr_t)now_ns % SECOND;
    return seconds == (uintptr_t)now_ns / SECOND &&
           (into_second - fraction < FRESH_NS || into_second / 1000 - fraction < FRESH_NS / 1000);
}

void hr_look_for_pacing(struct hr_pacing *pacing, uintptr_t sp, uintptr_t stack_low,
                        uintptr_t stack_high) {
    enum { SAMPLES_PER_LOOK = 5, REACH_BYTES = 512 };
    /* memcheck would object to reading what the program has not written. */
    if (pacing->samples++ % SAMPLES_PER_LOOK != 0 || RUNNING_ON_VALGRIND)
        return;
    int64_t monotonic_ns = hr_nanoseconds(CLOCK_MONOTONIC),
            real_ns = hr_nanoseconds(CLOCK_REALTIME);
    struct hr_readable known = {0};
    bool found = false;
    uintptr_t last = 0, word = 0;
    /* Within the thread's own stack, which no other thread can unmap meanwhile. */
    for (uintptr_t at = (sp - REACH_BYTES) & -sizeof at; !found && at < sp + REACH_BYTES;
         at += sizeof at) {
        if (at < stack_low || at >= stack_high || !hr_read_word(&known, at, &word))
            continue;
        found = is_fresh(last, word, monotonic_ns) || is_fresh(last, word, real_ns);
        last = word;
    }
    HR_BUMP(pacing->looks, 1);
    HR_BUMP(pacing->fresh_times, found);
}

bool hr_watches_the_clock(const struct hr_pacing *pacing) {
    enum { FEWEST_LOOKS = 8 };
    /* On a busy node, many samples are taken only when the thread has its core back. */
    int64_t looks = HR_LOAD(pacing->looks);
    return looks >= FEWEST_LOOKS && 3 * HR_LOAD(pacing->fresh_times) > looks;
}
