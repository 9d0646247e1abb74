#include "runtime/format/validate_times.h"

#include <stdlib.h>
#include <string.h>

enum extent {
    OF_A_ROW,
    OF_A_THREAD, /* The sum over a thread's rows. */
    OF_A_RANK,   /* The sum over a rank's rows, for each of its threads. */
};

/* A whole profile is refused, so a bound must hold for all that any release has written. Only the
 * states and MPI's times keep strictly to the window. The rest may hold some of the start or of
 * pauses, and so has the process's life for a bound. The wall time of a region has none, since that
 * of a recursive one is summed over its depth. */
enum bound { WINDOW, LIFE };

/* A table may have only one limit on a sum. */
static const struct limit {
    enum hr_table_id table;
    const char *column; /* NULL for the sum of the states. */
    enum extent extent;
    enum bound bound;
} limits[] = {
    {HR_TABLE_threads, NULL, OF_A_ROW, WINDOW},
    {HR_TABLE_threads, "cpu_s", OF_A_ROW, LIFE},
    {HR_TABLE_threads, "system_s", OF_A_ROW, LIFE},
    {HR_TABLE_threads, "useful_cpu_s", OF_A_ROW, LIFE},
    {HR_TABLE_threads, "futex_s", OF_A_ROW, LIFE},
    {HR_TABLE_threads, "polling_s", OF_A_ROW, LIFE},
    {HR_TABLE_mpi_sites, "time_s", OF_A_THREAD, WINDOW},
    {HR_TABLE_mpi_sites, "longest_s", OF_A_ROW, WINDOW},
    {HR_TABLE_mpi_times, "time_s", OF_A_RANK, WINDOW},
    {HR_TABLE_arrivals, "time_s", OF_A_RANK, WINDOW},
    {HR_TABLE_traffic, "waited_s", OF_A_RANK, WINDOW},
    {HR_TABLE_regions, NULL, OF_A_ROW, LIFE},
    {HR_TABLE_phases, "wall_s", OF_A_ROW, LIFE},
    {HR_TABLE_phases, NULL, OF_A_ROW, LIFE},
    {HR_TABLE_timeline, "width_s", OF_A_ROW, WINDOW},
    {HR_TABLE_samples, "cpu_s", OF_A_ROW, LIFE},
    {HR_TABLE_path_times, "time_s", OF_A_RANK, LIFE},
    {HR_TABLE_files, "mpi_s", OF_A_RANK, WINDOW},
};

struct rank_facts {
    double most_s[2]; /* By enum bound. */
    size_t first_thread, threads;
};

struct hr_time_check {
    bool is_timed;
    struct rank_facts *ranks;
    double *sums_s; /* For each thread, over the rows so far. */
    size_t threads;
};

/* The slack is for clocks that differ, and for estimates. A rank that was saved as it ran was read
 * part by part, so a call that ended meanwhile may be in there twice. */
static double with_slack(const struct hr_rank *rank, double time_s) {
    return rank->complete == 1 ? 1.1 * time_s + 0.1 : 2 * time_s + 5;
}

static void list_ranks(const struct hr_profile *profile, struct rank_facts *ranks) {
    HR_EACH(rank, profile, ranks) {
        double life_s = rank->total_s > rank->window_s ? rank->total_s : rank->window_s;
        ranks[rank->rank].most_s[WINDOW] = with_slack(rank, rank->window_s);
        ranks[rank->rank].most_s[LIFE] = with_slack(rank, life_s);
    }
    HR_EACH(thread, profile, threads)
        if (ranks[thread->rank].threads++ == 0)
            ranks[thread->rank].first_thread = (size_t)(thread - profile->threads.rows);
}

static const struct hr_column_schema *column_named(enum hr_table_id table, const char *name) {
    const struct hr_column_schema *column = hr_schema[table].columns;
    while (strcmp(column->name, name) != 0)
        column++;
    return column;
}

/* Of `count` cells side by side. An unknown one is no time. */
static double sum_s(const void *cells, enum hr_type type, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        double time_s = type == HR_F32 ? ((const float *)cells)[i] : ((const double *)cells)[i];
        sum += time_s > 0 ? time_s : 0;
    }
    return sum;
}

static bool check_limit(struct hr_time_check *check, const struct limit *limit, const char *rows,
                        size_t first, size_t count, struct hr_error *error) {
    const struct hr_table_schema *schema = &hr_schema[limit->table];
    const struct hr_column_schema *column =
        column_named(limit->table, limit->column ? limit->column : "useful_s");
    if (first == 0 && limit->extent != OF_A_ROW)
        memset(check->sums_s, 0, check->threads * sizeof *check->sums_s);
    for (size_t row = first; row < first + count; row++, rows += schema->row_size) {
        const int32_t *ids = (const void *)rows;
        const struct rank_facts *rank = &check->ranks[ids[0]];
        double time_s =
            sum_s(rows + column->offset, column->type, limit->column ? 1 : HR_STATE_COUNT);
        if (limit->extent == OF_A_THREAD)
            time_s = check->sums_s[rank->first_thread + (size_t)ids[1]] += time_s;
        else if (limit->extent == OF_A_RANK)
            time_s = check->sums_s[rank->first_thread] += time_s / (double)rank->threads;
        if (time_s > rank->most_s[limit->bound])
            return hr_fail(error, "by row %zu of /%s, %s is more time than rank %d ran for", row,
                           schema->name, limit->column ? limit->column : "the sum of the states",
                           ids[0]);
    }
    return true;
}

struct hr_time_check *hr_time_check_new(const struct hr_profile *profile) {
    struct hr_time_check *check = malloc(sizeof *check);
    if (!check)
        return NULL;
    *check = (struct hr_time_check){strcmp(profile->run.rows->kind, "count") != 0,
                                    calloc((size_t)profile->run.rows->ranks, sizeof *check->ranks),
                                    calloc(profile->threads.count, sizeof *check->sums_s),
                                    profile->threads.count};
    if (!check->ranks || !check->sums_s) {
        hr_time_check_free(check);
        return NULL;
    }
    list_ranks(profile, check->ranks);
    return check;
}

void hr_time_check_free(struct hr_time_check *check) {
    if (!check)
        return;
    free(check->ranks);
    free(check->sums_s);
    free(check);
}

bool hr_check_times(struct hr_time_check *check, enum hr_table_id table, const void *rows,
                    size_t first, size_t count, struct hr_error *error) {
    for (size_t i = 0; check->is_timed && i < sizeof limits / sizeof *limits; i++)
        if (limits[i].table == table && !check_limit(check, &limits[i], rows, first, count, error))
            return false;
    return true;
}
