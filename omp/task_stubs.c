#include "omp/task_stubs.h"

#include "omp/teams.h"

enum { STUBS = 1 << HR_TASK_STUB_BITS, LONGEST_SEARCH = 64 };

extern const char hr_task_stubs[] __attribute__((visibility("hidden")));
static uintptr_t bodies[STUBS];

bool hr_stub_task_body(uintptr_t *body) {
    size_t start = hr_spread(*body, HR_TASK_STUB_BITS);
    for (size_t step = 0; step < LONGEST_SEARCH; step++) {
        size_t stub = (start + step) % STUBS;
        uintptr_t there = HR_LOAD(bodies[stub]);
        if (!there && __atomic_compare_exchange_n(&bodies[stub], &there, *body, false,
                                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            there = *body;
        if (there == *body) {
            *body = (uintptr_t)hr_task_stubs + stub * HR_STUB_BYTES;
            return true;
        }
    }
    hr_note(HR_NOTE_HIDES_WAITS, "openmp",
            "The program has thousands of task constructs, too many to measure.");
    return false;
}

void hr_run_task(void *data, void *original, int stub) {
    struct hr_record *self = hr_this_thread();
    enum hr_state resumed = hr_task_begin(self);
    ((void (*)(void *, void *))HR_LOAD(bodies[stub]))(data, original);
    hr_task_end(self, resumed);
}
