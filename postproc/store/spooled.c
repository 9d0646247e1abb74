#include "postproc/store/spooled.h"

#include "postproc/util/scratch.h"
#include "runtime/format/hdf5/file.h"
#include "runtime/format/spool.h"
#include "runtime/format/validate.h"

/* A row may refer to what only a later rank brings, so none can be checked until all are read. */
struct unchecked {
    struct hr_scratch *chains;
    hr_packed *tables[HR_TABLE_COUNT];
    size_t groups[HR_TABLE_COUNT]; /* One for each stretch of rows that name the same rank. */
};

static void keep_chain(void *context, const void *bytes, size_t size) {
    hr_scratch_add(((struct unchecked *)context)->chains, bytes, size);
}

static const void *chain(void *context, size_t number) {
    return hr_scratch_block(((struct unchecked *)context)->chains, number);
}

static void take_tables(void *context, struct hr_profile *batch) {
    struct unchecked *unchecked = context;
    for (enum hr_table_id table = 0; table < HR_TABLE_COUNT; table++) {
        struct hr_rows *held = &batch->tables[table];
        size_t row_size = hr_schema[table].row_size;
        if (!(HR_STREAMED >> table & 1) || held->count == 0)
            continue;
        if (!unchecked->tables[table])
            unchecked->tables[table] = hr_packed_new(row_size);
        for (const char *rows = held->rows; held->count > 0;) {
            size_t count = hr_rows_of_first_rank(table, rows, held->count);
            hr_packed_add(unchecked->tables[table], unchecked->groups[table]++, rows, count);
            rows += count * row_size;
            held->count -= count;
        }
    }
}

/* The check may mend a row, so the rows are packed anew. `intake` may be NULL. */
static bool check_table(const struct unchecked *unchecked, enum hr_table_id table,
                        struct hr_check *check, struct hr_intake *intake, struct hr_error *error) {
    for (size_t group = 0, first = 0, count = 0; group < unchecked->groups[table];
         group++, first += count) {
        g_autofree void *rows = hr_packed_rows(unchecked->tables[table], group, &count);
        if (!hr_check_rows(check, table, rows, first, count, error))
            return false;
        if (intake)
            hr_take_rows(intake, table, rows, count);
    }
    return true;
}

static bool check_tables(struct unchecked *unchecked, struct hr_profile *profile,
                         hr_packed *streamed[HR_TABLE_COUNT], struct hr_error *error) {
    for (enum hr_table_id table = 0; table < HR_TABLE_COUNT; table++)
        if (unchecked->tables[table])
            profile->tables[table] = (struct hr_rows){
                .rows = HR_SKIPPED_ROWS, .count = hr_packed_count(unchecked->tables[table])};
    struct hr_intake intake = hr_start_intake(profile, streamed ? 0 : HR_STREAMED, streamed);
    struct hr_check *check = hr_check_begin(profile, error);
    bool valid = check != NULL;
    for (enum hr_table_id table = 0; valid && table < HR_TABLE_COUNT; table++) {
        valid = check_table(unchecked, table, check, streamed ? &intake : NULL, error);
        g_clear_pointer(&unchecked->tables[table], hr_packed_unref);
    }
    hr_check_end(check);
    return valid;
}

bool hr_load_spool(const char *folder, struct hr_profile *profile,
                   hr_packed *streamed[HR_TABLE_COUNT], struct hr_error *error) {
    struct unchecked unchecked = {.chains = hr_scratch_new()};
    bool loaded =
        hr_spool_merge(folder, &(struct hr_spool_store){&unchecked, keep_chain, chain, take_tables},
                       profile, error);
    hr_scratch_free(unchecked.chains);
    if (loaded && !check_tables(&unchecked, profile, streamed, error))
        loaded = hr_fail(error, "cannot use %s: %s", folder, error->message);
    hr_clear_streamed(unchecked.tables);
    return loaded;
}
