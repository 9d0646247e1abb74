#include "postproc/analysis/run/phases.h"

#include "postproc/analysis/run/rows.h"

#include <math.h>

struct rank_in_phase {
    size_t rank; /* Index into the run's. */
    struct hr_rank_load load;
};

/* One phase while it is summed. */
struct tally {
    struct hr_phase_sum *phase; /* Not owned. */
    GPtrArray *rows;            /* struct hr_phase, of the rank at hand. */
    GArray *ranks;              /* struct rank_in_phase */
};

static void free_tally(void *pointer) {
    struct tally *tally = pointer;
    g_ptr_array_unref(tally->rows);
    g_array_unref(tally->ranks);
    g_free(tally);
}

/* As in the run as a whole, a rank that is through early is in MPI for the rest. A thread without a
 * row was not alive. */
static void load_rank(const struct hr_run_model *run, const struct hr_run_rank *rank,
                      struct tally *tally) {
    const struct hr_phase *const *rows = (const struct hr_phase *const *)tally->rows->pdata;
    struct rank_in_phase loaded = {.rank = (size_t)(rank - run->ranks)};
    g_autofree const struct hr_phase **by_slot =
        g_new0(const struct hr_phase *, rank->thread_count);
    double wall_s = 0;
    for (size_t i = 0; i < tally->rows->len; i++) {
        by_slot[rows[i]->thread] = rows[i];
        wall_s = fmax(wall_s, rows[i]->wall_s);
    }
    for (size_t slot = 0; slot < rank->thread_count; slot++) {
        const struct hr_phase *row = by_slot[slot];
        double state_s[HR_STATE_COUNT] = {[HR_IDLE] = wall_s - (row ? row->wall_s : 0)};
        for (int state = 0; row && state < HR_STATE_COUNT; state++)
            state_s[state] += row->state_s[state];
        state_s[slot == 0 ? HR_MPI : HR_MPI_IDLE] += tally->phase->wall_s - wall_s;
        hr_add_thread_to_load(run, &rank->threads[slot], state_s, row ? row->transfer_s : 0, 1,
                              &loaded.load);
    }
    g_array_append_val(tally->ranks, loaded);
    g_ptr_array_set_size(tally->rows, 0);
}

static void load_phases_of_rank(const struct hr_run_model *run, const struct hr_run_rank *rank,
                                GHashTable *tallies) {
    size_t count = 0;
    g_autofree struct hr_phase *rows = HR_ROWS_OF(run, phases, rank, &count);
    g_autoptr(GPtrArray) entered = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        struct tally *tally = g_hash_table_lookup(tallies, rows[i].name);
        if (tally->rows->len == 0)
            g_ptr_array_add(entered, tally);
        g_ptr_array_add(tally->rows, &rows[i]);
    }
    for (guint i = 0; i < entered->len; i++)
        load_rank(run, rank, entered->pdata[i]);
}

static void compute_metrics(const struct hr_run_model *run, const struct tally *tally) {
    g_autofree struct hr_rank_load *loads = g_new0(struct hr_rank_load, run->rank_count);
    for (guint i = 0; i < tally->ranks->len; i++) {
        const struct rank_in_phase *loaded = &g_array_index(tally->ranks, struct rank_in_phase, i);
        loads[loaded->rank] = loaded->load;
    }
    tally->phase->ranks = tally->ranks->len;
    tally->phase->metrics = hr_run_metrics(run, loads, tally->phase->wall_s);
}

static int longer_first(const void *left, const void *right) {
    double a = (*(struct hr_phase_sum *const *)left)->wall_s,
           b = (*(struct hr_phase_sum *const *)right)->wall_s;
    return (a < b) - (a > b);
}

static struct tally *new_tally(const char *name) {
    struct tally *tally = g_new(struct tally, 1);
    *tally = (struct tally){g_new0(struct hr_phase_sum, 1), g_ptr_array_new(),
                            g_array_new(FALSE, FALSE, sizeof(struct rank_in_phase))};
    tally->phase->name = name;
    return tally;
}

static void *sum_phases(const struct hr_run_model *run) {
    GPtrArray *phases = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) tallies =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_tally);
    HR_SCAN(row, run, phases) {
        struct tally *tally = g_hash_table_lookup(tallies, row->name);
        if (!tally) {
            tally = new_tally(row->name);
            g_ptr_array_add(phases, tally->phase);
            g_hash_table_insert(tallies, (void *)row->name, tally);
        }
        struct hr_phase_sum *phase = tally->phase;
        phase->wall_s = fmax(phase->wall_s, row->wall_s);
        phase->entries = row->entries < 0 ? -1 : MAX(phase->entries, row->entries);
    }
    for (size_t i = 0; i < run->rank_count; i++)
        load_phases_of_rank(run, &run->ranks[i], tallies);
    g_ptr_array_sort(phases, longer_first);
    for (guint i = 0; i < phases->len; i++)
        compute_metrics(
            run, g_hash_table_lookup(tallies, ((struct hr_phase_sum *)phases->pdata[i])->name));
    return phases;
}

const GPtrArray *hr_phases_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "phases", sum_phases, (GDestroyNotify)g_ptr_array_unref);
}
