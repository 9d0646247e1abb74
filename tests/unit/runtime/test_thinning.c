/* Which of the kernel's ticks sample a thread as it grows old. */
#include "runtime/probes/sampler/thinning.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { PERIODS = 36000, FIRST_PERIOD = 123456789 };
static const int64_t SECOND = 1000000000;

/* Marks the periods with a sample, and returns their number. */
static int sample(struct hr_thread_past past, bool sampled[PERIODS]) {
    int count = 0;
    for (int at = 0; (at += hr_periods_to_next_sample(past, FIRST_PERIOD + at)) < PERIODS; count++)
        sampled[at] = true;
    return count;
}

static int samples_of(struct hr_thread_past past) { return sample(past, (bool[PERIODS]){0}); }

static void the_rate_falls_to_a_third(void **state) {
    (void)state;
    assert_int_equal(samples_of((struct hr_thread_past){.sampled_ns = 4 * SECOND}), PERIODS - 1);
    assert_in_range(samples_of((struct hr_thread_past){.sampled_ns = 8 * SECOND}), 17800, 18200);
    assert_in_range(samples_of((struct hr_thread_past){.sampled_ns = 12 * SECOND}), 11800, 12200);
    assert_in_range(samples_of((struct hr_thread_past){.sampled_ns = 1000000 * SECOND}), 11800,
                    12200);
}

static void some_threads_keep_every_tick(void **state) {
    (void)state;
    assert_int_equal(samples_of((struct hr_thread_past){100 * SECOND, 4 * SECOND, 0, false}),
                     PERIODS - 1);
    assert_int_equal(samples_of((struct hr_thread_past){100 * SECOND, 0, 20000000, false}),
                     PERIODS - 1);
    assert_int_equal(samples_of((struct hr_thread_past){100 * SECOND, 0, 0, true}), PERIODS - 1);
    assert_in_range(samples_of((struct hr_thread_past){100 * SECOND, SECOND, 1000, false}), 11800,
                    12200);
}

static void an_older_thread_is_sampled_together_with_a_younger(void **state) {
    (void)state;
    bool younger[PERIODS] = {0}, older[PERIODS] = {0};
    sample((struct hr_thread_past){.sampled_ns = 7 * SECOND}, younger);
    sample((struct hr_thread_past){.sampled_ns = 11 * SECOND}, older);
    for (int at = 0; at < PERIODS; at++)
        assert_true(younger[at] || !older[at]);
}

/* The percentage of the samples' weight in the first third of a cycle, which is in 65,536ths. */
static int first_third(const bool sampled[PERIODS], int cycle_per_period) {
    int weight = 0;
    for (int at = 1, last = 0; at < PERIODS; at++) {
        if (sampled[at] && 3 * (at * cycle_per_period % 65536) < 65536)
            weight += at - last;
        last = sampled[at] ? at : last;
    }
    return 100 * weight / PERIODS;
}

static void no_part_of_a_cycle_is_favoured(void **state) {
    (void)state;
    bool sampled[PERIODS] = {0}, all[PERIODS] = {0};
    sample((struct hr_thread_past){.sampled_ns = 100 * SECOND}, sampled);
    sample((struct hr_thread_past){0}, all);
    /* Closely around the golden ratio, and more loosely over the rest. */
    for (int pace = 100; pace<32768; pace += pace> 25000 && pace < 25060 ? 1 : 37)
        assert_in_range(first_third(sampled, pace), first_third(all, pace) - 4,
                        first_third(all, pace) + 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rate_falls_to_a_third), cmocka_unit_test(some_threads_keep_every_tick),
        cmocka_unit_test(an_older_thread_is_sampled_together_with_a_younger),
        cmocka_unit_test(no_part_of_a_cycle_is_favoured)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
