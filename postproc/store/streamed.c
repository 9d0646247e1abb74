#include "postproc/store/streamed.h"

#include "runtime/format/hdf5/file.h"

const uint64_t HR_STREAMED =
    HR_TABLE_BIT(mpi_sites) | HR_TABLE_BIT(mpi_times) | HR_TABLE_BIT(arrivals) |
    HR_TABLE_BIT(communicators) | HR_TABLE_BIT(traffic) | HR_TABLE_BIT(regions) |
    HR_TABLE_BIT(timeline) | HR_TABLE_BIT(memory_bins) | HR_TABLE_BIT(samples) |
    HR_TABLE_BIT(contexts) | HR_TABLE_BIT(path_times) | HR_TABLE_BIT(mpi_paths) |
    HR_TABLE_BIT(thread_pus) | HR_TABLE_BIT(thread_counters);

struct hr_intake hr_start_intake(const struct hr_profile *profile, uint64_t skipped,
                                 hr_packed *streamed[HR_TABLE_COUNT]) {
    for (int table = 0; table < HR_TABLE_COUNT; table++)
        if ((HR_STREAMED & ~skipped) >> table & 1)
            streamed[table] = hr_packed_new(hr_schema[table].row_size);
    return (struct hr_intake){.profile = profile, .streamed = streamed};
}

size_t hr_rows_of_first_rank(enum hr_table_id table, const void *rows, size_t count) {
    size_t row_size = hr_schema[table].row_size, same = 1;
    while (same < count && memcmp(rows, (const char *)rows + same * row_size, sizeof(int32_t)) == 0)
        same++;
    return same;
}

/* The rows are valid, so their ranks are in order and exist. */
void hr_take_rows(void *context, enum hr_table_id table, const void *rows, size_t count) {
    struct hr_intake *intake = context;
    size_t *rank = &intake->rank[table];
    for (const char *first = rows; count > 0;) {
        while (intake->profile->ranks.rows[*rank].rank < *(const int32_t *)first)
            ++*rank;
        size_t same = hr_rows_of_first_rank(table, first, count);
        hr_packed_add(intake->streamed[table], *rank, first, same);
        first += same * hr_schema[table].row_size;
        count -= same;
    }
}

/* Cuts the ranks' rows into the pieces that the writer asks for. */
struct outlet {
    hr_packed **streamed;
    size_t group, rows_given; /* The group that is next, and how much of it has gone already. */
    char *piece;
};

static void *give_rows(void *context, enum hr_table_id table, size_t first, size_t count) {
    struct outlet *outlet = context;
    size_t row_size = hr_schema[table].row_size;
    if (first == 0)
        outlet->group = outlet->rows_given = 0;
    outlet->piece = g_realloc_n(outlet->piece, count, row_size);
    for (size_t done = 0, in_group = 0; done < count;) {
        g_autofree char *rows = hr_packed_rows(outlet->streamed[table], outlet->group, &in_group);
        size_t part = MIN(count - done, in_group - outlet->rows_given);
        if (part > 0)
            memcpy(outlet->piece + done * row_size, rows + outlet->rows_given * row_size,
                   part * row_size);
        done += part;
        outlet->rows_given += part;
        if (outlet->rows_given == in_group) {
            outlet->group++;
            outlet->rows_given = 0;
        }
    }
    return outlet->piece;
}

bool hr_write_streamed(const char *wanted, const struct hr_profile *profile,
                       hr_packed *streamed[HR_TABLE_COUNT], char written[PATH_MAX],
                       struct hr_error *error) {
    struct outlet outlet = {.streamed = streamed};
    bool done = hr_file_write_from(wanted, profile, &(struct hr_row_source){give_rows, &outlet},
                                   written, error);
    g_free(outlet.piece);
    return done;
}

void hr_clear_streamed(hr_packed *streamed[HR_TABLE_COUNT]) {
    for (int table = 0; table < HR_TABLE_COUNT; table++)
        g_clear_pointer(&streamed[table], hr_packed_unref);
}
