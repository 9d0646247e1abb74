#include "runtime/format/cells.h"
#include "runtime/format/validate.h"
#include "tests/unit/runtime/format/example.h"
#include "tests/unit/runtime/format/scratch.h"

#include <math.h>

/* Ranks 0 and 2 of 3, with one and three threads. */
static void make_example(struct hr_profile *profile) {
    hr_example_rank(profile, 0, 3, 2);
    hr_example_rank(profile, 2, 3, 2);
    hr_profile_list_locations(profile);
    HR_ADD(profile, traffic);
    hr_profile_add(profile, HR_TABLE_code, 8);
    struct hr_function *function = HR_ADD(profile, functions);
    function->source = -1;
    function->size_bytes = 8;
}

static void set_cell(struct hr_profile *profile, enum hr_table_id table, size_t row,
                     const char *name, double value) {
    const struct hr_column_schema *column = hr_schema[table].columns;
    while (strcmp(column->name, name) != 0)
        column++;
    void *cell = hr_cell(profile, table, row, column);
    if (column->type == HR_F64)
        *(double *)cell = value;
    else if (column->type == HR_I32)
        *(int32_t *)cell = (int32_t)value;
    else
        *(int64_t *)cell = (int64_t)value;
}

static void one_cell_decides(void **state) {
    (void)state;
    const struct {
        enum hr_table_id table;
        unsigned row;
        const char *column;
        double value;
        const char *complaint; /* NULL if the value is allowed. */
    } cases[] = {
        {HR_TABLE_run, 0, "ranks", 2, "rank 2 in /ranks"},
        {HR_TABLE_run, 0, "ranks", HR_MAX_THREADS, NULL},
        {HR_TABLE_run, 0, "ranks", HR_MAX_THREADS + 1, "limit"},
        {HR_TABLE_ranks, 1, "rank", 0, "rank 0 in /ranks"},
        {HR_TABLE_ranks, 0, "window_s", NAN, "window_s in row 0 of /ranks"},
        {HR_TABLE_ranks, 0, "late_s", INFINITY, "late_s"},
        {HR_TABLE_threads, 1, "thread", 1, "lacks thread 0 of rank 2"},
        {HR_TABLE_threads, 3, "thread", 3, "row 3 of /threads"},
        {HR_TABLE_threads, 0, "idle_s", -1e-9, NULL},
        {HR_TABLE_threads, 0, "idle_s", -0.5, "idle_s"},
        {HR_TABLE_threads, 0, "cpu_s", NAN, NULL},
        {HR_TABLE_threads, 0, "role", HR_ROLE_COUNT, "role"},
        {HR_TABLE_threads, 0, "last_call", 4, "last_call"},
        {HR_TABLE_samples, 0, "rank", 1, "rank in row 0 of /samples"},
        {HR_TABLE_samples, 0, "rank", 2, "row 1 of /samples is out of order"},
        {HR_TABLE_samples, 0, "thread", 1, "thread in row 0"},
        {HR_TABLE_samples, 2, "thread", 2, NULL},
        {HR_TABLE_samples, 0, "state", HR_STATE_COUNT, "state"},
        {HR_TABLE_samples, 0, "caller_module", 8, "caller_module"},
        {HR_TABLE_mpi_sites, 0, "function", 0, "function"},
        {HR_TABLE_mpi_sites, 0, "calls", -1, "calls"},
        {HR_TABLE_mpi_sites, 0, "time_s", 1000, "time_s is more time than rank 0 ran"},
        {HR_TABLE_mpi_sites, 0, "longest_s", NAN, NULL},
        {HR_TABLE_threads, 1, "lock_s", 1000, "the states is more time than rank 2 ran"},
        {HR_TABLE_threads, 0, "cpu_s", 1000, "cpu_s is more time"},
        {HR_TABLE_samples, 0, "cpu_s", 1000, "/samples, cpu_s is more time"},
        {HR_TABLE_traffic, 0, "peer", 1, NULL},
        {HR_TABLE_traffic, 0, "peer", 3, "peer"},
        {HR_TABLE_locations, 0, "function", 1, "function in row 0 of /locations"},
        {HR_TABLE_functions, 0, "source", 0, "source"},
        {HR_TABLE_functions, 0, "code_start", 1, "outside /code"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct hr_profile profile = {0};
        struct hr_error error = {""};
        make_example(&profile);
        set_cell(&profile, cases[i].table, cases[i].row, cases[i].column, cases[i].value);
        bool valid = hr_profile_validate(&profile, &error);
        hr_profile_free(&profile);
        if (cases[i].complaint ? valid || !strstr(error.message, cases[i].complaint) : !valid)
            fail_msg("%s = %g gave \"%s\"", cases[i].column, cases[i].value, error.message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_cell_decides)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
