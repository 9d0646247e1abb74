#include "runtime/format/cells.h"
#include "runtime/format/changes.h"
#include "runtime/format/heap.h"
#include "tests/unit/runtime/format/example.h"
#include "tests/unit/runtime/format/scratch.h"

#include <math.h>

static struct hr_error error;

static struct hr_bytes changes(const struct hr_profile *before, const struct hr_profile *now) {
    struct hr_row_hashes old_rows = {0}, new_rows = {0};
    struct hr_bytes out = {0};
    assert_true(hr_hash_rows(before, &old_rows) && hr_hash_rows(now, &new_rows));
    assert_true(hr_write_changes(now, &new_rows, &old_rows, &out));
    hr_heap_free(old_rows.hashes);
    hr_heap_free(new_rows.hashes);
    return out;
}

static void fill_cell(void *cell, const struct hr_column_schema *column, GRand *chance) {
    static const char *const texts[] = {"", "a", "Größe \"1\"\n"};
    if (column->type == HR_TEXT) {
        *(const char **)cell = texts[g_rand_int_range(chance, 0, G_N_ELEMENTS(texts))];
        return;
    }
    int most = g_rand_boolean(chance) ? 1 : g_rand_boolean(chance) ? 2 : 256;
    for (size_t i = 0; i < column->length * hr_type_size(column->type); i++)
        ((unsigned char *)cell)[i] = (unsigned char)g_rand_int_range(chance, 0, most);
}

/* Each table gets some rows of `before`, in any order and number, and some of random bits. */
static void fill_tables(struct hr_profile *profile, const struct hr_profile *before,
                        GRand *chance) {
    for (enum hr_table_id table = 0; table < HR_TABLE_COUNT; table++) {
        const struct hr_table_schema *schema = &hr_schema[table];
        int count = table == HR_TABLE_locations ? 0 : MAX(g_rand_int_range(chance, -4, 20), 0);
        for (int row = 0, old = (int)before->tables[table].count; row < count; row++) {
            char *added = hr_profile_add(profile, table, 1);
            if (old && g_rand_int_range(chance, 0, 4)) {
                int from = g_rand_boolean(chance) ? row % old : g_rand_int_range(chance, 0, old);
                memcpy(added, (char *)before->tables[table].rows + (size_t)from * schema->row_size,
                       schema->row_size);
                continue;
            }
            for (size_t i = 0; i < schema->column_count; i++)
                fill_cell(added + schema->columns[i].offset, &schema->columns[i], chance);
        }
    }
}

static void a_chain_gives_back_every_bit_of_every_table(void **state) {
    (void)state;
    enum { SAVES = 30 };
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    struct hr_profile before = {0};
    struct hr_chain_reader reader = {0};
    struct hr_bytes saves[SAVES];
    for (int save = 0; save < SAVES; save++) {
        struct hr_profile now = {0};
        fill_tables(&now, &before, chance);
        saves[save] = changes(&before, &now);
        assert_true(hr_read_changes(&reader, saves[save].bytes, saves[save].size, &error));
        assert_true(hr_same_profiles(&reader.profile, &now));
        hr_profile_free(&before);
        before = now;
    }
    for (int save = 0; save < SAVES; save++)
        hr_heap_free(saves[save].bytes);
    hr_profile_free(&before);
    hr_profile_free(&reader.profile);
}

static void the_cells_of_each_table_fit(void **state) {
    (void)state;
    for (enum hr_table_id table = 0; table < HR_TABLE_COUNT; table++) {
        size_t cells = 0;
        for (size_t i = 0; i < hr_schema[table].column_count; i++)
            cells += hr_schema[table].columns[i].length;
        assert_in_range(cells, 1, HR_MOST_CELLS);
    }
}

static void only_the_rows_that_changed_are_stored(void **state) {
    (void)state;
    struct hr_profile before = {0}, now = {0};
    hr_example_rank(&before, 0, 1, 10000);
    hr_example_rank(&now, 0, 1, 10001);
    now.samples.rows[5000].samples++;
    struct hr_bytes bytes = changes(&before, &now);
    assert_in_range(bytes.size, 1, sizeof(struct hr_sample));
    hr_heap_free(bytes.bytes);
    hr_profile_free(&before);
    hr_profile_free(&now);
}

static void every_prefix_is_refused_and_so_are_changes_to_nothing(void **state) {
    (void)state;
    struct hr_profile profile = {0};
    hr_example_rank(&profile, 1, 2, 3);
    struct hr_bytes whole = changes(&(struct hr_profile){0}, &profile);
    for (size_t kept = 0; kept <= whole.size; kept++) {
        struct hr_chain_reader reader = {0};
        assert_int_equal(hr_read_changes(&reader, whole.bytes, kept, &error), kept == whole.size);
        hr_profile_free(&reader.profile);
    }
    struct hr_bytes same = changes(&profile, &profile);
    struct hr_chain_reader reader = {0};
    assert_false(hr_read_changes(&reader, same.bytes, same.size, &error));
    hr_profile_free(&reader.profile);
    hr_heap_free(whole.bytes);
    hr_heap_free(same.bytes);
    hr_profile_free(&profile);
}

static void tables_and_columns_of_other_releases_are_matched_by_name(void **state) {
    (void)state;
    struct hr_profile profile = {0};
    hr_example_rank(&profile, 1, 2, 3);
    struct hr_bytes whole = changes(&(struct hr_profile){0}, &profile);
    struct hr_bytes same = changes(&profile, &profile);
    hr_rename_in_descriptions((char *)whole.bytes, whole.size);
    struct hr_chain_reader reader = {0};
    assert_true(hr_read_changes(&reader, whole.bytes, whole.size, &error));
    assert_true(hr_read_changes(&reader, same.bytes, same.size, &error));
    assert_true(hr_lacks_what_was_renamed(&reader.profile, &profile));
    hr_profile_free(&reader.profile);
    hr_heap_free(whole.bytes);
    hr_heap_free(same.bytes);
    hr_profile_free(&profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cells_of_each_table_fit),
        cmocka_unit_test(a_chain_gives_back_every_bit_of_every_table),
        cmocka_unit_test(only_the_rows_that_changed_are_stored),
        cmocka_unit_test(every_prefix_is_refused_and_so_are_changes_to_nothing),
        cmocka_unit_test(tables_and_columns_of_other_releases_are_matched_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
