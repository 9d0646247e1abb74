#include "runtime/format/validate.h"

#include "runtime/format/cells.h"
#include "runtime/format/validate_times.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COLUMNS = 64 }; /* As many as a file can hold. */

/* What a column's values must be. */
enum rule {
    ANY,
    AMOUNT,
    AMOUNT_OR_UNKNOWN,
    RANK,
    PEER,
    SLOT,
    SLOT_OR_SEVERAL,
    STATE,
    ACTIVITY,
    SAMPLED_ACTIVITY,
    CALL_FAMILY,
    FILE_KIND,
    CONTEXT,
    CALLER,
    CONTEXT_KIND,
    ROLE,
    LIMIT_KIND,
    PU,
    MODULE,
    MACHINE,
    COUNTER,
    MPI_FUNCTION,
    LAST_CALL,
    FUNCTION_ROW,
    SOURCE_ROW,
    INLINED_FUNCTION_ROW,
    INLINED_CALL_ROW,
    EARLIER_INLINED_CALL,
};

/* The first match holds, and a NULL table matches any. See rule_for for columns not listed. */
static const struct {
    const char *table, *column;
    enum rule rule;
} rules[] = {
    {NULL, "rank", RANK},
    {"path_times", "thread", SLOT_OR_SEVERAL},
    {NULL, "thread", SLOT},
    {NULL, "peer", PEER},
    {NULL, "state", STATE},
    {NULL, "last_state", STATE},
    {"samples", "activity", SAMPLED_ACTIVITY},
    {NULL, "activity", ACTIVITY},
    {"system_calls", "family", CALL_FAMILY},
    {"files", "kind", FILE_KIND},
    {NULL, "context", CONTEXT},
    {"contexts", "parent", CALLER},
    {"contexts", "kind", CONTEXT_KIND},
    {NULL, "role", ROLE},
    {NULL, "limit_kind", LIMIT_KIND},
    {NULL, "kill_seen_s", AMOUNT_OR_UNKNOWN},
    {"batch_job", "start_unix_s", AMOUNT_OR_UNKNOWN},
    {"batch_job", "time_limit_s", AMOUNT_OR_UNKNOWN},
    {NULL, "pu", PU},
    {NULL, "core", PU},
    {NULL, "numa", PU},
    {NULL, "socket", PU},
    {NULL, "machine", MACHINE},
    {NULL, "counter", COUNTER},
    {NULL, "last_call", LAST_CALL},
    {"mpi_sites", "function", MPI_FUNCTION},
    {"mpi_paths", "function", MPI_FUNCTION},
    {"locations", "function", FUNCTION_ROW},
    {"allocations", "function", FUNCTION_ROW},
    {"locations", "callee", FUNCTION_ROW},
    {"functions", "source", SOURCE_ROW},
    {"inlined_calls", "function", INLINED_FUNCTION_ROW},
    {"inlined_calls", "caller", EARLIER_INLINED_CALL},
    {NULL, "inlined_call", INLINED_CALL_ROW},
    {NULL, "exit_status", ANY},
    {NULL, "step_bytes", ANY},
    {NULL, "file_time_ns", ANY},
    {NULL, "late_s", AMOUNT_OR_UNKNOWN},
    {NULL, "own_cost_s", AMOUNT_OR_UNKNOWN},
    {NULL, "runnable_s", AMOUNT_OR_UNKNOWN},
    {NULL, "last_state_s", AMOUNT_OR_UNKNOWN},
    {NULL, "transfer_s", AMOUNT_OR_UNKNOWN},
    {"mpi_sites", "longest_s", AMOUNT_OR_UNKNOWN},
    {"mpi_sites", "overlap_s", AMOUNT_OR_UNKNOWN},
    {NULL, "waited_s", AMOUNT_OR_UNKNOWN},
    {"ranks", "children_cpu_s", AMOUNT_OR_UNKNOWN},
    {"ranks", "throttled_s", AMOUNT_OR_UNKNOWN},
    {"ranks", "paused_s", AMOUNT_OR_UNKNOWN},
    {"ranks", "sample_period_s", AMOUNT_OR_UNKNOWN},
    {"threads", "cpu_s", AMOUNT_OR_UNKNOWN},
    {"threads", "useful_cpu_s", AMOUNT_OR_UNKNOWN},
    {"threads", "system_s", AMOUNT_OR_UNKNOWN},
    {"threads", "futex_s", AMOUNT_OR_UNKNOWN},
    {"threads", "seen_blocked_s", AMOUNT_OR_UNKNOWN},
    {"threads", "polling_s", AMOUNT_OR_UNKNOWN},
    {"mpi_sites", "calls", AMOUNT},
    {"mpi_sites", "sizes", AMOUNT},
    {"mpi_times", "calls", AMOUNT},
    {"mpi_times", "messages", AMOUNT},
    {"mpi_times", "bytes", AMOUNT},
    {"samples", "samples", AMOUNT},
    {"path_times", "samples", AMOUNT},
    {"regions", "starts", AMOUNT},
    {"traffic", "messages", AMOUNT},
    {NULL, "size_bytes", AMOUNT},
    {NULL, "times", AMOUNT},
    {"executions", "instructions", AMOUNT},
    {"executions", "flops", AMOUNT},
    {"line_counts", "line", AMOUNT},
};

static enum rule rule_for(const char *table, const struct hr_column_schema *column) {
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (strcmp(rules[i].column, column->name) == 0 &&
            (!rules[i].table || strcmp(rules[i].table, table) == 0))
            return rules[i].rule;
    if (column->type == HR_U64)
        return strstr(column->name, "module") ? MODULE : ANY;
    if (column->type == HR_TEXT || column->type == HR_U8)
        return ANY;
    return strcmp(column->unit, "s") == 0 ? AMOUNT : AMOUNT_OR_UNKNOWN;
}

struct hr_check {
    struct hr_profile *profile;
    int32_t *slots;    /* Threads of each rank; 0 for a missing rank. */
    int32_t *contexts; /* Each rank's rows so far. */
    struct hr_time_check *times;
    /* Of the table at hand. */
    enum rule rules[MOST_COLUMNS];
    int32_t last_rank;
};

static int compare_i32(const void *a, const void *b) {
    return (*(const int32_t *)a > *(const int32_t *)b) -
           (*(const int32_t *)a < *(const int32_t *)b);
}

static int compare_u64(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Whether a sorted table has a row that starts with `id`. */
static bool has_id(const struct hr_profile *profile, enum hr_table_id table, const void *id) {
    const struct hr_rows *rows = &profile->tables[table];
    return rows->count &&
           bsearch(id, rows->rows, rows->count, hr_schema[table].row_size,
                   hr_schema[table].columns[0].type == HR_U64 ? compare_u64 : compare_i32);
}

/* Mends what rounding has left just under zero. The upper bound keeps every sum finite. */
static bool is_real_amount(double *value, bool may_be_unknown) {
    if (*value < 0 && *value > -1e-6)
        *value = 0;
    return (*value >= 0 && *value < 1e30) || (may_be_unknown && isnan(*value));
}

static bool is_amount(enum hr_type type, void *cell, bool may_be_unknown) {
    switch (type) {
    case HR_F64:
        return is_real_amount(cell, may_be_unknown);
    case HR_F32:
        return is_real_amount(&(double){*(float *)cell}, may_be_unknown);
    case HR_I64:
        return *(int64_t *)cell >= (may_be_unknown ? -1 : 0);
    default:
        return *(int32_t *)cell >= (may_be_unknown ? -1 : 0);
    }
}

static bool within(const void *cell, int32_t first, size_t end) {
    int32_t value = *(const int32_t *)cell;
    return value >= first && (value < 0 || (size_t)value < end);
}

/* The rank that starts `row` was checked before any other of its cells. */
static bool obeys(const struct hr_check *check, enum rule rule, enum hr_type type, const void *row,
                  void *cell) {
    const struct hr_profile *profile = check->profile;
    size_t ranks = (size_t)profile->run.rows->ranks;
    switch (rule) {
    case AMOUNT:
    case AMOUNT_OR_UNKNOWN:
        return is_amount(type, cell, rule == AMOUNT_OR_UNKNOWN);
    case RANK:
        return within(cell, 0, ranks) && check->slots[*(int32_t *)cell] > 0;
    case PEER:
        return within(cell, -1, ranks);
    case SLOT:
        return within(cell, 0, (size_t)check->slots[*(const int32_t *)row]);
    case SLOT_OR_SEVERAL:
        return within(cell, -1, (size_t)check->slots[*(const int32_t *)row]);
    case ACTIVITY:
        return within(cell, 0, HR_ACTIVITY_COUNT);
    case SAMPLED_ACTIVITY:
        return within(cell, -1, HR_IS_BLOCKED);
    case CALL_FAMILY:
        return within(cell, 0, HR_CALL_FAMILY_COUNT);
    case FILE_KIND:
        return within(cell, 0, HR_FILE_KINDS);
    case CONTEXT:
        return within(cell, 0, (size_t)check->contexts[*(const int32_t *)row]);
    case CALLER: /* This counts the rank's contexts too. */
        return within(cell, -1, (size_t)check->contexts[*(const int32_t *)row]++);
    case CONTEXT_KIND:
        return *(uint8_t *)cell < HR_CONTEXT_KIND_COUNT;
    case STATE:
        return within(cell, 0, HR_STATE_COUNT);
    case ROLE:
        return within(cell, 0, HR_ROLE_COUNT);
    case LIMIT_KIND:
        return within(cell, 0, HR_LIMIT_KIND_COUNT);
    case PU:
        return within(cell, -1, HR_MAX_PUS);
    case MODULE:
        return *(uint64_t *)cell == 0 || has_id(profile, HR_TABLE_modules, cell);
    case MACHINE:
        return has_id(profile, HR_TABLE_machines, cell);
    case COUNTER:
        return within(cell, 0, HR_MAX_COUNTERS) && has_id(profile, HR_TABLE_counters, cell);
    case MPI_FUNCTION:
        return has_id(profile, HR_TABLE_mpi_functions, cell);
    case LAST_CALL:
        return *(int32_t *)cell == -1 || has_id(profile, HR_TABLE_mpi_functions, cell);
    case FUNCTION_ROW:
        return within(cell, -1, profile->functions.count);
    case SOURCE_ROW:
        return within(cell, -1, profile->sources.count);
    case INLINED_FUNCTION_ROW:
        return within(cell, 0, profile->inlined_functions.count);
    case INLINED_CALL_ROW:
        return within(cell, -1, profile->inlined_calls.count);
    case EARLIER_INLINED_CALL:
        return within(cell, -1,
                      (size_t)((const struct hr_inlined_call *)row - profile->inlined_calls.rows));
    default:
        return true;
    }
}

/* The quick way past most columns: whether all cells are known amounts that need no mending. A
 * number that is not negative compares as its bits do. */
static bool are_plain_amounts(const struct hr_column_schema *column, const char *cell, size_t rows,
                              size_t row_size) {
    const uint64_t wide_bound = UINT64_C(0x4600000000000000); /* As a double, 1.6e29 */
    const uint32_t narrow_bound = UINT32_C(0x70000000);       /* The same as a float */
    bool wide = hr_type_size(column->type) == sizeof wide_bound, plain = true;
    for (size_t i = 0; i < column->length; i++)
        for (size_t row = 0; row < rows; row++) {
            uint64_t wide_bits = 0;
            uint32_t narrow_bits = 0;
            if (wide)
                memcpy(&wide_bits, cell + row * row_size + i * sizeof wide_bits, sizeof wide_bits);
            else
                memcpy(&narrow_bits, cell + row * row_size + i * sizeof narrow_bits,
                       sizeof narrow_bits);
            plain &= wide_bits < wide_bound && narrow_bits < narrow_bound;
        }
    return plain;
}

/* Whether a value that passed in one row passes in the next too. */
static bool holds_in_any_row(enum rule rule) {
    return rule != SLOT && rule != SLOT_OR_SEVERAL && rule != CONTEXT && rule != CALLER &&
           rule != EARLIER_INLINED_CALL;
}

static bool is_as_before(const char *cell, size_t size, size_t row_size) {
    return size == sizeof(uint64_t)   ? memcmp(cell, cell - row_size, sizeof(uint64_t)) == 0
           : size == sizeof(uint32_t) ? memcmp(cell, cell - row_size, sizeof(uint32_t)) == 0
                                      : false;
}

static bool check_column(const struct hr_check *check, enum hr_table_id table, size_t index,
                         char *rows, size_t first, size_t count, struct hr_error *error) {
    const struct hr_column_schema *column = &hr_schema[table].columns[index];
    size_t size = hr_type_size(column->type), row_size = hr_schema[table].row_size;
    enum rule rule = check->rules[index];
    bool is_an_amount = rule == AMOUNT || rule == AMOUNT_OR_UNKNOWN;
    char *cell = rows + column->offset;
    if (rule == ANY || (is_an_amount && are_plain_amounts(column, cell, count, row_size)))
        return true;
    bool skips_repeats = holds_in_any_row(rule) && column->length == 1;
    for (size_t row = 0; row < count; row++, cell += row_size) {
        if (skips_repeats && row > 0 && is_as_before(cell, size, row_size))
            continue;
        for (size_t i = 0; i < column->length; i++)
            if (!obeys(check, rule, column->type, cell - column->offset, cell + i * size))
                return hr_fail(error, "%s in row %zu of /%s %s", column->name, first + row,
                               hr_schema[table].name,
                               is_an_amount ? "is negative, absurd or missing"
                                            : "refers to nothing");
    }
    return true;
}

static bool check_block(struct hr_check *check, enum hr_table_id table, char *rows, size_t first,
                        size_t count, struct hr_error *error) {
    const struct hr_table_schema *schema = &hr_schema[table];
    for (size_t i = 0; i < schema->column_count; i++)
        if (!check_column(check, table, i, rows, first, count, error))
            return false;
    for (size_t row = 0; schema->scope == HR_SCOPE_RANK && row < count; row++) {
        int32_t rank = *(const int32_t *)(rows + row * schema->row_size);
        if (rank < check->last_rank)
            return hr_fail(error, "row %zu of /%s is out of order", first + row, schema->name);
        check->last_rank = rank;
    }
    return hr_check_times(check->times, table, rows, first, count, error);
}

bool hr_check_rows(struct hr_check *check, enum hr_table_id table, void *rows, size_t first,
                   size_t count, struct hr_error *error) {
    enum { ROWS_IN_CACHE = 256 };
    const struct hr_table_schema *schema = &hr_schema[table];
    for (size_t i = 0; first == 0 && count > 0 && i < schema->column_count; i++)
        check->rules[i] = rule_for(schema->name, &schema->columns[i]);
    if (first == 0)
        check->last_rank = 0;
    for (size_t done = 0; done < count; done += ROWS_IN_CACHE)
        if (!check_block(check, table, (char *)rows + done * schema->row_size, first + done,
                         count - done < ROWS_IN_CACHE ? count - done : ROWS_IN_CACHE, error))
            return false;
    return true;
}

static bool count_slots(const struct hr_check *check, struct hr_error *error) {
    const struct hr_profile *profile = check->profile;
    size_t next = 0;
    int32_t previous = -1;
    HR_EACH(rank, profile, ranks) {
        if (rank->rank <= previous || rank->rank >= profile->run.rows->ranks)
            return hr_fail(error, "rank %d in /ranks is out of order or range", rank->rank);
        previous = rank->rank;
        int32_t *slots = &check->slots[rank->rank];
        while (next < profile->threads.count && profile->threads.rows[next].rank == rank->rank &&
               profile->threads.rows[next].thread == *slots) {
            ++*slots;
            next++;
        }
        if (*slots == 0)
            return hr_fail(error, "/threads lacks thread 0 of rank %d in row %zu", rank->rank,
                           next);
    }
    return next == profile->threads.count ||
           hr_fail(error, "row %zu of /threads is out of order", next);
}

static bool check_code(const struct hr_profile *profile, struct hr_error *error) {
    size_t bytes = profile->code.count;
    HR_EACH(function, profile, functions) {
        size_t start = (size_t)function->code_start;
        if (function->code_start >= 0 &&
            (start > bytes || (size_t)function->size_bytes > bytes - start))
            return hr_fail(error, "row %td of /functions points outside /code",
                           function - profile->functions.rows);
    }
    return true;
}

/* For a table whose rows start with an address, and are looked up by it. */
static bool check_order(const struct hr_profile *profile, enum hr_table_id table,
                        struct hr_error *error) {
    const struct hr_table_schema *schema = &hr_schema[table];
    for (size_t row = 1; row < profile->tables[table].count; row++) {
        const uint64_t *before = hr_cell(profile, table, row - 1, schema->columns);
        const uint64_t *address = hr_cell(profile, table, row, schema->columns);
        if (before[0] > address[0] || (before[0] == address[0] && before[1] > address[1]))
            return hr_fail(error, "row %zu of /%s is out of order", row, schema->name);
    }
    return true;
}

static bool check_size(const struct hr_profile *profile, struct hr_error *error) {
    if (profile->run.count != 1)
        return hr_fail(error, "/run has %zu rows instead of one", profile->run.count);
    if (profile->ranks.count == 0 || profile->run.rows->ranks < 1)
        return hr_fail(error, "it has no ranks");
    if (profile->run.rows->ranks > HR_MAX_THREADS || profile->threads.count > HR_MAX_THREADS)
        return hr_fail(error, "it claims %d ranks and %zu threads, and the limit of each is %d",
                       profile->run.rows->ranks, profile->threads.count, HR_MAX_THREADS);
    return true;
}

static bool check_held_tables(struct hr_check *check, struct hr_error *error) {
    struct hr_profile *profile = check->profile;
    size_t ranks = (size_t)profile->run.rows->ranks;
    check->slots = calloc(ranks, sizeof *check->slots);
    check->contexts = calloc(ranks, sizeof *check->contexts);
    if (!check->slots || !check->contexts)
        return hr_fail(error, "out of memory");
    if (!count_slots(check, error))
        return false;
    if (!(check->times = hr_time_check_new(profile)))
        return hr_fail(error, "out of memory");
    for (enum hr_table_id table = 0; table < HR_TABLE_COUNT; table++) {
        struct hr_rows *held = &profile->tables[table];
        if (held->rows != HR_SKIPPED_ROWS &&
            !hr_check_rows(check, table, held->rows, 0, held->count, error))
            return false;
    }
    return check_code(profile, error) && check_order(profile, HR_TABLE_executions, error) &&
           check_order(profile, HR_TABLE_jumps, error);
}

struct hr_check *hr_check_begin(struct hr_profile *profile, struct hr_error *error) {
    if (!check_size(profile, error))
        return NULL;
    hr_profile_distinct(profile);
    struct hr_check *check = calloc(1, sizeof *check);
    if (!check) {
        hr_fail(error, "out of memory");
        return NULL;
    }
    check->profile = profile;
    if (check_held_tables(check, error))
        return check;
    hr_check_end(check);
    return NULL;
}

void hr_check_end(struct hr_check *check) {
    if (!check)
        return;
    hr_time_check_free(check->times);
    free(check->slots);
    free(check->contexts);
    free(check);
}

bool hr_profile_validate(struct hr_profile *profile, struct hr_error *error) {
    struct hr_check *check = hr_check_begin(profile, error);
    bool valid = check != NULL;
    hr_check_end(check);
    return valid;
}
