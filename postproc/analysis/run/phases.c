#include "postproc/analysis/run/phases.h"

#include <math.h>

static void free_phase(void *phase) {
    g_ptr_array_unref(((struct hr_phase_sum *)phase)->rows);
    g_free(phase);
}

/* As in the run as a whole, a rank that is through early is in MPI for the rest. A thread without a
 * row was not alive. */
static void load_rank(const struct hr_run_model *run, const struct hr_phase_sum *phase,
                      size_t first, size_t end, struct hr_rank_load *loads) {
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
        hr_add_thread_to_load(run, &rank->threads[slot], state_s, row ? row->transfer_s : 0, 1,
                              &loads[rank - run->ranks]);
    }
}

static void compute_metrics(const struct hr_run_model *run, struct hr_phase_sum *phase) {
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
    double a = (*(struct hr_phase_sum *const *)left)->wall_s,
           b = (*(struct hr_phase_sum *const *)right)->wall_s;
    return (a < b) - (a > b);
}

static void *sum_phases(const struct hr_run_model *run) {
    GPtrArray *phases = g_ptr_array_new_with_free_func(free_phase);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    HR_EACH(row, &run->profile, phases) {
        struct hr_phase_sum *phase = g_hash_table_lookup(by_name, row->name);
        if (!phase) {
            phase = g_new(struct hr_phase_sum, 1);
            *phase = (struct hr_phase_sum){.name = row->name, .rows = g_ptr_array_new()};
            g_ptr_array_add(phases, phase);
            g_hash_table_insert(by_name, (void *)row->name, phase);
        }
        g_ptr_array_add(phase->rows, row);
        phase->wall_s = fmax(phase->wall_s, row->wall_s);
        phase->entries = row->entries < 0 ? -1 : MAX(phase->entries, row->entries);
    }
    g_ptr_array_sort(phases, longer_first);
    for (guint i = 0; i < phases->len; i++)
        compute_metrics(run, phases->pdata[i]);
    return phases;
}

const GPtrArray *hr_phases_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "phases", sum_phases, (GDestroyNotify)g_ptr_array_unref);
}
