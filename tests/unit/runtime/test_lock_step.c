#include "runtime/probes/sampler/agreement.h"
#include "runtime/probes/sampler/pacing.h"
#include "runtime/probes/sampler/weights.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { US = 1000, TICK_NS = 4000 * US, FREE_NS = 4472 * US, FUNCTION_BYTES = 256 };

static void add(struct hr_agreement *agreement, enum hr_sample_clock clock, int function) {
    uintptr_t start = 0x1000 + (uintptr_t)function * FUNCTION_BYTES;
    hr_agreement_add(agreement, clock, start, start + 8);
}

static void clocks_that_see_the_same_agree(void **state) {
    (void)state;
    enum { SAMPLES = 100000 };
    struct hr_agreement agreement = {0};
    unsigned seed = 1;
    int alarmed = 0;
    for (int i = 0; i < SAMPLES; i++) {
        add(&agreement, HR_TICK, rand_r(&seed) % (1 + rand_r(&seed) % 50));
        add(&agreement, HR_FREE_CLOCK, rand_r(&seed) % (1 + rand_r(&seed) % 50));
        assert_int_not_equal(agreement.verdict, HR_CLOCKS_SURELY_DIFFER);
        alarmed += agreement.verdict != HR_CLOCKS_AGREE;
    }
    assert_in_range(alarmed, 0, SAMPLES / 50);
}

static void a_quarter_that_the_tick_misses_is_found_and_later_forgotten(void **state) {
    (void)state;
    struct hr_agreement agreement = {0};
    int samples = 0;
    for (; samples < 1000 && agreement.verdict == HR_CLOCKS_AGREE; samples++) {
        add(&agreement, HR_TICK, 0);
        add(&agreement, HR_FREE_CLOCK, samples % 4 == 0);
    }
    assert_in_range(samples, 30, 60);
    for (samples = 0; samples < 3000; samples++) {
        add(&agreement, HR_TICK, 0);
        add(&agreement, HR_FREE_CLOCK, 0);
    }
    assert_int_equal(agreement.verdict, HR_CLOCKS_AGREE);
}

static void a_thread_that_no_tick_finds_is_in_lock_step(void **state) {
    (void)state;
    struct hr_agreement agreement = {0};
    for (int i = 0; i < 50; i++)
        add(&agreement, HR_FREE_CLOCK, 0);
    assert_int_not_equal(agreement.verdict, HR_CLOCKS_AGREE);
}

/* Every tick finds the thread in the kernel, where it spends a fifth of its time. */
static void the_free_clock_leaves_the_kernel_its_true_time(void **state) {
    (void)state;
    enum { LENGTH_US = 8000000 };
    struct hr_sample_weights weights = {0};
    int64_t user_ns = 0, kernel_ns = 0;
    for (int64_t now = US; now <= (int64_t)LENGTH_US * US; now += US) {
        if (now % TICK_NS == 0)
            kernel_ns += hr_weigh_tick(&weights, now, TICK_NS);
        else if (now % FREE_NS == 0 && now % TICK_NS >= TICK_NS / 5)
            user_ns += hr_weigh_free_sample(&weights, now, FREE_NS);
    }
    assert_in_range(kernel_ns / US, LENGTH_US * 0.19, LENGTH_US * 0.21);
    assert_in_range(user_ns / US, LENGTH_US * 0.79, LENGTH_US * 0.81);
}

/* Threads of 3 ms follow each other, so each sample is a thread's first. */
static void each_third_of_a_short_thread_gets_a_third(void **state) {
    (void)state;
    enum { LIFE_NS = 3000 * US, THREADS = 40000 };
    struct hr_sample_weights weights = {0};
    int64_t thirds_ns[3] = {0};
    unsigned seed = 1;
    for (int thread = 0; thread < THREADS; thread++) {
        int64_t tick_at = rand_r(&seed) % TICK_NS;
        if (tick_at < LIFE_NS)
            thirds_ns[3 * tick_at / LIFE_NS] += hr_weigh_tick(&weights, tick_at, TICK_NS);
        hr_pass_weight_on(&weights, LIFE_NS);
    }
    for (int third = 0; third < 3; third++)
        assert_in_range(thirds_ns[third] / THREADS, 930 * US, 1070 * US);
}

static bool ticks_miss(int64_t cpu_us, int64_t ticks) {
    struct hr_pacing pacing = {.cpu_ns.total = cpu_us * US, .ticked_ns.total = ticks * TICK_NS};
    return hr_ticks_miss_cpu_time(&pacing, TICK_NS);
}

static void stray_ticks_in_a_thread_that_hardly_ran_are_no_sign(void **state) {
    (void)state;
    assert_false(ticks_miss(100, 1) || ticks_miss(300, 3) || ticks_miss(400000, 110));
    assert_true(ticks_miss(200000, 0) && ticks_miss(20000, 50));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clocks_that_see_the_same_agree),
        cmocka_unit_test(a_quarter_that_the_tick_misses_is_found_and_later_forgotten),
        cmocka_unit_test(a_thread_that_no_tick_finds_is_in_lock_step),
        cmocka_unit_test(stray_ticks_in_a_thread_that_hardly_ran_are_no_sign),
        cmocka_unit_test(the_free_clock_leaves_the_kernel_its_true_time),
        cmocka_unit_test(each_third_of_a_short_thread_gets_a_third)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
