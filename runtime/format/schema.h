/* The row structs of tables.def, and a description of each for code that handles any table. */
#ifndef HR_FORMAT_SCHEMA_H
#define HR_FORMAT_SCHEMA_H

#include "runtime/format/states.h"

#include <stddef.h>
#include <stdint.h>

enum { HR_FORMAT_VERSION = 1 };

enum hr_type { HR_U8, HR_I32, HR_I64, HR_U64, HR_F32, HR_F64, HR_TEXT };
#define HR_C_U8 uint8_t
#define HR_C_I32 int32_t
#define HR_C_I64 int64_t
#define HR_C_U64 uint64_t
#define HR_C_F32 float
#define HR_C_F64 double
#define HR_C_TEXT const char * /* Never NULL. */

/* How the tables of several ranks become one. */
enum hr_scope {
    HR_SCOPE_RANK,   /* Joined in rank order. The first column is the rank. */
    HR_SCOPE_SHARED, /* The distinct rows, sorted column by column. */
    HR_SCOPE_FIRST,  /* Those of the lowest rank that has any. */
};

#define HR_TABLE(table, row, scope, help) struct hr_##row {
#define HR_COLUMN(row, type, name, unit, help) HR_C_##type name;
#define HR_ARRAY(row, type, name, length, unit, help) HR_C_##type name[length];
#define HR_STATES(row) double state_s[HR_STATE_COUNT];
/* clang-format off */
#define HR_END(row) };
/* clang-format on */
#include "runtime/format/expand_tables.def"

enum hr_table_id {
#define HR_TABLE(table, row, scope, help) HR_TABLE_##table,
#include "runtime/format/expand_tables.def"
    HR_TABLE_COUNT
};

/* The columns that HR_STATES stands for. */
/* clang-format off */
#define HR_EACH_STATE_COLUMN(STATE, row) \
    STATE(row, "useful", HR_USEFUL) \
    STATE(row, "mpi", HR_MPI) \
    STATE(row, "mpi_idle", HR_MPI_IDLE) \
    STATE(row, "omp_imbalance", HR_OMP_IMBALANCE) \
    STATE(row, "omp_overhead", HR_OMP_OVERHEAD) \
    STATE(row, "lock", HR_LOCK) \
    STATE(row, "idle", HR_IDLE)
/* clang-format on */

/* It holds no pointer, which the loader would have to relocate in every preloaded process. */
struct hr_column_schema {
    char name[40], unit[8];
    enum hr_type type;
    size_t offset; /* In the row struct. */
    size_t length; /* 1 unless it is an array. */
};

struct hr_table_schema {
    const char *name, *help;
    enum hr_scope scope;
    size_t row_size;
    const struct hr_column_schema *columns;
    size_t column_count;
};

extern const struct hr_table_schema hr_schema[HR_TABLE_COUNT];

/* Bytes that one element takes in a row struct. */
size_t hr_type_size(enum hr_type type);

/* Marks a new cell as unknown, for a column that stored data lacks. */
void hr_set_unknown(const struct hr_column_schema *column, void *cell);

#endif
