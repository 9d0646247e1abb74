#include "runtime/probes/memory/repeats.h"

#include <sys/resource.h>
#include <unistd.h>

bool hr_fault_repeats(struct hr_fault_history *history) {
    struct rusage usage;
    if (getrusage(RUSAGE_THREAD, &usage) != 0)
        return false;
    int64_t new_pages = (usage.ru_maxrss - history->peak_kibibytes) * 1024 / getpagesize();
    /* A later thread in the same slot counts from 0 again. */
    int64_t faults = usage.ru_minflt - (usage.ru_minflt >= history->faults ? history->faults : 0);
    *history = (struct hr_fault_history){usage.ru_maxrss, usage.ru_minflt};
    return 2 * new_pages < faults;
}
