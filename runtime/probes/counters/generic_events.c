#include "runtime/probes/counters/generic_events.h"

#include <linux/perf_event.h>
#include <string.h>

#define HARDWARE(event) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event, "perf::PERF_COUNT_HW_" #event
#define SOFTWARE(event) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event, "perf::PERF_COUNT_SW_" #event

/* A preset is here only if it means the same as the kernel's event on every CPU. */
static const struct generic_event {
    uint32_t type, config;
    const char *full_name, *other_names[3];
} generic_events[] = {
    {HARDWARE(CPU_CYCLES), {"perf::CYCLES", "perf::CPU-CYCLES", "PAPI_TOT_CYC"}},
    {HARDWARE(INSTRUCTIONS), {"perf::INSTRUCTIONS", "PAPI_TOT_INS"}},
    {HARDWARE(CACHE_REFERENCES), {"perf::CACHE-REFERENCES"}},
    {HARDWARE(CACHE_MISSES), {"perf::CACHE-MISSES"}},
    {HARDWARE(BRANCH_INSTRUCTIONS), {"perf::BRANCHES", "perf::BRANCH-INSTRUCTIONS"}},
    {HARDWARE(BRANCH_MISSES), {"perf::BRANCH-MISSES"}},
    {HARDWARE(REF_CPU_CYCLES), {"perf::REF-CYCLES"}},
    {SOFTWARE(CPU_CLOCK), {"perf::CPU-CLOCK"}},
    {SOFTWARE(TASK_CLOCK), {"perf::TASK-CLOCK"}},
    {SOFTWARE(PAGE_FAULTS), {"perf::PAGE-FAULTS", "perf::FAULTS"}},
    {SOFTWARE(PAGE_FAULTS_MIN), {"perf::MINOR-FAULTS"}},
    {SOFTWARE(PAGE_FAULTS_MAJ), {"perf::MAJOR-FAULTS"}},
    {SOFTWARE(CONTEXT_SWITCHES), {"perf::CONTEXT-SWITCHES", "perf::CS"}},
    {SOFTWARE(CPU_MIGRATIONS), {"perf::CPU-MIGRATIONS", "perf::MIGRATIONS"}},
};

static bool is_called(const struct generic_event *event, const char *name) {
    for (size_t i = 0; i < HR_LENGTH(event->other_names) && event->other_names[i]; i++)
        if (strcmp(event->other_names[i], name) == 0)
            return true;
    return strcmp(event->full_name, name) == 0;
}

bool hr_generic_formula(const char *name, struct hr_formula *formula) {
    for (size_t i = 0; i < HR_LENGTH(generic_events); i++) {
        if (!is_called(&generic_events[i], name))
            continue;
        /* Like PAPI, we count the program's own instructions and not the kernel's. */
        struct hr_perf_event event = {.type = generic_events[i].type,
                                      .config = generic_events[i].config,
                                      .exclude_kernel = true};
        *formula =
            (struct hr_formula){.term_count = 1, .events = {event}, .weights = {1}, .divisor = 1};
        return true;
    }
    return false;
}
