#include "runtime/format/schema.h"

#include <math.h>

const char *const hr_state_names[HR_STATE_COUNT] = {
    "useful", "mpi", "mpi_idle", "omp_imbalance", "omp_overhead", "lock", "idle"};

/* clang-format off */
#define STATE(row, name, state) \
    {name "_s", "s", "Time in the state " name, HR_F64, offsetof(struct hr_##row, state_s[state]), 1},

#define HR_TABLE(table, row, scope, help) static const struct hr_column_schema row##_columns[] = {
#define HR_ARRAY(row, type, name, length, unit, help) \
    {#name, unit, help, HR_##type, offsetof(struct hr_##row, name), length},
#define HR_COLUMN(row, type, name, unit, help) HR_ARRAY(row, type, name, 1, unit, help)
#define HR_STATES(row) \
    STATE(row, "useful", HR_USEFUL) \
    STATE(row, "mpi", HR_MPI) \
    STATE(row, "mpi_idle", HR_MPI_IDLE) \
    STATE(row, "omp_imbalance", HR_OMP_IMBALANCE) \
    STATE(row, "omp_overhead", HR_OMP_OVERHEAD) \
    STATE(row, "lock", HR_LOCK) \
    STATE(row, "idle", HR_IDLE)
#define HR_END(row) };
#include "runtime/format/expand_tables.def"

const struct hr_table_schema hr_schema[HR_TABLE_COUNT] = {
#define HR_TABLE(table, row, scope, help) \
    {#table, help, scope, sizeof(struct hr_##row), row##_columns, \
     sizeof row##_columns / sizeof *row##_columns},
#include "runtime/format/expand_tables.def"
};
/* clang-format on */

size_t hr_type_size(enum hr_type type) {
    static const size_t sizes[] = {
        [HR_U8] = sizeof(HR_C_U8),    [HR_I32] = sizeof(HR_C_I32), [HR_I64] = sizeof(HR_C_I64),
        [HR_U64] = sizeof(HR_C_U64),  [HR_F32] = sizeof(HR_C_F32), [HR_F64] = sizeof(HR_C_F64),
        [HR_TEXT] = sizeof(HR_C_TEXT)};
    return sizes[type];
}

void hr_set_unknown(const struct hr_column_schema *column, void *cell) {
    for (size_t i = 0; i < column->length; i++)
        if (column->type == HR_F64)
            ((double *)cell)[i] = NAN;
        else if (column->type == HR_F32)
            ((float *)cell)[i] = NAN;
        else if (column->type == HR_I64)
            ((int64_t *)cell)[i] = -1;
        else if (column->type == HR_I32)
            ((int32_t *)cell)[i] = -1;
}
