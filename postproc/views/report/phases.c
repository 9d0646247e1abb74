/* An efficiency tree for each phase that the program names. */
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

static const struct hr_field fields[] = {
    {"name", "Phase", HR_KIND_TEXT, "The program's name for it", 0},
    {"share", "Of the run", HR_KIND_SHARE, "Its wall time over the elapsed time", HR_BAR},
    {"wall_s", "Time", HR_KIND_SECONDS, "On the rank that spent longest in it", 0},
    {"entries", "Entries", HR_KIND_COUNT, "The most times that one rank entered it", 0},
    {"ranks", "Ranks", HR_KIND_COUNT, "Ranks that entered it", 0},
    {0}};

struct phase {
    const char *name;
    GPtrArray *rows; /* struct hr_phase, rank by rank */
    double wall_s;
    int64_t entries, ranks;
    struct hr_metrics metrics;
};

static void free_phase(void *phase) {
    g_ptr_array_unref(((struct phase *)phase)->rows);
    g_free(phase);
}

/* As in the run as a whole, a rank that is through early is in MPI for the rest. A thread without a
 * row was not alive. */
static void load_rank(const struct hr_run_model *run, const struct phase *phase, size_t first,
                      size_t end, struct hr_rank_load *loads) {
    const struct hr_phase *const *rows = (const struct hr_phase *const *)phase->rows->pdata;
    const struct hr_run_rank *rank = hr_run_rank(run, rows[first]->rank);
    g_autofree const struct hr_phase **by_slot =
        g_new0(const struct hr_phase *, rank->thread_count);
    double wall_s = 0;
    for (size_t i = first; i < end; i++) {
        by_slot[rows[i]->thread] = rows[i];
        wall_s = fmax(wall_s, rows[i]->wall_s);
    }
    for (size_t slot = 0; slot < rank->thread_count; slot++) {
        const struct hr_phase *row = by_slot[slot];
        double state_s[HR_STATE_COUNT] = {[HR_IDLE] = wall_s - (row ? row->wall_s : 0)};
        for (int state = 0; row && state < HR_STATE_COUNT; state++)
            state_s[state] += row->state_s[state];
        state_s[slot == 0 ? HR_MPI : HR_MPI_IDLE] += phase->wall_s - wall_s;
        hr_load_thread(run, &rank->threads[slot], state_s, row ? row->transfer_s : 0, 1,
                       &loads[rank - run->ranks]);
    }
}

static void judge(const struct hr_run_model *run, struct phase *phase) {
    g_autofree struct hr_rank_load *loads = g_new0(struct hr_rank_load, run->rank_count);
    const struct hr_phase *const *rows = (const struct hr_phase *const *)phase->rows->pdata;
    for (size_t first = 0, end = 0; first < phase->rows->len; first = end, phase->ranks++) {
        while (end < phase->rows->len && rows[end]->rank == rows[first]->rank)
            end++;
        load_rank(run, phase, first, end, loads);
    }
    phase->metrics = hr_run_metrics(run, loads, phase->wall_s);
}

static int longer_first(const void *left, const void *right) {
    double a = (*(struct phase *const *)left)->wall_s, b = (*(struct phase *const *)right)->wall_s;
    return (a < b) - (a > b);
}

static GPtrArray *gather(const struct hr_run_model *run) {
    GPtrArray *phases = g_ptr_array_new_with_free_func(free_phase);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    HR_EACH(row, &run->profile, phases) {
        struct phase *phase = g_hash_table_lookup(by_name, row->name);
        if (!phase) {
            phase = g_new(struct phase, 1);
            *phase = (struct phase){.name = row->name, .rows = g_ptr_array_new()};
            g_ptr_array_add(phases, phase);
            g_hash_table_insert(by_name, (void *)row->name, phase);
        }
        g_ptr_array_add(phase->rows, row);
        phase->wall_s = fmax(phase->wall_s, row->wall_s);
        phase->entries = MAX(phase->entries, row->entries);
    }
    g_ptr_array_sort(phases, longer_first);
    return phases;
}

static void add_tree(const struct hr_run_model *run, const struct phase *phase, size_t index,
                     struct hr_document *document) {
    g_autofree char *key = g_strdup_printf("phase_%zu", index);
    g_autofree char *title = g_strdup_printf("Phase %s", phase->name);
    struct hr_section *tree = hr_add_record(document, key, title, "Its efficiency tree", NULL);
    tree->text_only = true;
    hr_add_efficiency_fields(tree, run, NULL);
    hr_put_numbers(tree, phase->metrics.efficiency, HR_EFFICIENCY_COUNT);
    hr_explain_null(tree, NULL, hr_run_unknown_because(run));
}

struct hr_section *hr_add_phases(const struct hr_run_model *run, struct hr_document *document,
                                 bool with_trees) {
    struct hr_section *table = hr_add_table(document, "phases", "Phases",
                                            "Parts of the run that the program names", fields);
    size_t first_metric = table->columns->len;
    hr_add_efficiency_fields(table, run, "efficiency");
    hr_add_speedup_fields(table, run, "speedups");
    for (size_t i = first_metric + 1; i < table->columns->len; i++)
        hr_column_at(table, i)->field.flags |= HR_DETAIL;
    g_autoptr(GPtrArray) phases = gather(run);
    for (size_t i = 0; i < phases->len; i++) {
        struct phase *phase = phases->pdata[i];
        judge(run, phase);
        hr_put_text(table, phase->name);
        hr_put_number(table, run->timed ? phase->wall_s / run->elapsed_s : NAN);
        hr_put_number(table, phase->wall_s);
        hr_put_integer(table, phase->entries);
        hr_put_integer(table, phase->ranks);
        hr_put_numbers(table, phase->metrics.efficiency, HR_EFFICIENCY_COUNT);
        hr_put_numbers(table, phase->metrics.speedup, HR_SPEEDUP_COUNT);
        if (with_trees)
            add_tree(run, phase, i, document);
    }
    hr_explain_null(table, NULL, hr_run_unknown_because(run));
    return table;
}

void hr_view_phases(const struct hr_run_model *run, struct hr_document *document) {
    hr_add_phases(run, document, true);
}
