/* A write that stops at any byte, by a kill or a full disk, leaves the save before it readable. */
#include "runtime/format/spool.h"
#include "tests/unit/runtime/format/example.h"
#include "tests/unit/runtime/format/scratch.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FOLDER "a.h5.spool-1"
#define NODE_FILE FOLDER "/node-n0"

static struct hr_error error;

/* The spool's writes come here, and store only this many more bytes. */
static size_t room = SIZE_MAX;

static ssize_t write_some(long call, int descriptor, const void *bytes, size_t size, off_t offset) {
    if (room == 0) {
        errno = ENOSPC;
        return -1;
    }
    size = MIN(size, room);
    room -= size;
    return syscall(call, descriptor, bytes, size, offset);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ssize_t write(int descriptor, const void *bytes, size_t size) {
    return write_some(SYS_write, descriptor, bytes, size, 0);
}

ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset) {
    return write_some(SYS_pwrite64, descriptor, bytes, size, offset);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

struct writer {
    struct hr_spool spool;
    struct hr_profile now;
    struct hr_profile readable; /* What a reader must find of it. */
};

static void start(struct writer *writer, int rank, int samples) {
    *writer = (struct writer){0};
    assert_true(hr_spool_open(&writer->spool, "a.h5", "1", "n0", &error));
    hr_example_rank(&writer->now, rank, 2, samples);
}

static void stop(struct writer *writer) {
    hr_spool_close(&writer->spool);
    hr_profile_free(&writer->now);
    hr_profile_free(&writer->readable);
}

/* Rows change, come, go and move, and so does a whole table. */
static void run_on(struct hr_profile *profile, GRand *chance, int most_samples) {
    profile->ranks.rows->total_s += 1;
    for (int changes = g_rand_int_range(chance, 1, most_samples); changes > 0; changes--) {
        int count = (int)profile->samples.count;
        struct hr_sample *rows = profile->samples.rows;
        struct hr_sample *row = &rows[g_rand_int_range(chance, 0, count)], copy = *row;
        int change = g_rand_int_range(chance, 0, 8);
        if (change < 2 && count < most_samples) {
            copy.offset = g_rand_int(chance) % 4096 * (uint64_t)change;
            *HR_ADD(profile, samples) = copy;
        } else if (change == 2 && count > 1) {
            *row = rows[--profile->samples.count];
        } else {
            row->samples++;
            row->cpu_s += g_rand_double(chance) / 1000;
        }
    }
    profile->notes.count = 0;
    if (g_rand_boolean(chance))
        hr_profile_note(profile, HR_NOTE_EXPLAINS, "samples", g_rand_boolean(chance) ? "a" : "");
}

static bool spool_holds(const struct hr_profile *first, const struct hr_profile *second) {
    struct hr_profile read = {0}, expected = {0};
    hr_profile_merge(&expected, first, true);
    hr_profile_merge(&expected, second, true);
    hr_profile_distinct(&expected);
    hr_profile_list_locations(&expected);
    assert_true(hr_spool_read(FOLDER, &read, &error));
    bool same = hr_same_profiles(&read, &expected);
    hr_profile_free(&read);
    hr_profile_free(&expected);
    return same;
}

static bool write_only(struct writer *writer, size_t bytes) {
    size_t size = writer->spool.prepared.record.size;
    room = bytes;
    bool written = hr_spool_write(&writer->spool, &error);
    room = SIZE_MAX;
    assert_int_equal(written, bytes >= size);
    return written;
}

static void expect_new_save(struct writer *writer) {
    hr_profile_free(&writer->readable);
    hr_profile_merge(&writer->readable, &writer->now, true);
}

static off_t file_size(void) {
    struct stat status;
    assert_int_equal(stat(NODE_FILE, &status), 0);
    return status.st_size;
}

/* A write that stops short may still leave a whole record: what it lacks can be padding, or equal
 * to the bytes that lay there. */
static void check_after_fault(struct writer *writer, const struct hr_profile *first,
                              const struct hr_profile *second) {
    if (spool_holds(first, second))
        return;
    expect_new_save(writer);
    assert_true(spool_holds(first, second));
}

static void cut_at_every_byte(struct writer *writer) {
    const struct hr_profile none = {0};
    off_t before = file_size();
    bool is_new = false;
    for (size_t bytes = 0; !is_new; bytes++) {
        assert_int_equal(truncate(NODE_FILE, before), 0);
        assert_true(hr_spool_prepare(&writer->spool, &writer->now, &error));
        bool written = write_only(writer, bytes);
        is_new = !spool_holds(&writer->readable, &none);
        assert_true(is_new || !written);
    }
    assert_true(spool_holds(&writer->now, &none));
}

static void each_way_of_writing_may_stop_at_every_byte(void **state) {
    (void)state;
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    struct writer writer;
    start(&writer, 0, 4);
    bool was_cut[HR_CLAIMS_REGION + 1] = {0};
    for (int save = 0; save < 100; save++) {
        run_on(&writer.now, chance, 8);
        assert_true(hr_spool_prepare(&writer.spool, &writer.now, &error));
        if (save > 0 && !was_cut[writer.spool.prepared.way]) {
            was_cut[writer.spool.prepared.way] = true;
            cut_at_every_byte(&writer);
        }
        assert_true(hr_spool_save(&writer.spool, &writer.now, &error));
        expect_new_save(&writer);
    }
    assert_true(was_cut[HR_CONTINUES_CHAIN] && was_cut[HR_REUSES_SPARE] &&
                was_cut[HR_CLAIMS_REGION]);
    stop(&writer);
}

static void two_ranks_go_on_through_random_faults(void **state) {
    (void)state;
    for (guint32 seed = 0; seed < 4; seed++) {
        g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
        struct writer writers[2];
        for (int rank = 0; rank < 2; rank++) {
            start(&writers[rank], rank, 1);
            assert_true(hr_spool_save(&writers[rank].spool, &writers[rank].now, &error));
            expect_new_save(&writers[rank]);
        }
        for (int save = 0; save < 200; save++) {
            struct writer *writer = &writers[g_rand_boolean(chance)];
            run_on(&writer->now, chance, 2 + 3 * save);
            int size = (int)hr_spool_prepare(&writer->spool, &writer->now, &error);
            if (g_rand_int_range(chance, 0, 10) == 0)
                continue; /* An ending overtakes a snapshot that waits for its turn. */
            if (write_only(writer, (size_t)g_rand_int_range(chance, 0, 3 * size)))
                expect_new_save(writer);
            check_after_fault(writer, &writers[0].readable, &writers[1].readable);
        }
        stop(&writers[0]);
        stop(&writers[1]);
        hr_spool_remove(FOLDER);
    }
}

static void the_file_stops_growing_when_the_tables_do(void **state) {
    (void)state;
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    struct writer writer;
    start(&writer, 0, 1);
    off_t settled = 0;
    for (int save = 0; save < 1000; save++) {
        run_on(&writer.now, chance, 300);
        assert_true(hr_spool_save(&writer.spool, &writer.now, &error));
        settled = save == 200 ? file_size() : settled;
    }
    assert_int_equal(file_size(), settled);
    assert_true(spool_holds(&writer.now, &(struct hr_profile){0}));
    stop(&writer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HR_SCRATCH_TEST(each_way_of_writing_may_stop_at_every_byte),
        HR_SCRATCH_TEST(two_ranks_go_on_through_random_faults),
        HR_SCRATCH_TEST(the_file_stops_growing_when_the_tables_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
