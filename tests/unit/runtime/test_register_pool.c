/* The samples whose registers a rank keeps. */
#include "runtime/probes/registers/pool.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void a_long_run_is_kept_evenly_in_whole_bursts(void **state) {
    (void)state;
    enum { SAMPLES = 1000000, LANES = 2, PARTS = 10, ROWS = 2 };
    for (int64_t sequence = 0; sequence < SAMPLES; sequence++)
        for (int lane = 0; lane < LANES; lane++)
            for (int row = 0; row < ROWS && hr_pool_wants(lane, sequence); row++)
                hr_pool_add(&(struct hr_register_sample){.thread = lane, .sequence = sequence});
    for (int lane = 0; lane < LANES; lane++) {
        struct hr_profile profile = {0};
        hr_pool_collect(lane, &(struct hr_thread){.rank = 3, .thread = 7}, &profile);
        assert_in_range(profile.registers.count / ROWS, 440, 516);
        int in_part[PARTS] = {0};
        HR_EACH(row, &profile, registers) {
            assert_true(row->rank == 3 && row->thread == 7);
            assert_int_equal(row->sequence % HR_BURST,
                             (row - profile.registers.rows) / ROWS % HR_BURST);
            in_part[row->sequence * PARTS / SAMPLES]++;
        }
        for (int part = 0; part < PARTS; part++)
            assert_in_range(in_part[part] / ROWS, 36, 64);
        hr_profile_free(&profile);
    }
}

static void thinning_leaves_no_gap_within_a_burst(void **state) {
    (void)state;
    hr_pool_clear();
    int neighbours = 0, jumps = 0;
    for (int64_t sequence = 0, sample = 0; sequence < 100000; sample++) {
        int64_t last = sequence++;
        int skipped = hr_pool_skip(0, &sequence, 1 + (int)(sample % 3));
        if (skipped)
            assert_true(sequence > last + 1 && sequence / HR_BURST > last / HR_BURST);
        else
            assert_int_equal(sequence, last + 1);
        neighbours += !skipped;
        jumps += skipped > 0;
    }
    assert_true(neighbours > 2000 && jumps > neighbours);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_long_run_is_kept_evenly_in_whole_bursts),
                                       cmocka_unit_test(thinning_leaves_no_gap_within_a_burst)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
