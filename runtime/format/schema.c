#include "runtime/format/schema.h"

#include <math.h>

/* A text that just fills its array would lose its terminator without a warning. */
#define HR_ARRAY(row, type, column, length, its_unit, help)                                        \
    _Static_assert(sizeof #column <= sizeof hr_schema->columns->name &&                            \
                       sizeof its_unit <= sizeof hr_schema->columns->unit,                         \
                   "too long a name or unit: " #column);
#define HR_COLUMN(row, type, name, unit, help) HR_ARRAY(row, type, name, 1, unit, help)
#define HR_STATES(row)
#define HR_END(row)
#include "runtime/format/expand_tables.def"

const char *const hr_state_names[HR_STATE_COUNT] = {
    "useful", "mpi", "mpi_idle", "omp_imbalance", "omp_overhead", "lock", "idle"};

/* clang-format off */
#define STATE(row, name, state) \
    {name "_s", "s", HR_F64, offsetof(struct hr_##row, state_s[state]), 1},

#define HR_TABLE(table, row, scope, help) static const struct hr_column_schema row##_columns[] = {
#define HR_ARRAY(row, type, name, length, unit, help) \
    {#name, unit, HR_##type, offsetof(struct hr_##row, name), length},
#define HR_COLUMN(row, type, name, unit, help) HR_ARRAY(row, type, name, 1, unit, help)
#define HR_STATES(row) HR_EACH_STATE_COLUMN(STATE, row)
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
