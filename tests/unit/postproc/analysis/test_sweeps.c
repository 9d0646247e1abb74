/* Footprints and rates of simulated loops, and the reduction of registers in any code. */
#include "postproc/analysis/loops/observed/track.h"
#include "postproc/registers/counter.h"
#include "postproc/registers/reduce.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { COUNT = 400, STEP = 8, MEGABYTE = 1 << 20 };
static const double PERIOD_S = 0.004, BASE = 0x7f0000000000;

struct simulation {
    double bytes, sweep_s, noise;
    int arrays;              /* Far apart, and swept in turn. */
    int moves_every;         /* Samples, after which the arrays lie elsewhere; or 0. */
    bool has_bound, repeats; /* Whether samples show the loop's end, and its repetitions. */
};

static struct hr_loop_observed observe(const struct hr_track *track) {
    struct hr_loop_observed observed = hr_loop_unobserved(NULL);
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(struct hr_piece));
    observed.no_footprint = hr_find_pieces(&(struct hr_profile){0}, track, pieces);
    observed.thread_footprint_bytes = hr_bytes_of((struct hr_piece *)pieces->data, pieces->len);
    hr_measure_sweeps(track, pieces, 32 << 20, &(struct hr_loop){.body.instructions = 5},
                      &observed);
    return observed;
}

static struct hr_loop_observed simulate(struct simulation how) {
    static struct hr_loop_sample samples[COUNT];
    static struct hr_position positions[COUNT];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double sweeps = 0, elements = how.bytes / STEP;
    for (int i = 0; i < COUNT; i++) {
        double before = floor(sweeps);
        sweeps += PERIOD_S / how.sweep_s * (1 + g_rand_double_range(random, -how.noise, how.noise));
        double element = floor(fmod(sweeps, 1) * elements);
        samples[i] =
            (struct hr_loop_sample){.sequence = i,
                                    .cpu_s = i * PERIOD_S,
                                    .moved_on = how.repeats && floor(sweeps) != before,
                                    .left = how.has_bound ? (int64_t)(elements - element) : -1,
                                    .trips = -1};
        int moves = how.moves_every ? i / how.moves_every : 0;
        positions[i] = (struct hr_position){BASE + moves * 64 * how.bytes +
                                                fmod(floor(sweeps), how.arrays) * 4 * how.bytes +
                                                element * STEP,
                                            STEP};
    }
    struct hr_track track = {samples, COUNT, &(struct hr_loop_stream){.line_bytes = 64, .loads = 1},
                             1, positions};
    return observe(&track);
}

static void assert_near(double value, double expected, double share) {
    if (!(fabs(value / expected - 1) <= share))
        fail_msg("%g is not within %g of %g", value, share, expected);
}

/* Sweeps of about a period, or of a half or a third, are those that seem to advance slowly. */
static void a_rate_is_right_or_unknown(void **state) {
    (void)state;
    for (int variant = 0; variant < 4; variant++)
        for (int hundredths = 20; hundredths < 400; hundredths += 2) {
            struct simulation how = {
                16 * MEGABYTE, PERIOD_S * hundredths / 100, 0.005, 1, 0, variant & 1, variant & 2};
            struct hr_loop_observed observed = simulate(how);
            if (!observed.no_rate || (how.repeats && hundredths > 110))
                assert_near(observed.bytes_per_s, how.bytes / how.sweep_s, 0.01);
            else
                assert_true(isnan(observed.bytes_per_s));
        }
}

static void a_sweep_too_large_for_a_period_needs_no_other_proof(void **state) {
    (void)state;
    struct simulation how = {1024. * MEGABYTE, 0.1, 0.1, .arrays = 1};
    assert_near(simulate(how).bytes_per_s, how.bytes / how.sweep_s, 0.02);
}

/* Nothing shows the repetitions here. */
static void a_sweep_of_a_few_periods_has_a_rate_if_memory_is_too_slow_for_more(void **state) {
    (void)state;
    for (int tenths = 25; tenths <= 60; tenths += 5) {
        struct simulation how = {240. * MEGABYTE, PERIOD_S * tenths / 10, 0.05, .arrays = 1};
        assert_near(simulate(how).bytes_per_s, how.bytes / how.sweep_s, 0.05);
    }
}

static void the_room_between_arrays_does_not_count(void **state) {
    (void)state;
    for (int arrays = 1; arrays <= 4; arrays++)
        for (int has_bound = 0; has_bound < 2; has_bound++) {
            struct simulation how = {MEGABYTE, 1e-4, 0.2, arrays, .has_bound = has_bound};
            struct hr_loop_observed observed = simulate(how);
            assert_null(observed.no_footprint);
            assert_near(observed.thread_footprint_bytes, arrays * how.bytes, 0.03);
            assert_true(observed.sweeps_are_short);
        }
}

static void a_buffer_that_moves_counts_once(void **state) {
    (void)state;
    for (int arrays = 1; arrays <= 2; arrays++) {
        struct simulation how = {MEGABYTE, 1e-4, 0.2, arrays, .moves_every = 90, .has_bound = true};
        assert_near(simulate(how).thread_footprint_bytes, arrays * how.bytes, 0.05);
    }
}

/* As after a compiler has unrolled the outer loop and joined the copies of the inner one. */
static void rows_that_are_taken_together_all_count(void **state) {
    (void)state;
    enum { ROWS = 4000, WIDTH = 1000, TOGETHER = 2, ADVANCE = 370007 };
    static struct hr_loop_sample samples[COUNT];
    static struct hr_position positions[TOGETHER][COUNT];
    for (int i = 0; i < COUNT; i++) {
        int done = i * ADVANCE % (ROWS / TOGETHER * WIDTH), column = done % WIDTH;
        samples[i] = (struct hr_loop_sample){.sequence = i,
                                             .cpu_s = i * PERIOD_S,
                                             .moved_on = done < ADVANCE,
                                             .left = WIDTH - column,
                                             .trips = WIDTH};
        for (int row = 0; row < TOGETHER; row++)
            positions[row][i] = (struct hr_position){
                BASE + STEP * ((done - column) * TOGETHER + row * WIDTH + column), STEP};
    }
    struct hr_loop_stream streams[TOGETHER] = {{.line_bytes = 64}, {.line_bytes = 64}};
    struct hr_loop_observed observed =
        observe(&(struct hr_track){samples, COUNT, streams, TOGETHER, &positions[0][0]});
    assert_near(observed.thread_footprint_bytes, STEP * ROWS * WIDTH, 0.03);
    assert_near(observed.bytes_per_s, STEP * TOGETHER * ADVANCE / PERIOD_S, 0.03);
}

static struct hr_profile profile_with(const uint8_t *code, size_t size) {
    struct hr_profile profile = {0};
    memcpy(hr_profile_add(&profile, HR_TABLE_code, size), code, size);
    *HR_ADD(&profile, functions) = (struct hr_function){.module = 1, .size_bytes = (int64_t)size};
    for (size_t at = 0; at < size; at++)
        *HR_ADD(&profile, locations) = (struct hr_location){.module = 1, .offset = at};
    return profile;
}

static void add_word(struct hr_profile *profile, int64_t sequence, uint64_t offset, int position,
                     uint64_t value) {
    *HR_ADD(profile, registers) =
        (struct hr_register_sample){.sequence = sequence,
                                    .module = 1,
                                    .offset = offset,
                                    .words = {hr_word_at(position, value)}};
}

/* Samples at every byte of a function, in which register n holds 1000 * (n + 1). */
static struct hr_profile reduced(const uint8_t *code, size_t size) {
    struct hr_profile profile = profile_with(code, size);
    for (size_t at = 0; at < size; at++)
        for (int i = 0; at % HR_BURST == 0 ? i < HR_SAMPLED_REGISTERS : i < 1; i++)
            add_word(&profile, (int64_t)at, at, HR_AT_REGISTERS + i,
                     1000 * ((uint64_t)hr_isa_sampled_registers[i] + 1));
    hr_reduce_registers(&profile);
    assert_int_equal(profile.registers.count, 0);
    return profile;
}

/* Four samples at the top of a loop that loads its pointer from the heap, by way of another, and
 * has its bound deep in its frame. They have their rdi from `homes`. With `is_seen`, one more has
 * the pointer in rcx. */
static struct hr_profile reduced_with_homes(const uint64_t homes[HR_BURST], bool is_seen) {
    static const uint8_t code[] = {
        0x48, 0x8b, 0x0f,                         /* mov rcx, [rdi] */
        0x48, 0x8b, 0x09,                         /* mov rcx, [rcx] */
        0xf2, 0x0f, 0x11, 0x04, 0xc1,             /* movsd [rcx + rax * 8], xmm0 */
        0x48, 0xff, 0xc0,                         /* inc rax */
        0x48, 0x3b, 0x84, 0x24, 0,    0x40, 0, 0, /* cmp rax, [rsp + 16384] */
        0x75, 0xe8, 0xc3,                         /* jne to the start; ret */
    };
    enum { RAX = HR_AT_REGISTERS, RCX = RAX + 2, RDI = RAX + 5, RSP = RAX + 7, SKIPPED = 1600 };
    struct hr_profile profile = profile_with(code, sizeof code);
    add_word(&profile, 0, 0, RSP, (uint64_t)BASE);
    add_word(&profile, 0, 0, HR_AT_SKIPPED, SKIPPED);
    add_word(&profile, 0, 0, HR_AT_WINDOW + HR_WORDS_BELOW_STACK + 16384 / 8 - SKIPPED, 500);
    for (int i = 0; i < HR_BURST; i++) {
        add_word(&profile, i, 0, RAX, 100 * (uint64_t)i);
        add_word(&profile, i, 0, RDI, homes[i]);
    }
    if (is_seen) {
        add_word(&profile, HR_BURST, 6, RDI, homes[0]);
        add_word(&profile, HR_BURST, 6, RCX, MEGABYTE);
    }
    hr_reduce_registers(&profile);
    for (int i = 0; i < HR_BURST; i++)
        assert_int_equal(profile.loop_samples.rows[i].left, 500 - 100 * i);
    return profile;
}

static void a_pointer_with_one_home_need_not_be_seen(void **state) {
    (void)state;
    for (int is_seen = 0; is_seen < 2; is_seen++) {
        struct hr_profile profile = reduced_with_homes((uint64_t[]){64, 64, 64, 64}, is_seen);
        const struct hr_loop_address *rows = profile.loop_addresses.rows;
        assert_int_equal(profile.loop_addresses.count, HR_BURST);
        assert_true(is_seen ? rows->address == MEGABYTE : rows->address >> 47 != 0);
        assert_int_equal(rows[3].address - rows[0].address, 8 * 300);
        hr_profile_free(&profile);
    }
}

static void pointers_with_many_homes_are_not_guessed(void **state) {
    (void)state;
    for (int is_seen = 0; is_seen < 2; is_seen++) {
        struct hr_profile profile = reduced_with_homes((uint64_t[]){64, 72, 80, 88}, is_seen);
        assert_int_equal(profile.loop_addresses.count, 0);
        hr_profile_free(&profile);
    }
}

static void a_sample_after_the_increment_is_of_the_same_iteration(void **state) {
    (void)state;
    static const uint8_t code[] = {
        0x31, 0xc0,                   /* xor eax, eax */
        0xf2, 0x0f, 0x11, 0x04, 0xc7, /* movsd [rdi + rax * 8], xmm0 */
        0x48, 0xff, 0xc0,             /* inc rax */
        0x48, 0x39, 0xd0,             /* cmp rax, rdx */
        0x75, 0xf3, 0xc3,             /* jne to the store; ret */
    };
    struct hr_profile profile = reduced(code, sizeof code);
    assert_int_equal(profile.loop_addresses.count, 4);
    for (int i = 0; i < 4; i++) {
        int element = i < 2 ? 1000 : 999;
        assert_int_equal(profile.loop_addresses.rows[i].address, 8000 + 8 * element);
        assert_int_equal(profile.loop_samples.rows[i].left, 3000 - element);
        assert_int_equal(profile.loop_samples.rows[i].trips, 3000);
    }
    hr_profile_free(&profile);
}

static void a_loop_that_checks_for_errors_is_counted_if_it_runs_to_its_end(void **state) {
    (void)state;
    for (int64_t reached = 100; reached <= 1000; reached += 300) {
        struct hr_loop_sample samples[50];
        for (int64_t i = 0; i < 50; i++)
            samples[i] = (struct hr_loop_sample){.left = 1000 - reached * i / 50, .trips = 1000};
        hr_check_counts(&(struct hr_counter_of_loop){.checks_for_errors = true}, samples, 50);
        assert_int_equal(samples->trips, reached == 1000 ? 1000 : -1);
    }
}

static void any_code_is_reduced(void **state) {
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    size_t samples = 0;
    for (int round = 0; round < 1000; round++) {
        uint8_t code[48];
        for (size_t i = 0; i < sizeof code; i++)
            code[i] = (uint8_t)g_rand_int(random);
        for (size_t i = 14; i < sizeof code; i += 16) {
            code[i] = 0x75; /* jne, backwards */
            code[i + 1] = (uint8_t)-g_rand_int_range(random, 2, (int)i + 3);
        }
        struct hr_profile profile = reduced(code, sizeof code);
        HR_EACH(row, &profile, loop_addresses) {
            assert_in_range(row->sample, 0, profile.loop_samples.count - 1);
            assert_false(profile.loop_streams.rows[row->stream].scattered);
        }
        samples += profile.loop_samples.count;
        hr_profile_free(&profile);
    }
    assert_true(samples > 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rate_is_right_or_unknown),
        cmocka_unit_test(a_sweep_too_large_for_a_period_needs_no_other_proof),
        cmocka_unit_test(a_sweep_of_a_few_periods_has_a_rate_if_memory_is_too_slow_for_more),
        cmocka_unit_test(the_room_between_arrays_does_not_count),
        cmocka_unit_test(a_buffer_that_moves_counts_once),
        cmocka_unit_test(rows_that_are_taken_together_all_count),
        cmocka_unit_test(a_sample_after_the_increment_is_of_the_same_iteration),
        cmocka_unit_test(a_pointer_with_one_home_need_not_be_seen),
        cmocka_unit_test(pointers_with_many_homes_are_not_guessed),
        cmocka_unit_test(a_loop_that_checks_for_errors_is_counted_if_it_runs_to_its_end),
        cmocka_unit_test(any_code_is_reduced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
