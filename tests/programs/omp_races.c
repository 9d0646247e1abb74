/* Short regions of every shape, for several primary threads at once. See omp_races_host.c. */
#include "nap.h"

#include <omp.h>
#include <sched.h>

#define REGION static __attribute__((noinline)) void

static void count(int *counter) { __atomic_add_fetch(counter, 1, __ATOMIC_RELAXED); }

REGION changing(int size) {
    int members = 0;
#pragma omp parallel num_threads(size)
    {
        count(&members);
        if (size % 2) {
#pragma omp barrier
        }
    }
    expect(members == size, "a team's size");
}

/* More barriers than a team's log holds. */
REGION barriers(void) {
    int turns = 0;
#pragma omp parallel num_threads(3)
    for (int i = 0; i < 150; i++) {
        if (i % 3 == omp_get_thread_num())
            turns++;
#pragma omp barrier
    }
    expect(turns == 150, "turns between barriers");
}

REGION inner(int *members) {
#pragma omp parallel
    {
#pragma omp barrier
        count(members);
    }
}

REGION outer(void) {
    int members = 0;
#pragma omp parallel
    {
        inner(&members);
#pragma omp barrier
        inner(&members);
    }
    expect(members == 8, "nested teams");
}

/* Tasks are taken up in a barrier and at the region's end. One starts a region of its own. */
REGION tasks(void) {
    int first = 0, second = 0, members = 0;
#pragma omp parallel num_threads(3)
    {
#pragma omp task
        count(&first);
#pragma omp barrier
        for (int i = 0; i < 4; i++) {
#pragma omp task
            {
                sched_yield();
                count(&second);
            }
        }
        if (omp_get_thread_num() == 1) {
#pragma omp task
            inner(&members);
        }
    }
    expect(first == 3 && second == 12 && members == 2, "tasks run once");
}

void one_round(void) {
    tasks();
    for (int i = 0; i < 30; i++)
        changing(1 + i % 5);
    barriers();
    outer();
}

/* Nothing orders the two increments, though the threads share the barriers on either side. */
void planted_race(void) {
    static _Thread_local int last;
    int *shared = &last;
#pragma omp parallel
    {
#pragma omp barrier
        nap(omp_get_thread_num() * 20L);
        ++*shared;
#pragma omp barrier
    }
}
