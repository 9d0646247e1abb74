/* The model of a loop's core and data times, against gains that were measured on other machines. */
#include "postproc/analysis/loops/balance.h"
#include "postproc/analysis/loops/locality.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define KIB 1024.0
#define MIB (1024 * KIB)

static const struct hr_machine ice_lake = {.vendor = "GenuineIntel",
                                           .family = 6,
                                           .vector_isa = "avx512",
                                           .l1d_bytes = 48 << 10,
                                           .l2_bytes = 1280 << 10,
                                           .l3_bytes = 54 << 20};
static const struct hr_machine zen_3 = {.vendor = "AuthenticAMD",
                                        .family = 25,
                                        .vector_isa = "avx2",
                                        .l1d_bytes = 32 << 10,
                                        .l2_bytes = 512 << 10,
                                        .l3_bytes = 32 << 20};
/* Sockets, NUMA domains, cores and PUs. */
static const struct hr_topology guest = {.machine = &ice_lake, .counts = {1, 1, 2, 2}};
static const struct hr_topology server = {.machine = &zen_3, .counts = {2, 8, 128, 256}};

static void assert_within(double value, double truth, double factor) {
    if (!(value <= truth * factor && value >= truth / factor))
        fail_msg("%g is not within a factor of %g of %g", value, factor, truth);
}

/* Each stores one array and loads two. Its rate is in millions of elements a second. */
static const struct kernel {
    double kib, cycles, bound;
    double iterations, new_elements; /* Rates from registers. */
    double gain, factor;
    enum hr_data_level level;
} on_ice_lake[] = {
    {24, 1.36, 6.41, NAN, NAN, 7.95, 1.5, HR_IN_L1},         /* triad */
    {600, 1.36, 6.41, NAN, NAN, 3.21, 1.6, HR_IN_L2},        /* triad */
    {12000, 1.36, 6.41, NAN, NAN, 1.28, 1.25, HR_IN_L3},     /* triad */
    {960000, 1.36, 6.41, 484, 484, 1.00, 1.1, HR_IN_MEMORY}, /* triad */
    {960000, 1.7, 6.68, NAN, 426, 1.12, 1.15, HR_IN_MEMORY}, /* a stencil with short rows */
    {960000, 64.8, 7.76, 40, 40, 6.78, 1.2, HR_IN_MEMORY},   /* a polynomial of degree 48 */
    {960000, 1.36, 6.41, NAN, 10, 6.38, 1.25, HR_IN_MEMORY}, /* a triad, 100 times on each block */
};

static void test_gains_measured_on_ice_lake(void **state) {
    (void)state;
    struct hr_machine_rates rates = hr_typical_rates((struct hr_node_kind){&guest, -1});
    struct hr_thread_share share = hr_share_of_node(&guest, &rates, (struct hr_node_use){0}, 1);
    for (const struct kernel *kernel = on_ice_lake;
         kernel < on_ice_lake + G_N_ELEMENTS(on_ice_lake); kernel++) {
        struct hr_locality far = hr_locality_of(
            (struct hr_working_set){kernel->kib * KIB, kernel->kib * KIB, 1}, &share);
        assert_int_equal(far.level, kernel->level);
        struct hr_balance balance = hr_weigh_balance(&(struct hr_balance_input){
            .core_s = {kernel->cycles * rates.slowness / rates.clock_hz, 0.3, 0.3},
            .core_gain = kernel->bound,
            .new_data_s = {32 * far.byte_s, 0.3, 0.5},
            .iteration_s = 1e-6 / kernel->iterations,
            .new_iteration_s = 1e-6 / kernel->new_elements});
        print_message("%.2f (%.2f to %.2f) for %.2f\n", balance.gain, balance.gain_low,
                      balance.gain_high, kernel->gain);
        assert_true(balance.is_explained);
        assert_within(balance.gain, kernel->gain, kernel->factor);
        assert_true(balance.gain_low <= 1.05 * kernel->gain);
        assert_true(balance.gain_high >= kernel->gain / 1.1);
    }
}

static void test_a_rate_that_nothing_explains(void **state) {
    (void)state;
    struct hr_balance_input input = {.core_s = {1e-9, 0.3, 0.3},
                                     .core_gain = 8,
                                     .new_data_s = {1e-9, 0.3, 0.5},
                                     .iteration_s = 1e-7,
                                     .new_iteration_s = 1e-7};
    assert_false(hr_weigh_balance(&input).is_explained);
    input.iteration_s = input.new_iteration_s = 1e-11;
    assert_false(hr_weigh_balance(&input).is_explained);
}

static struct hr_thread_share share_of_server(struct hr_node_use use, int threads) {
    struct hr_machine_rates rates = hr_typical_rates((struct hr_node_kind){&server, -1});
    return hr_share_of_node(&server, &rates, use, threads);
}

static void test_threads_share_memory(void **state) {
    (void)state;
    struct hr_thread_share alone = share_of_server((struct hr_node_use){1, 1, 1}, 1);
    struct hr_thread_share full = share_of_server((struct hr_node_use){128, 16, 8}, 128);
    struct hr_thread_share packed = share_of_server((struct hr_node_use){8, 1, 1}, 8);
    struct hr_thread_share spread = share_of_server((struct hr_node_use){8, 8, 8}, 8);
    assert_true(!alone.memory_is_saturated && full.memory_is_saturated);
    assert_within(full.bytes_per_s[HR_IN_MEMORY], 2 * 160e9 / 128, 1.001);
    assert_within(packed.bytes_per_s[HR_IN_MEMORY], 2 * 160e9 / 8 / 8, 1.001);
    assert_within(spread.bytes_per_s[HR_IN_MEMORY], alone.bytes_per_s[HR_IN_MEMORY], 1.001);
}

static void test_threads_share_caches(void **state) {
    (void)state;
    struct hr_working_set own = {16 * MIB, 8 * 16 * MIB, 8}, common = {16 * MIB, 16 * MIB, 8};
    struct hr_thread_share packed = share_of_server((struct hr_node_use){8, 1, 1}, 8);
    struct hr_thread_share spread = share_of_server((struct hr_node_use){8, 8, 8}, 8);
    assert_int_equal(hr_locality_of(own, &packed).level, HR_IN_MEMORY);
    assert_int_equal(hr_locality_of(own, &spread).level, HR_IN_L3);
    assert_int_equal(hr_locality_of(common, &packed).level, HR_IN_L3);

    struct hr_working_set small = {24 * KIB, 16 * 24 * KIB, 16};
    struct hr_thread_share two_on_a_core = share_of_server((struct hr_node_use){8, 1, 1}, 16);
    assert_int_equal(hr_locality_of(small, &packed).level, HR_IN_L1);
    assert_int_equal(hr_locality_of(small, &two_on_a_core).level, HR_IN_L2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_gains_measured_on_ice_lake),
        cmocka_unit_test(test_a_rate_that_nothing_explains),
        cmocka_unit_test(test_threads_share_memory),
        cmocka_unit_test(test_threads_share_caches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
