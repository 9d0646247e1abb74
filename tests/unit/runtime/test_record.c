#include "runtime/threads/record.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static struct hr_record main_thread;
struct hr_record *hr_main = &main_thread;

/* Two threads change state at random, and a tally that goes tick by tick gives the answer. */
static void states_match_a_tally_of_every_tick(void **unused) {
    (void)unused;
    static const enum hr_state states[] = {HR_USEFUL,       HR_MPI,  HR_OMP_IMBALANCE,
                                           HR_OMP_OVERHEAD, HR_LOCK, HR_IDLE};
    struct hr_record worker = {.state = HR_IDLE};
    int64_t expected[HR_STATE_COUNT] = {0};
    unsigned seed = 1;
    for (int64_t now = 0; now < 100000; now++) {
        if (rand_r(&seed) % 20 == 0)
            hr_switch(&main_thread, states[rand_r(&seed) % 3], now);
        if (rand_r(&seed) % 30 == 0)
            hr_switch(&worker, states[rand_r(&seed) % 6], now);
        struct hr_totals totals = hr_record_totals(&worker, now);
        assert_memory_equal(totals.ticks, expected, sizeof expected);
        bool waits_for_main = hr_is_wait(worker.state) && main_thread.state == HR_MPI;
        expected[waits_for_main ? HR_MPI_IDLE : worker.state]++;
    }
}

static void a_wait_in_an_open_region_reads_as_imbalance(void **unused) {
    (void)unused;
    main_thread = (struct hr_record){0};
    struct hr_open_region open = {.instance = 7};
    struct hr_record worker = {.open_region = &open, .region_instance = 7};
    hr_switch(&worker, HR_IDLE, 10);
    assert_int_equal(hr_record_totals(&worker, 50).ticks[HR_OMP_IMBALANCE], 40);

    open.instance = 0;
    worker.corrections =
        (struct hr_corrections){.idle_to_imbalance = 45, .imbalance_to_overhead = 5};
    const int64_t expected[HR_STATE_COUNT] = {
        [HR_USEFUL] = 10, [HR_OMP_IMBALANCE] = 40, [HR_OMP_OVERHEAD] = 5, [HR_IDLE] = 45};
    struct hr_totals totals = hr_record_totals(&worker, 100);
    assert_memory_equal(totals.ticks, expected, sizeof expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(states_match_a_tally_of_every_tick),
        cmocka_unit_test(a_wait_in_an_open_region_reads_as_imbalance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
