#include "runtime/code/eh_frame.h"
#include "runtime/code/modules.h"
#include "runtime/probes/sampler/sample_table.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { FUNCTION_BYTES = 20000 };

bool hr_counters_in_use(void) { return true; }

static __attribute__((noinline)) void long_function(void) { __asm__ volatile(".skip 20000, 0x90"); }

static void add(struct hr_sample_table *table, uintptr_t pc, int times) {
    for (int i = 0; i < times; i++)
        hr_sample_table_add(table,
                            &(struct hr_raw_sample){.pc = pc, .cpu_ns = 1000, .counts = {2}});
}

static void a_full_table_keeps_totals_functions_and_hot_places(void **unused) {
    (void)unused;
    uintptr_t start = (uintptr_t)long_function;
    struct hr_place place = hr_locate(start);
    assert_int_equal(hr_function_start(start + FUNCTION_BYTES / 2), start);

    struct hr_sample_table *table = hr_sample_table_create();
    for (int offset = 0; offset < FUNCTION_BYTES; offset++)
        add(table, start + (uintptr_t)offset, offset == FUNCTION_BYTES - 5000 ? 500 : 1);
    struct hr_profile profile = {0};
    hr_sample_table_collect(table, &profile, &(struct hr_thread){0});

    int64_t samples = 0, hot_samples = 0;
    double counts = 0;
    HR_EACH(row, &profile, samples) {
        assert_int_equal(row->module, place.module);
        assert_in_range(row->offset, place.offset,
                        place.offset + (row->folded ? 0 : FUNCTION_BYTES));
        samples += row->samples;
        counts += row->counts[0];
        hot_samples += row->offset == place.offset + FUNCTION_BYTES - 5000 ? row->samples : 0;
    }
    assert_in_range(profile.samples.count, 2, 3072);
    assert_int_equal(samples, FUNCTION_BYTES + 499);
    assert_int_equal((int64_t)counts, 2 * samples);
    assert_int_equal(hot_samples, 500);
    hr_profile_free(&profile);
}

/* In a float, 2^24 + 1 is 2^24. */
static void counts_keep_growing_in_a_long_run(void **unused) {
    (void)unused;
    struct hr_sample_table *table = hr_sample_table_create();
    struct hr_raw_sample sample = {.pc = (uintptr_t)long_function, .counts = {1 << 24}};
    hr_sample_table_add(table, &sample);
    sample.counts[0] = 1;
    for (int i = 0; i < 1000; i++)
        hr_sample_table_add(table, &sample);
    struct hr_profile profile = {0};
    hr_sample_table_collect(table, &profile, &(struct hr_thread){0});
    assert_int_equal((int64_t)profile.samples.rows->counts[0], (1 << 24) + 1000);
    hr_profile_free(&profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_table_keeps_totals_functions_and_hot_places),
        cmocka_unit_test(counts_keep_growing_in_a_long_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
