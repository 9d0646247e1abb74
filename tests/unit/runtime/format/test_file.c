#include "runtime/format/hdf5/file.h"
#include "runtime/format/hdf5/file_layout.h"
#include "runtime/format/output_name.h"
#include "runtime/format/publish.h"
#include "tests/unit/runtime/format/example.h"
#include "tests/unit/runtime/format/scratch.h"

#include <sys/resource.h>
#include <unistd.h>

static struct hr_error error;
static char written[PATH_MAX];

static void assert_reads_as(const char *path, const struct hr_profile *expected) {
    struct hr_profile read = {0};
    assert_true(hr_file_read(path, &read, &error));
    assert_true(hr_same_profiles(&read, expected));
    hr_profile_free(&read);
}

static void tables_of_several_chunks_come_back(void **state) {
    (void)state;
    struct hr_profile profile = {0};
    for (int rank = 0; rank < 3; rank++)
        hr_example_rank(&profile, rank, 4, 9000);
    g_autofree char *longest = g_strnfill(HR_MAX_TEXT - 1, 'x');
    profile.run.rows->comment = longest;
    assert_true(hr_file_write("a.h5", &profile, written, &error));
    assert_reads_as("a.h5", &profile);
    hr_profile_free(&profile);
}

static void every_table_fits_a_layout(void **state) {
    (void)state;
    for (int table = 0; table < HR_TABLE_COUNT; table++)
        assert_in_range(hr_schema[table].column_count, 1, HR_MAX_COLUMNS);
}

static void taken_names_get_a_number(void **state) {
    (void)state;
    const char *names[][2] = {{"a.h5", "a.h5"}, {"a.h5", "a-1.h5"}, {"a.h5", "a-2.h5"},
                              {"./b", "./b"},   {"./b", "./b-1"},   {".c", ".c"},
                              {".c", ".c-1"}};
    struct hr_profile profile = {0};
    hr_example_rank(&profile, 0, 1, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        assert_true(hr_file_write(names[i][0], &profile, written, &error));
        assert_string_equal(written, names[i][1]);
    }
    assert_int_equal(hr_count_entries("."), G_N_ELEMENTS(names));
    hr_profile_free(&profile);
}

static void a_failed_write_leaves_nothing(void **state) {
    (void)state;
    struct hr_profile profile = {0};
    hr_example_rank(&profile, 0, 1, 1);
    assert_false(hr_file_write("missing/a.h5", &profile, written, &error));
    assert_string_equal(error.message, "cannot write missing/a.h5: No such file or directory");
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max});
    bool done = hr_file_write("a.h5", &profile, written, &error);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_false(done);
    assert_string_equal(error.message, "cannot write a.h5: File too large");
    assert_int_equal(hr_count_entries("."), 0);
    hr_profile_free(&profile);
}

static void drafts_of_other_runs_stay(void **state) {
    (void)state;
    struct hr_profile ours = {0}, theirs = {0};
    hr_example_rank(&ours, 0, 2, 0);
    hr_example_rank(&theirs, 1, 2, 0);
    assert_true(hr_write_draft("a.h5", &ours, "x", 1, written, &error));
    assert_true(hr_write_draft("a.h5", &theirs, "x", 1, written, &error));
    hr_remove_drafts("a.h5", &ours);
    assert_int_equal(hr_count_entries("."), 1);
    assert_int_equal(access(written, F_OK), 0);
    hr_profile_free(&ours);
    hr_profile_free(&theirs);
}

static void patterns_expand(void **state) {
    (void)state;
    g_unsetenv("SLURM_JOB_ID");
    assert_true(hr_output_name("%e-%j-%p-100%%-%q%", "app", 42, written));
    assert_string_equal(written, "app-42-42-100%-%q%");
    g_setenv("SLURM_JOB_ID", "7", TRUE);
    g_setenv("SLURM_STEP_ID", "3", TRUE);
    assert_true(hr_output_name("%j.%s", "app", 42, written));
    assert_string_equal(written, "7.3");
    g_setenv("SLURM_JOB_ACCOUNT", "", TRUE);
    g_setenv("TZ", "UTC", TRUE);
    tzset();
    assert_true(hr_output_name_at(86400L * 40, "%a/%F/%Y.%m.%d/%%u/%e", "", 42, written));
    assert_string_equal(written, "none/1970-02-10/1970.02.10/%u/_");
    g_autofree char *endless = g_strnfill(PATH_MAX, 'x');
    assert_false(hr_output_name("%e", endless, 42, written));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HR_SCRATCH_TEST(tables_of_several_chunks_come_back),
        cmocka_unit_test(every_table_fits_a_layout),
        HR_SCRATCH_TEST(taken_names_get_a_number),
        HR_SCRATCH_TEST(a_failed_write_leaves_nothing),
        HR_SCRATCH_TEST(drafts_of_other_runs_stay),
        cmocka_unit_test(patterns_expand),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
