#include "postproc/util/packed.h"
#include "postproc/util/scratch.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmocka.h>

enum { GROUPS = 300, WORDS = 75, SOME_BLOCKS = 100000 };

struct row {
    uint32_t words[WORDS];
};

/* Every seventh group is empty, and one is larger than a block. */
static size_t rows_in(size_t group) { return group == 100 ? 2000 : group % 7 * (group % 11 + 1); }

/* Words that never vary, that vary by group, by row, and only in a group's last row. */
static struct row row_of(size_t group, size_t index) {
    struct row row;
    for (uint32_t word = 0; word < WORDS; word++) {
        const size_t values[] = {word, group, index * 2654435761U + word,
                                 index + 1 == rows_in(group)};
        row.words[word] = (uint32_t)values[(word + group / 50) % 4];
    }
    return row;
}

/* In pieces of 1 to 3 rows. */
static hr_packed *new_table(void) {
    hr_packed *table = hr_packed_new(sizeof(struct row));
    for (size_t group = 0; group < GROUPS; group++)
        for (size_t first = 0, count; first < rows_in(group); first += count) {
            count = MIN(1 + first % 3, rows_in(group) - first);
            struct row rows[3];
            for (size_t i = 0; i < count; i++)
                rows[i] = row_of(group, first + i);
            hr_packed_add(table, group, rows, count);
        }
    return table;
}

static void assert_is_row(const struct row *found, size_t group, size_t index) {
    struct row wanted = row_of(group, index);
    assert_memory_equal(found, &wanted, sizeof wanted);
}

static void assert_whole(const hr_packed *table) {
    size_t all = 0;
    for (size_t turn = 0; turn < GROUPS; turn++) {
        size_t group = turn * 97 % GROUPS, count = 0;
        g_autofree struct row *rows = hr_packed_rows(table, group, &count);
        assert_int_equal(count, rows_in(group));
        for (size_t i = 0; i < count; i++) {
            assert_is_row(&rows[i], group, i);
            assert_is_row(&HR_PACKED_ROW(struct row, table, group, i), group, i);
        }
        all += count;
    }
    assert_int_equal(hr_packed_count(table), all);
    size_t group = 0, index = 0, beyond = 1;
    HR_PACKED_SCAN(struct row, row, table) {
        for (; index == rows_in(group); index = 0)
            group++;
        assert_is_row(row, group, index++);
        all--;
    }
    assert_int_equal(all, 0);
    assert_null(hr_packed_rows(table, GROUPS, &beyond));
    assert_int_equal(beyond, 0);
}

/* Returns how much memory the table took. */
static gint64 try_with(gint64 memory) {
    hr_scratch_memory_left = memory;
    hr_packed *table = new_table();
    gint64 taken = memory - hr_scratch_memory_left;
    assert_whole(table);
    hr_packed_unref(table);
    assert_int_equal(hr_scratch_memory_left, memory);
    return taken;
}

static void rows_come_back_from_memory_and_from_the_disk(void **state) {
    (void)state;
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_setenv("TMPDIR", folder, TRUE);
    assert_true(try_with(G_MAXINT32) > SOME_BLOCKS);
    assert_in_range(try_with(SOME_BLOCKS), 1, SOME_BLOCKS);
    assert_int_equal(try_with(0), 0);
    assert_int_equal(g_rmdir(folder), 0); /* So it is empty. */
    g_setenv("TMPDIR", g_get_tmp_dir(), TRUE);
}

static void rows_stay_in_memory_if_the_disk_fails(void **state) {
    (void)state;
    gint64 all = try_with(G_MAXINT32);
    g_setenv("TMPDIR", "/dev/null/none", TRUE);
    assert_int_equal(try_with(0), all);
    g_setenv("TMPDIR", g_get_tmp_dir(), TRUE);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){SOME_BLOCKS, before.rlim_max});
    gint64 taken = try_with(0);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_in_range(taken, all - SOME_BLOCKS, all - 1);
}

static void files_leave_descriptors_for_the_output(void **state) {
    (void)state;
    enum { DESCRIPTORS = 32 };
    struct rlimit before;
    getrlimit(RLIMIT_NOFILE, &before);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, before.rlim_max});
    hr_scratch_memory_left = 0;
    struct hr_scratch *scratches[DESCRIPTORS];
    for (int i = 0; i < DESCRIPTORS; i++)
        hr_scratch_add(scratches[i] = hr_scratch_new(), &i, sizeof i);
    FILE *output = fopen("/dev/null", "w");
    setrlimit(RLIMIT_NOFILE, &before);
    assert_non_null(output);
    fclose(output);
    for (int i = 0; i < DESCRIPTORS; i++) {
        assert_memory_equal(hr_scratch_block(scratches[i], 0), &i, sizeof i);
        hr_scratch_free(scratches[i]);
    }
}

static void a_closed_stderr_stays_out_of_the_file(void **state) {
    (void)state;
    int saved = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(STDERR_FILENO);
    hr_scratch_memory_left = 0;
    struct hr_scratch *scratch = hr_scratch_new();
    hr_scratch_add(scratch, "first", sizeof "first");
    fputs("a message\n", stderr);
    hr_scratch_add(scratch, "second", sizeof "second");
    g_autofree char *second = g_strndup(hr_scratch_block(scratch, 1), sizeof "second");
    hr_scratch_free(scratch);
    dup2(saved, STDERR_FILENO);
    close(saved);
    assert_string_equal(second, "second");
}

static void scans_of_one_table_do_not_disturb_each_other(void **state) {
    (void)state;
    g_autoptr(hr_packed) array = hr_packed_new(sizeof(uint64_t));
    const uint64_t count = 300;
    for (uint64_t i = 0; i < count; i++) {
        hr_packed_append(array, &i);
        assert_int_equal(*(const uint64_t *)hr_packed_at(array, i / 2), i / 2);
    }
    uint64_t sum = 0;
    HR_PACKED_SCAN(uint64_t, outer, array) {
        HR_PACKED_SCAN(uint64_t, inner, array) {
            if (*inner == *outer)
                break;
            sum++;
        }
    }
    assert_int_equal(sum, count * (count - 1) / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_back_from_memory_and_from_the_disk),
        cmocka_unit_test(rows_stay_in_memory_if_the_disk_fails),
        cmocka_unit_test(files_leave_descriptors_for_the_output),
        cmocka_unit_test(a_closed_stderr_stays_out_of_the_file),
        cmocka_unit_test(scans_of_one_table_do_not_disturb_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
