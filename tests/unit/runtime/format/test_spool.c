#include "runtime/format/pack.h"
#include "runtime/format/spool.h"
#include "tests/unit/runtime/format/example.h"
#include "tests/unit/runtime/format/scratch.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "a.h5.spool-1"

static struct hr_error error;

static struct hr_spool open_spool(const char *node) {
    struct hr_spool spool;
    assert_true(hr_spool_open(&spool, "a.h5", "1", node, &error));
    return spool;
}

/* The number of samples tells snapshots apart. */
static bool save(struct hr_spool *spool, int rank, int samples) {
    struct hr_profile snapshot = {0};
    hr_example_rank(&snapshot, rank, 4, samples);
    bool saved = hr_spool_save(spool, &snapshot, &error);
    hr_profile_free(&snapshot);
    return saved;
}

static size_t samples_in_spool(void) {
    struct hr_profile profile = {0};
    assert_true(hr_spool_read(FOLDER, &profile, &error));
    size_t samples = profile.samples.count;
    hr_profile_free(&profile);
    return samples;
}

static struct stat status_of(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status;
}

static void packing_round_trips_and_refuses_every_prefix(void **state) {
    (void)state;
    struct hr_profile profile = {0}, copy = {0};
    hr_example_rank(&profile, 1, 2, 3);
    size_t size;
    char *bytes = hr_pack(&profile, true, &size);
    for (size_t kept = 0; kept <= size; kept++) {
        hr_profile_free(&copy);
        assert_int_equal(hr_unpack(bytes, kept, &copy, &error), kept == size);
    }
    assert_true(hr_same_profiles(&profile, &copy));
    hr_profile_free(&copy);
    bytes[0] ^= 1;
    assert_false(hr_unpack(bytes, size, &copy, &error));
    assert_non_null(strstr(error.message, "another version"));
    free(bytes);
    hr_profile_free(&profile);
}

static void tables_and_columns_of_other_releases_are_matched_by_name(void **state) {
    (void)state;
    struct hr_profile profile = {0}, copy = {0};
    hr_example_rank(&profile, 1, 2, 3);
    size_t size;
    char *bytes = hr_pack(&profile, true, &size);
    hr_rename_in_descriptions(bytes, size);
    assert_true(hr_unpack(bytes, size, &copy, &error));
    assert_true(hr_lacks_what_was_renamed(&copy, &profile));
    free(bytes);
    hr_profile_free(&copy);
    hr_profile_free(&profile);
}

static void ranks_share_one_private_file_for_each_node(void **state) {
    (void)state;
    struct hr_spool spools[] = {open_spool("n0"), open_spool("n0"), open_spool("n1")};
    const int ranks[] = {3, 0, 1};
    assert_true(spools[0].made_folder && !spools[1].made_folder && !spools[2].made_folder);
    assert_true(spools[0].made_file && !spools[1].made_file && spools[2].made_file);
    for (int samples = 0; samples <= 500; samples += 50)
        for (int i = 0; i < 3; i++)
            assert_true(save(&spools[i], ranks[i], samples));
    struct hr_profile read = {0}, expected = {0};
    for (int rank = 0; rank < 4; rank++)
        if (rank != 2)
            hr_example_rank(&expected, rank, 4, 500);
    hr_profile_list_locations(&expected);
    assert_true(hr_spool_read(FOLDER, &read, &error));
    assert_true(hr_same_profiles(&read, &expected));
    assert_int_equal(hr_count_entries(FOLDER), 2);
    assert_int_equal(status_of(FOLDER).st_mode & 0777, 0700);
    assert_int_equal(status_of(FOLDER "/node-n0").st_mode & 0777, 0600);
    for (int i = 0; i < 3; i++)
        hr_spool_close(&spools[i]);
    hr_spool_remove(FOLDER);
    assert_int_equal(hr_count_entries("."), 0);
    hr_profile_free(&read);
    hr_profile_free(&expected);
}

static void a_torn_snapshot_gives_way_to_the_one_before(void **state) {
    (void)state;
    struct hr_spool spool = open_spool("n0");
    for (int samples = 1; samples <= 5; samples++)
        assert_true(save(&spool, 0, samples));
    assert_int_equal(samples_in_spool(), 5);
    off_t end = spool.region.start + (off_t)spool.region.used;
    assert_int_equal(pwrite(spool.descriptor, "torn", 4, end - 20), 4);
    assert_int_equal(samples_in_spool(), 4);
    hr_spool_close(&spool);
}

static void a_reused_descriptor_is_left_alone(void **state) {
    (void)state;
    struct hr_spool spool = open_spool("n0");
    assert_true(save(&spool, 0, 1));
    int taken = spool.descriptor, programs = open("results", O_WRONLY | O_CREAT, 0600);
    assert_int_equal(dup2(programs, taken), taken);
    assert_true(save(&spool, 0, 2));
    hr_spool_close(&spool);
    assert_int_equal(samples_in_spool(), 2);
    assert_int_equal(status_of("results").st_size, 0);
    assert_int_equal(close(taken), 0);
    close(programs);
}

static void a_low_descriptor_is_only_held_in_reserve(void **state) {
    (void)state;
    int low = dup(STDERR_FILENO);
    close(low);
    struct hr_spool spool = open_spool("n0");
    int reserve = spool.reserve;
    assert_true(reserve <= low + 1 && spool.descriptor > low + 1 && save(&spool, 0, 3));
    hr_spool_close(&spool);
    assert_true(fcntl(reserve, F_GETFD) < 0);
    assert_int_equal(samples_in_spool(), 3);
}

static void a_size_limit_raises_no_signal_and_loses_no_other_rank(void **state) {
    (void)state;
    struct hr_spool first = open_spool("n0"), second = open_spool("n0");
    assert_true(save(&first, 0, 1));
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){10001, before.rlim_max});
    bool cut_short = !save(&first, 0, 1000), refused = !save(&first, 0, 1000);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_true(cut_short && refused);
    assert_non_null(strstr(error.message, "File too large"));
    assert_true(save(&second, 1, 2000));
    assert_int_equal(samples_in_spool(), 2001);
    hr_spool_close(&first);
    hr_spool_close(&second);
}

static void links_are_not_followed(void **state) {
    (void)state;
    struct hr_spool spool;
    assert_int_equal(mkdir("other", 0700) | symlink("other", FOLDER), 0);
    assert_false(hr_spool_open(&spool, "a.h5", "1", "n0", &error));
    assert_int_equal(unlink(FOLDER) | mkdir(FOLDER, 0700), 0);
    assert_int_equal(symlink("../other/file", FOLDER "/node-n0"), 0);
    assert_false(hr_spool_open(&spool, "a.h5", "1", "n0", &error));
    assert_int_equal(hr_count_entries("other"), 0);
}

static void another_users_folder_is_refused(void **state) {
    (void)state;
    assert_int_equal(mkdir(FOLDER, 0777), 0);
    if (chown(FOLDER, geteuid() + 1, (gid_t)-1) != 0) {
        print_message("Only root can give a folder away\n");
        skip();
    }
    struct hr_spool spool;
    assert_false(hr_spool_open(&spool, "a.h5", "1", "n0", &error));
    assert_string_equal(error.message, FOLDER " belongs to another user");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packing_round_trips_and_refuses_every_prefix),
        cmocka_unit_test(tables_and_columns_of_other_releases_are_matched_by_name),
        HR_SCRATCH_TEST(ranks_share_one_private_file_for_each_node),
        HR_SCRATCH_TEST(a_torn_snapshot_gives_way_to_the_one_before),
        HR_SCRATCH_TEST(a_reused_descriptor_is_left_alone),
        HR_SCRATCH_TEST(a_low_descriptor_is_only_held_in_reserve),
        HR_SCRATCH_TEST(a_size_limit_raises_no_signal_and_loses_no_other_rank),
        HR_SCRATCH_TEST(links_are_not_followed),
        HR_SCRATCH_TEST(another_users_folder_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
