#include "runtime/format/save_schedule.h"
#include "tests/unit/runtime/format/scratch.h"

#include <math.h>

enum { HOUR = 3600, TYPICAL_BYTES = 15000 };

struct save {
    double taken_s, written_s;
};

/* A rank as our thread sees it: it looks once a second, and a little late. */
struct rank {
    struct hr_schedule schedule;
    size_t bytes;
    int step_s;      /* Between two MPI calls. */
    double hangs_at; /* When it makes no more. */
    int second;
};

static struct rank rank_of(int rank, int ranks) {
    return (struct rank){{.rank = rank, .ranks = ranks}, TYPICAL_BYTES, 1, INFINITY, 0};
}

static struct save next_save(struct rank *rank) {
    const double late_s = 0.003;
    while (hr_next_snapshot_s(&rank->schedule, false) >= rank->second + 1)
        if (++rank->second <= rank->hangs_at && rank->second % rank->step_s == 0)
            hr_book_progress(&rank->schedule, rank->second);
    double taken_s = hr_next_snapshot_s(&rank->schedule, false) + late_s;
    return (struct save){taken_s, hr_book_snapshot(&rank->schedule, taken_s, rank->bytes)};
}

static struct save first_save_after(struct rank *rank, double time_s) {
    struct save save;
    do
        save = next_save(rank);
    while (save.taken_s < time_s);
    return save;
}

static int saves_between(struct rank *rank, double start_s, double end_s) {
    int saves = 0;
    for (struct save save = first_save_after(rank, start_s); save.taken_s < end_s; saves++)
        save = next_save(rank);
    return saves;
}

static void expect_times(struct rank rank, const double *times_s) {
    for (; *times_s > 0; times_s++)
        assert_float_equal(next_save(&rank).taken_s, *times_s, 0.01);
}

static void saves_come_less_often_as_a_run_ages(void **state) {
    (void)state;
    struct rank rank = rank_of(0, 2);
    expect_times(rank, (double[]){1, 2, 4, 8, 12, 16, 20, 24, 28, 32, 40, 48, 0});
    assert_int_equal(saves_between(&rank, 2048, 4096), 2048 / 32);
    assert_int_equal(saves_between(&rank, 32768, 65536), 32768 / 256);
}

static void a_job_of_5000_ranks_loses_at_most_10_s_or_2_percent(void **state) {
    (void)state;
    for (int number = 0; number < 5000; number += 499) {
        struct rank rank = rank_of(number, 5000);
        for (struct save last = {0}, next; last.taken_s < 48 * HOUR; last = next) {
            next = next_save(&rank);
            assert_true(next.written_s - last.taken_s <= fmax(10, 0.02 * next.written_s));
        }
    }
}

static void ranks_of_any_size_take_their_snapshots_at_common_times(void **state) {
    (void)state;
    struct rank small = rank_of(1, 20000), large = rank_of(2, 20000);
    large.bytes = 100000;
    first_save_after(&large, 1);
    for (int save = 0; save < 100; save++) {
        double taken_s = next_save(&large).taken_s;
        assert_float_equal(first_save_after(&small, taken_s - 0.01).taken_s, taken_s, 0.01);
    }
}

/* Every second of ten minutes, in the middle of which the whole job hangs. */
static void check_budget(int ranks, size_t most_bytes) {
    enum { SECONDS = 600 };
    double writes[SECONDS] = {0}, bytes[SECONDS] = {0};
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int number = 0; number < ranks; number++) {
        struct rank rank = rank_of(number, ranks);
        rank.hangs_at = 300;
        for (;;) {
            rank.bytes = (size_t)(g_rand_double_range(chance, 0.5, 1) * (double)most_bytes);
            struct save save = next_save(&rank);
            if (save.written_s >= SECONDS)
                break;
            writes[(int)save.written_s]++;
            bytes[(int)save.written_s] += (double)rank.bytes;
        }
    }
    /* Sizes that vary leave the count in one second to chance. */
    const double chance_margin = 1.1;
    for (int second = 0; second < SECONDS; second++) {
        assert_true(writes[second] <= chance_margin * HR_JOB_WRITES_PER_S);
        assert_true(bytes[second] <= chance_margin * HR_JOB_BYTES_PER_S);
    }
}

static void a_job_of_any_width_keeps_to_the_budget(void **state) {
    (void)state;
    check_budget(100000, TYPICAL_BYTES);
    check_budget(20000, 100000);
    check_budget(1000, 500000);
}

static void a_hang_is_saved_within_seconds_at_any_age(void **state) {
    (void)state;
    for (int hangs_at = 5; hangs_at < 48 * HOUR; hangs_at = 2 * hangs_at + 1) {
        struct rank small = rank_of(1, 2), wide = rank_of(99999, 100000);
        small.hangs_at = wide.hangs_at = hangs_at;
        assert_true(first_save_after(&small, hangs_at + 1).written_s <= hangs_at + 5);
        /* One write from each of its ranks takes 20 s, and the last may not yet be paid for. */
        assert_true(first_save_after(&wide, hangs_at + 1).written_s <= hangs_at + 1 + 64 + 20);
    }
    struct rank wide = rank_of(99999, 100000);
    wide.hangs_at = 10 * HOUR;
    assert_true(first_save_after(&wide, 10 * HOUR).written_s <= 10 * HOUR + 4 + 20);
}

static void a_long_hang_is_saved_less_and_less(void **state) {
    (void)state;
    struct rank rank = rank_of(0, 2);
    rank.hangs_at = 10 * HOUR;
    assert_in_range(saves_between(&rank, 10 * HOUR, 11 * HOUR), 20, 50);
}

static void slow_steps_are_no_hang(void **state) {
    (void)state;
    struct rank rank = rank_of(0, 2);
    rank.step_s = 15;
    rank.hangs_at = 15 * 5000;
    assert_int_equal(saves_between(&rank, 32768, 65536), 32768 / 256);
    assert_true(first_save_after(&rank, rank.hangs_at + 15).written_s <= rank.hangs_at + 30);
}

static void a_site_sets_the_interval(void **state) {
    (void)state;
    struct rank rank = rank_of(0, 2);
    rank.schedule.interval_s = 10;
    expect_times(rank, (double[]){0.625, 1.25, 2.5, 5, 10, 20, 30, 40, 0});
    assert_int_equal(saves_between(&rank, 10 * HOUR, 11 * HOUR), 360);
    rank = rank_of(0, 2);
    rank.schedule.interval_s = 0.1;
    expect_times(rank, (double[]){0.1, 0.2, 0.3, 0.4, 0});
    rank.schedule.ranks = 100000;
    assert_in_range(saves_between(&rank, HOUR, 2 * HOUR), 1, HOUR / 20);
    rank.schedule.interval_s = INFINITY;
    assert_true(isinf(hr_next_snapshot_s(&rank.schedule, true)));
}

static void an_urgent_save_waits_only_for_the_budget(void **state) {
    (void)state;
    struct hr_schedule schedule = {.ranks = 100000};
    hr_book_snapshot(&schedule, HOUR, TYPICAL_BYTES);
    assert_float_equal(hr_next_snapshot_s(&schedule, true), HOUR + 20, 0.01);
}

static void one_to_four_ranks_keep_the_heartbeat(void **state) {
    (void)state;
    for (int ranks = 1; ranks <= 200000; ranks += ranks / 2 + 1) {
        int keepers = 0;
        for (int rank = 0; rank < ranks; rank++)
            keepers += hr_keeps_heartbeat(&(struct hr_schedule){.rank = rank, .ranks = ranks});
        assert_in_range(keepers, 1, 4);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saves_come_less_often_as_a_run_ages),
        cmocka_unit_test(a_job_of_5000_ranks_loses_at_most_10_s_or_2_percent),
        cmocka_unit_test(ranks_of_any_size_take_their_snapshots_at_common_times),
        cmocka_unit_test(a_job_of_any_width_keeps_to_the_budget),
        cmocka_unit_test(a_hang_is_saved_within_seconds_at_any_age),
        cmocka_unit_test(a_long_hang_is_saved_less_and_less),
        cmocka_unit_test(slow_steps_are_no_hang),
        cmocka_unit_test(a_site_sets_the_interval),
        cmocka_unit_test(an_urgent_save_waits_only_for_the_budget),
        cmocka_unit_test(one_to_four_ranks_keep_the_heartbeat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
