#include "runtime/threads/own_time.h"

static int64_t service_ns;
static int service_threads;

static void book(int64_t nanoseconds) {
    struct hr_slot *slot = hr_own_slot();
    if (slot && hr_clock_runs())
        HR_BUMP(slot->own_time.slow_paths_ns, nanoseconds);
}

int64_t hr_begin_brief_work(void) {
    hr_does_own_work = true;
    return hr_nanoseconds(CLOCK_MONOTONIC);
}

void hr_end_brief_work(int64_t begun) {
    book(hr_min(hr_nanoseconds(CLOCK_MONOTONIC) - begun, HR_LONGEST_BRIEF_WORK_NS));
    hr_does_own_work = false;
}

int64_t hr_measured_cpu_ns(void) {
    return hr_clock_runs() ? hr_nanoseconds(CLOCK_THREAD_CPUTIME_ID) : -1;
}

int64_t hr_begin_long_work(void) {
    hr_does_own_work = true;
    return hr_measured_cpu_ns();
}

void hr_end_long_work(int64_t begun) {
    if (begun >= 0)
        book(hr_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - begun);
    hr_does_own_work = false;
}

void hr_add_service_time(int64_t cpu_ns) { HR_BUMP(service_ns, cpu_ns); }
int64_t hr_service_time_ns(void) { return HR_LOAD(service_ns); }

void hr_set_service_threads(int count) { HR_STORE(service_threads, count); }
int hr_service_threads(void) { return HR_LOAD(service_threads); }
