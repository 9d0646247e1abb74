/* A fibre, switched by _longjmp, yields inside each of two regions. After that its thread waits one
 * unit for the other. The argument says where the scheduler's stack is. */
#undef _FORTIFY_SOURCE
#include "nap.h"

#include <omp.h>
#include <setjmp.h>
#include <ucontext.h>

enum { UNIT_MS = 100, STACK_BYTES = 256 << 10 };

static jmp_buf scheduler, fibre;
static char stacks[2][STACK_BYTES];

static void start_on(char *stack, void (*function)(void)) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(&context, function, 0);
    setcontext(&context);
}

static __attribute__((noinline)) void yield(void) {
    if (!_setjmp(fibre))
        _longjmp(scheduler, 1);
}

static void run_regions(void) {
    for (int round = 0; round < 2; round++) {
#pragma omp parallel num_threads(2)
        {
            if (omp_get_thread_num() == 0)
                yield();
            else
                nap(UNIT_MS);
#pragma omp barrier
            nap(0);
        }
    }
    exit(0);
}

static void schedule(void) {
    if (!_setjmp(scheduler))
        start_on(stacks[0], run_regions);
    _longjmp(fibre, 1);
}

static void schedule_from_a_fibre(void) { start_on(stacks[1], schedule); }

/* Nothing tells this stack from the thread's own, so a yield looks like the region's end. */
static void schedule_above_a_local_stack(void) {
    if (!_setjmp(scheduler))
        start_on((char *)__builtin_frame_address(0) - 2L * STACK_BYTES, run_regions);
    _longjmp(fibre, 1);
}

int main(int count, char **words) {
    static const struct scenario scenarios[] = {{"thread", schedule},
                                                {"fibre", schedule_from_a_fibre},
                                                {"shared", schedule_above_a_local_stack},
                                                {NULL, NULL}};
    omp_get_max_threads();
    play(scenarios, words[count - 1]);
}
