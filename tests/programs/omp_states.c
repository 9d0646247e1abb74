/* OpenMP constructs whose thread states follow from their naps. Run with two threads. */
#include "nap.h"

#include <omp.h>

enum { UNIT = 100 };

/* The worker waits one unit at the region's end, and is then idle for two. */
static void last_barrier(void) {
    for (int i = 0; i < 2; i++) {
#pragma omp parallel
        nap(omp_get_thread_num() == 0 ? UNIT : UNIT / 2);
        nap(UNIT);
    }
}

/* More regions and barriers than a team's logs hold. */
static void many_barriers(void) {
    for (int i = 0; i < 100; i++) {
#pragma omp parallel
        for (int j = 0; j < 100; j++) {
            if (j == 50 && omp_get_thread_num() == 1)
                nap(UNIT / 25);
#pragma omp barrier
        }
    }
}

static void nested(void) {
    omp_set_max_active_levels(2);
    for (int i = 0; i < 2; i++) {
#pragma omp parallel
#pragma omp parallel num_threads(2)
        nap(omp_get_thread_num() == 0 ? UNIT : UNIT / 2);
    }
}

static void changing_teams(void) {
    static const int sizes[] = {1, 4, 2, 3};
    for (int i = 0; i < 4; i++) {
#pragma omp parallel num_threads(sizes[i])
        nap(UNIT);
    }
}

static void recurse(int depth) {
#pragma omp parallel
    if (depth)
        recurse(depth - 1);
    else
        nap(UNIT);
}

static void deep(void) { recurse(50); }

static void host_teams(void) {
#pragma omp teams num_teams(2) thread_limit(1)
#pragma omp parallel num_threads(1)
    nap(UNIT);
}

static void dynamic_loop(void) {
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < 3; i++)
        nap(UNIT);
}

static void inner_loop(void) {
#pragma omp parallel
    {
#pragma omp for schedule(guided)
        for (unsigned long long i = 0; i < 1; i++)
            nap(UNIT);
        nap(UNIT);
    }
}

static void ordered_loop(void) {
#pragma omp parallel for ordered schedule(static, 1)
    for (int i = 0; i < 4; i++) {
#pragma omp ordered
        nap(UNIT);
    }
}

static void sections(void) {
#pragma omp parallel sections
    {
#pragma omp section
        nap(UNIT);
#pragma omp section
        nap(2L * UNIT);
    }
}

static void single(void) {
#pragma omp parallel
    {
        int value = 0;
#pragma omp single copyprivate(value)
        {
            nap(UNIT);
            value = 7;
        }
        expect(value == 7, "copyprivate");
#pragma omp single
        nap(UNIT);
    }
}

/* The tasks are taken up in the region's last barrier. */
static void tasks(void) {
#pragma omp parallel
#pragma omp master
    for (int i = 0; i < 3; i++) {
#pragma omp task
        nap(UNIT);
    }
}

static void task_wait(void) {
#pragma omp parallel
#pragma omp single
    {
#pragma omp task
        nap(2L * UNIT);
        nap(UNIT);
#pragma omp taskwait
    }
}

/* Dependences leave one thread without work, whichever that is. */
static void task_chain(void) {
    int digits = 0;
#pragma omp parallel
#pragma omp single
    for (int i = 1; i <= 3; i++) {
#pragma omp task depend(inout : digits)
        {
            int before = digits;
            nap(UNIT);
            digits = 10 * before + i;
        }
    }
    expect(digits == 123, "the order of a chain of tasks");
}

static int after_a_unit(int value) {
    nap(UNIT);
    return value;
}

/* Only the two tasks in the middle can run at once. */
static void task_diamond(void) {
    int top = 0, left = 0, right = 0, bottom = 0;
#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out : top)
        top = after_a_unit(1);
#pragma omp task depend(in : top) depend(out : left)
        left = after_a_unit(2 * top);
#pragma omp task depend(in : top) depend(out : right)
        right = after_a_unit(3 * top);
#pragma omp task depend(in : left, right)
        bottom = after_a_unit(left * right);
    }
    expect(bottom == 6, "a diamond of tasks");
}

/* Returns once the other thread has taken up the task, so that this one has to wait for it. */
static void hand_over_two_units(int *value) {
    static int taken_up;
    __atomic_store_n(&taken_up, 0, __ATOMIC_RELAXED);
#pragma omp task depend(out : value[0])
    {
        __atomic_store_n(&taken_up, 1, __ATOMIC_RELAXED);
        *value = after_a_unit(after_a_unit(7));
    }
    while (!__atomic_load_n(&taken_up, __ATOMIC_RELAXED))
        nap(1);
}

static void wait_for_one_task(void) {
    int value = 0;
#pragma omp parallel
#pragma omp single
    {
        hand_over_two_units(&value);
#pragma omp taskwait depend(in : value)
        expect(after_a_unit(value) == 7, "a taskwait with a dependence");
    }
}

static void undeferred_task(void) {
    int value = 0;
#pragma omp parallel
#pragma omp single
    {
        hand_over_two_units(&value);
#pragma omp task if (0) depend(in : value)
        expect(after_a_unit(value) == 7, "an undeferred task with a dependence");
    }
}

static void task_loop(void) {
    int sum = 0;
#pragma omp parallel
#pragma omp single
#pragma omp taskloop grainsize(1) reduction(+ : sum)
    for (int i = 1; i <= 4; i++) {
        nap(UNIT);
        sum += i;
    }
    expect(sum == 10, "a taskloop's reduction");
}

static void task_reduction(void) {
    int sum = 0;
#pragma omp parallel reduction(task, + : sum)
    {
#pragma omp task in_reduction(+ : sum)
        {
            nap(UNIT);
            sum += 3;
        }
    }
    expect(sum == 6, "a region's task reduction");
}

static void cancelled(void) {
    int passed = 0;
    for (int i = 0; i < 2; i++) {
#pragma omp parallel reduction(+ : passed)
        {
            if (omp_get_thread_num() == i) {
                nap(UNIT);
#pragma omp cancel parallel
            }
#pragma omp barrier
            passed++;
        }
    }
    expect(passed == 0, "cancellation");
}

static void locks(void) {
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
#pragma omp parallel
    {
        omp_set_nest_lock(&lock);
        omp_set_nest_lock(&lock);
        nap(UNIT);
        omp_unset_nest_lock(&lock);
        omp_unset_nest_lock(&lock);
    }
}

/* A test that fails is no wait. */
static void failed_test(void) {
    omp_lock_t lock;
    omp_init_lock(&lock);
    omp_set_lock(&lock);
#pragma omp parallel
    {
        expect(omp_get_thread_num() == 0 || !omp_test_lock(&lock), "a held lock");
        nap(UNIT);
    }
    omp_unset_lock(&lock);
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {{"last-barrier", last_barrier},
                                                {"many-barriers", many_barriers},
                                                {"nested", nested},
                                                {"changing-teams", changing_teams},
                                                {"deep", deep},
                                                {"host-teams", host_teams},
                                                {"dynamic-loop", dynamic_loop},
                                                {"inner-loop", inner_loop},
                                                {"ordered-loop", ordered_loop},
                                                {"sections", sections},
                                                {"single", single},
                                                {"tasks", tasks},
                                                {"task-wait", task_wait},
                                                {"task-chain", task_chain},
                                                {"task-diamond", task_diamond},
                                                {"wait-for-one-task", wait_for_one_task},
                                                {"undeferred-task", undeferred_task},
                                                {"task-loop", task_loop},
                                                {"task-reduction", task_reduction},
                                                {"cancelled", cancelled},
                                                {"locks", locks},
                                                {"failed-test", failed_test},
                                                {NULL, NULL}};
    for (int i = 1; i < argc; i++)
        play(scenarios, argv[i]);
    return 0;
}
