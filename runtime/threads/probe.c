#include "runtime/threads/probe.h"

sem_t hr_tick_requests;

static struct hr_probe *first;
static size_t bytes;

struct hr_probe *hr_first_probe(void) {
    return HR_ACQUIRE(first);
}
size_t hr_probe_bytes(void) { return bytes; }

void hr_add_probe(struct hr_probe *probe) {
    if (HR_LOAD(probe->is_added) || __atomic_exchange_n(&probe->is_added, true, __ATOMIC_RELAXED))
        return;
    if (probe->thread_bytes) {
        probe->offset = bytes;
        bytes += (probe->thread_bytes + HR_CACHE_LINE - 1) / HR_CACHE_LINE * HR_CACHE_LINE;
    }
    struct hr_probe **link = &first, *there = NULL;
    while (!__atomic_compare_exchange_n(link, &there, probe, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE)) {
        link = &there->next;
        there = NULL;
    }
}
