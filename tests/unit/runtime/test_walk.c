#include "runtime/code/modules.h"
#include "runtime/code/walk.h"

#include <errno.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <cmocka.h>

enum { STACK_WORDS = 512, FLICKERING_BYTES = 1 << 14, WALKS = 4000 };

/* Memory that is there one moment and gone the next. */
static char *flickering;
static bool is_done;

static void *flicker(void *unused) {
    while (!HR_LOAD(is_done)) {
        mprotect(flickering, FLICKERING_BYTES, PROT_READ);
        mprotect(flickering, FLICKERING_BYTES, PROT_NONE);
    }
    return unused;
}

static uintptr_t any_code(unsigned *seed) {
    const uintptr_t in_modules[] = {(uintptr_t)any_code, (uintptr_t)_assert_true, (uintptr_t)ldiv};
    const struct hr_loaded_module *module = hr_module_at(in_modules[rand_r(seed) % 3]);
    return module->code_start + (uintptr_t)rand_r(seed) % (module->code_end - module->code_start);
}

static uintptr_t garbage(const uintptr_t *stack, unsigned *seed) {
    uintptr_t random = (uintptr_t)rand_r(seed);
    switch (rand_r(seed) % 6) {
    case 0:
    case 1:
        return any_code(seed);
    case 2:
        return (uintptr_t)&stack[random % STACK_WORDS];
    case 3:
        return (uintptr_t)flickering + random % FLICKERING_BYTES / sizeof random * sizeof random;
    case 4:
        return random % 3 - 1;
    default:
        return random * 0x9e3779b97f4a7c15 >> random % 32;
    }
}

static void walks_over_garbage_end_without_a_fault(void **unused) {
    (void)unused;
    static uintptr_t stack[STACK_WORDS];
    flickering = mmap(NULL, FLICKERING_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    hr_modules_refresh(NULL);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, flicker, NULL), 0);
    unsigned seed = 3;
    int steps = 0;
    for (int round = 0; round < WALKS; round++) {
        for (int i = 0; round % 16 == 0 && i < STACK_WORDS; i++)
            stack[i] = garbage(stack, &seed);
        ucontext_t context;
        for (int i = 0; i < NGREG; i++)
            context.uc_mcontext.gregs[i] = (greg_t)garbage(stack, &seed);
        if (round % 8 > 1) {
            context.uc_mcontext.gregs[REG_RIP] = (greg_t)any_code(&seed);
            context.uc_mcontext.gregs[REG_RSP] = (greg_t)&stack[rand_r(&seed) % STACK_WORDS];
        }
        struct hr_walk walk;
        errno = EDOM;
        hr_walk_from_signal(&walk, &context);
        if (round % 2)
            hr_view_stack(&walk.stack, (uintptr_t)stack, (uintptr_t)(stack + STACK_WORDS));
        for (int depth = 0; hr_walk_step(&walk); steps++)
            assert_in_range(++depth, 1, 10 * STACK_WORDS);
        assert_int_equal(errno, EDOM);
    }
    HR_STORE(is_done, true);
    pthread_join(thread, NULL);
    assert_in_range(steps, WALKS / 40, INT_MAX); /* The garbage is good enough to lead a walk on. */
}

static __attribute__((noinline)) bool is_under(int (*function)(void), uintptr_t low,
                                               uintptr_t high) {
    struct hr_walk walk;
    hr_walk_from_frame(&walk, hr_caller_frame(__builtin_frame_address(0)));
    hr_view_stack(&walk.stack, low, high);
    return hr_walk_to(&walk, (uintptr_t)function);
}

int main(void);

static void a_copied_stack_gives_the_same_callers(void **unused) {
    (void)unused;
    assert_true(is_under(main, 0, UINTPTR_MAX));
    assert_true(is_under(main, 0, 0));
    assert_false(is_under(rand, 0, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(walks_over_garbage_end_without_a_fault),
        cmocka_unit_test(a_copied_stack_gives_the_same_callers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
