#include "postproc/views/report/columns.h"

#include "postproc/analysis/mpi/ending.h"
#include "postproc/views/metric_fields.h"

#include <math.h>

/* It tells apart the copies of one line, so text shows it only where there are such. */
static void add_inlined_at(struct hr_section *table, const struct hr_run_model *run,
                           void *const *rows) {
    g_autofree const char **callers = g_new0(const char *, table->row_count);
    g_autoptr(GHashTable) first_callers = g_hash_table_new(g_str_hash, g_str_equal);
    bool has_copies = false;
    for (size_t i = 0; i < table->row_count; i++) {
        const struct hr_group_key *address = rows[i];
        char *caller =
            address ? hr_inlined_at_text(&run->profile, address->module, address->offset) : NULL;
        callers[i] = hr_adopt_text(table->document, caller);
        if (!callers[i])
            continue;
        const char *place = hr_cell_at(table, i, table->columns->len - 1).text;
        const char *first = g_hash_table_lookup(first_callers, place);
        has_copies |= first && strcmp(first, callers[i]) != 0;
        g_hash_table_insert(first_callers, (char *)place, (char *)callers[i]);
    }
    HR_ADD_COLUMN(table, "inlined_at", callers[row], "Inlined at", HR_KIND_TEXT,
                  "Where the function that holds that place was inlined",
                  has_copies ? 0 : HR_DETAIL);
}

void hr_add_place_columns(struct hr_section *table, const struct hr_run_model *run,
                          void *const *rows, const char *key, const char *label, const char *help) {
    g_autofree struct hr_source_place *places = g_new0(struct hr_source_place, table->row_count);
    for (size_t i = 0; i < table->row_count; i++) {
        const struct hr_group_key *address = rows[i];
        if (address)
            places[i] = hr_source_place_of(&run->profile, address->module, address->offset);
    }
    HR_ADD_COLUMN(table, key,
                  rows[row] ? hr_adopt_text(table->document, hr_source_place_text(&places[row]))
                            : NULL,
                  label, HR_KIND_TEXT, help, 0);
    add_inlined_at(table, run, rows);
    HR_ADD_COLUMN(table, "caller", places[row].function, "In function", HR_KIND_TEXT,
                  "The function that holds that place", HR_DETAIL);
    HR_ADD_COLUMN(table, "file", places[row].file, "File", HR_KIND_TEXT, "Its source file",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "line", hr_positive(places[row].line), "Line", HR_KIND_ID,
                  "Its source line", HR_DETAIL);
    HR_ADD_COLUMN(table, "module", places[row].module, "Module", HR_KIND_TEXT,
                  "Its executable or library", HR_DETAIL);
}

void hr_add_state_column(struct hr_section *table, const struct hr_run_model *run,
                         enum hr_state state, const double *const *state_s, unsigned flags) {
    static const struct hr_field fields[HR_STATE_COUNT] = {
        [HR_USEFUL] = {"useful_s", "Useful", HR_KIND_SECONDS, "In the program's code", 0},
        [HR_MPI] = {"mpi_s", "MPI", HR_KIND_SECONDS,
                    "Inside an MPI call, or done while other ranks go on", 0},
        [HR_MPI_IDLE] = {"mpi_idle_s", "MPI idle", HR_KIND_SECONDS,
                         "Waiting while the main thread is in MPI", 0},
        [HR_OMP_IMBALANCE] = {"omp_imbalance_s", "Imbalance", HR_KIND_SECONDS,
                              "At a barrier beyond the team's shortest wait, or waiting for tasks",
                              0},
        [HR_OMP_OVERHEAD] =
            {"omp_overhead_s", "Overhead", HR_KIND_SECONDS,
             "Forking, joining, fetching work, and the team's shortest wait at barriers", 0},
        [HR_LOCK] =
            {"lock_s", "Lock", HR_KIND_SECONDS,
             "Waiting for a critical or ordered section, an OpenMP lock or a pthread object", 0},
        [HR_IDLE] = {"idle_s", "Idle", HR_KIND_SECONDS,
                     "A worker outside any parallel region, or not alive", 0},
    };
    bool seen = state == HR_USEFUL;
    for (size_t i = 0; !seen && i < run->thread_count; i++)
        seen = run->threads[i].counted && run->threads[i].state_s[state] > 0;
    bool known = run->timed &&
                 (state == HR_MPI ? !hr_run_note(run, "unseen_mpi") : !run->threads_unmeasured);
    HR_ADD_FIELD(table, hr_with_flags(fields[state], flags | (seen ? 0 : HR_DETAIL)),
                 known ? state_s[row][state] : NAN);
    if (!known)
        hr_explain_null(table, fields[state].key, hr_run_unknown_because(run));
}

static bool has_threads(const struct hr_run_model *run) {
    return run->counted_threads > run->rank_count || !(run->metrics.efficiency[HR_EFF_OMP] > 0.995);
}

struct hr_field hr_efficiency_field(const struct hr_run_model *run, enum hr_efficiency_id id) {
    bool applies = id == HR_EFF_PARALLEL || (id < HR_EFF_OMP ? run->uses_mpi : has_threads(run));
    if (id == HR_EFF_MPI_BALANCE_IN_NODES || id == HR_EFF_MPI_BALANCE_BETWEEN_NODES)
        applies = run->hosts->len > 1;
    if (id > HR_EFF_MPI && id < HR_EFF_OMP && run->info->ranks == 1)
        applies = false;
    if (id > HR_EFF_OMP && run->threads_unmeasured)
        applies = false;
    if (id != HR_EFF_PARALLEL && !run->timed)
        applies = false;
    struct hr_field field = hr_describe_efficiency(id, run->uses_mpi);
    /* A hang is the cause of whatever is low, so the help names no other. */
    if (g_str_has_prefix(field.help, "Low: ") && hr_looks_hung(run))
        field.help = strstr(field.help, ". ") + strlen(". ");
    return hr_with_flags(field, applies ? 0 : HR_DETAIL);
}

struct hr_field hr_speedup_field(const struct hr_run_model *run, enum hr_speedup_id id) {
    bool of_mpi = id == HR_SPEEDUP_BALANCED_RANKS || id == HR_SPEEDUP_IDEAL_NETWORK;
    bool of_threads = id == HR_SPEEDUP_BALANCED_THREADS || id == HR_SPEEDUP_PARALLEL_SERIAL_CODE;
    bool applies = of_mpi ? run->uses_mpi : !of_threads || has_threads(run);
    return hr_with_flags(hr_speedup_fields[id], applies ? 0 : HR_DETAIL);
}

void hr_show_top_rows(struct hr_section *table, const char *share_key) {
    size_t column = (size_t)hr_find_column(table, share_key), rows = 0;
    while (rows < MIN(hr_row_count(table), HR_TOP_ROWS) &&
           hr_cell_at(table, rows, column).number >= HR_NOTICEABLE)
        rows++;
    table->text_rows = rows;
    table->data_only = rows == 0;
    table->brief = true;
}

void hr_note_unnamed_python(struct hr_section *table, const struct hr_run_model *run) {
    const char *trouble = hr_run_note(run, "python");
    if (trouble)
        hr_add_note(table, "%s", trouble);
}

double hr_thread_time_s(const struct hr_run_model *run) {
    double sum_s = 0;
    for (size_t i = 0; i < run->rank_count; i++)
        sum_s += run->ranks[i].span_s * (double)run->ranks[i].counted_threads;
    return run->timed ? sum_s : NAN;
}

double hr_rank_time_s(const struct hr_run_model *run) {
    double sum_s = 0;
    for (size_t i = 0; i < run->rank_count; i++)
        sum_s += run->ranks[i].span_s;
    return run->timed ? sum_s : NAN;
}
