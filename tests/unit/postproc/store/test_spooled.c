/* A spool that goes through batches and temporary files gives the profile that its ranks saved. */
#include "postproc/store/recovery.h"
#include "postproc/store/spooled.h"
#include "postproc/util/scratch.h"
#include "runtime/format/hdf5/file.h"
#include "runtime/format/publish.h"
#include "runtime/format/spool.h"
#include "tests/unit/runtime/format/example.h"
#include "tests/unit/runtime/format/scratch.h"

#include <sys/stat.h>

#define FOLDER "a.h5.spool-1"

/* The samples fill several batches of the reader and several chunks of the file. */
enum { RANKS = 40, NODES = 3, SAMPLES = 6000, MISSING = 7, IDLE = 20, MOVED = 33 };

static struct hr_error error;

static void save(struct hr_profile *snapshot, int node) {
    g_autofree char *name = g_strdup_printf("n%d", node % NODES);
    struct hr_spool spool;
    assert_true(hr_spool_open(&spool, "a.h5", "1", name, &error));
    assert_true(hr_spool_save(&spool, snapshot, &error));
    hr_spool_close(&spool);
    hr_profile_free(snapshot);
}

static void add_rank(struct hr_profile *profile, int rank) {
    hr_example_rank(profile, rank, RANKS, rank == IDLE ? 0 : SAMPLES + rank);
}

/* Ranks go round the nodes, and one has also left an older snapshot on another node. */
static void save_job(struct hr_profile *expected) {
    struct hr_profile snapshot = {0};
    hr_example_rank(&snapshot, MOVED, RANKS, 2 * SAMPLES);
    save(&snapshot, MOVED + 1);
    for (int rank = 0; rank < RANKS; rank++) {
        if (rank == MISSING)
            continue;
        add_rank(expected, rank);
        add_rank(&snapshot, rank);
        save(&snapshot, rank);
    }
    assert_true(hr_profile_list_locations(expected));
}

static void assert_recovers(const struct hr_profile *expected, gint64 memory) {
    struct hr_profile profile = {0};
    hr_packed *streamed[HR_TABLE_COUNT] = {0};
    char written[PATH_MAX];
    hr_scratch_memory_left = memory;
    assert_true(hr_load_spool(FOLDER, &profile, streamed, &error));
    assert_true(hr_write_streamed("a.h5", &profile, streamed, written, &error));
    hr_clear_streamed(streamed);
    hr_profile_free(&profile);
    assert_int_equal(hr_scratch_memory_left, memory);
    assert_true(hr_file_read(written, &profile, &error));
    assert_true(hr_same_profiles(&profile, expected));
    hr_profile_free(&profile);
}

static void the_profile_is_the_same_from_memory_and_from_the_disk(void **state) {
    (void)state;
    struct hr_profile expected = {0};
    save_job(&expected);
    assert_recovers(&expected, G_MAXINT32);
    assert_recovers(&expected, 0);
    hr_profile_free(&expected);
}

/* Two ranks with 3 samples each, of which the last is as given. */
static void save_odd_sample(int32_t rank, double cpu_s) {
    struct hr_profile snapshot = {0};
    hr_example_rank(&snapshot, 0, 2, 3);
    save(&snapshot, 0);
    hr_example_rank(&snapshot, 1, 2, 3);
    snapshot.samples.rows[2].rank = rank;
    snapshot.samples.rows[2].cpu_s = cpu_s;
    save(&snapshot, 1);
}

static void packed_rows_are_checked(void **state) {
    (void)state;
    const struct {
        int32_t rank;
        double cpu_s;
        const char *cause;
    } cases[] = {{1, -1, "cpu_s in row 5 of /samples is negative"},
                 {0, 1, "row 5 of /samples is out of order"},
                 {-9, 1, "rank in row 5 of /samples refers to nothing"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct hr_recovery recovery;
        save_odd_sample(cases[i].rank, cases[i].cpu_s);
        assert_false(hr_recover_spool(FOLDER, NULL, HR_JOB_ENDED, &recovery, &error));
        assert_non_null(strstr(error.message, cases[i].cause));
        hr_profile_free(&recovery.profile);
    }
}

static void packed_rows_are_mended(void **state) {
    (void)state;
    struct hr_profile profile = {0};
    hr_packed *streamed[HR_TABLE_COUNT] = {0};
    save_odd_sample(1, -1e-9);
    assert_true(hr_load_spool(FOLDER, &profile, streamed, &error));
    assert_true(HR_PACKED_ROW(struct hr_sample, streamed[HR_TABLE_samples], 1, 2).cpu_s == 0);
    hr_clear_streamed(streamed);
    hr_profile_free(&profile);
}

static void the_draft_of_an_interrupted_recovery_goes_with_the_next(void **state) {
    (void)state;
    struct hr_profile profile = {0};
    struct hr_recovery recovery;
    char draft[PATH_MAX];
    save_odd_sample(1, 1);
    assert_int_equal(mkdir("other", 0700), 0);
    assert_true(hr_load_spool(FOLDER, &profile, NULL, &error));
    assert_true(hr_write_draft("other/b.h5", &profile, "cut", 3, draft, &error));
    assert_true(hr_recover_spool(FOLDER, "other/b.h5", HR_JOB_ENDED, &recovery, &error));
    assert_int_equal(hr_count_entries("other"), 1);
    hr_profile_free(&recovery.profile);
    hr_profile_free(&profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HR_SCRATCH_TEST(the_profile_is_the_same_from_memory_and_from_the_disk),
        HR_SCRATCH_TEST(packed_rows_are_checked),
        HR_SCRATCH_TEST(packed_rows_are_mended),
        HR_SCRATCH_TEST(the_draft_of_an_interrupted_recovery_goes_with_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
