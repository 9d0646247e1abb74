#include "postproc/analysis/run/final_wait.h"

#include "postproc/analysis/run/rows.h"

#include <math.h>
#include <string.h>

/* Older profiles do not name them. */
static const struct hr_mpi_function finalize = {INT32_MAX, "MPI_Finalize", "management"},
                                    pcontrol = {INT32_MAX - 1, "MPI_Pcontrol", "management"};

static double shortfall_s(const struct hr_run_rank *rank) {
    return rank->span_s - rank->row->window_s;
}

static double least_pause_s(const struct hr_run_model *run) {
    double least_s = INFINITY;
    HR_EACH(rank, &run->profile, ranks)
        least_s = fmin(least_s, fmax(rank->paused_s, 0));
    return least_s;
}

/* The part of the shortfall that is not a wait at the end. Ranks that pause together differ a
 * little too, which does not count. */
static double longer_pause_s(const struct hr_run_model *run, const struct hr_run_rank *rank,
                             double least_s) {
    static const double UNEVEN_SHARE = 0.03;
    double longer_s = fmin(fmax(rank->row->paused_s - least_s, 0), shortfall_s(rank));
    return longer_s >= UNEVEN_SHARE * run->elapsed_s ? longer_s : 0;
}

double hr_uneven_pause_s(const struct hr_run_model *run) {
    double least_s = least_pause_s(run), most_s = 0;
    for (size_t i = 0; run->complete && i < run->rank_count; i++)
        most_s = fmax(most_s, longer_pause_s(run, &run->ranks[i], least_s));
    return most_s;
}

static int32_t id_of(struct hr_run_model *run, const struct hr_mpi_function *unnamed) {
    HR_EACH(function, &run->profile, mpi_functions)
        if (strcmp(function->name, unnamed->name) == 0)
            return function->function;
    g_hash_table_insert(run->mpi_functions, GINT_TO_POINTER(unnamed->function), (void *)unnamed);
    return unnamed->function;
}

/* It counts no call, since that lies outside the window. */
static struct hr_mpi_site site_of(const struct hr_run_rank *rank, int32_t function, double time_s) {
    struct hr_mpi_site site = {
        .rank = rank->row->rank, .function = function, .time_s = time_s, .longest_s = time_s};
    for (size_t slot = 0; slot < rank->thread_count; slot++) {
        struct hr_thread thread = hr_row_of(&rank->threads[slot]);
        if (thread.last_call == function) {
            site.module = thread.last_call_module;
            site.offset = thread.last_call_offset;
        }
    }
    return site;
}

/* Gives each rank one more row, after its others. */
static void add_rows(struct hr_run_model *run, int32_t function, const double *time_s) {
    hr_packed *table = hr_packed_new(sizeof(struct hr_mpi_site));
    for (size_t i = 0; i < run->rank_count; i++) {
        size_t count = 0;
        g_autofree struct hr_mpi_site *rows = HR_ROWS_OF(run, mpi_sites, &run->ranks[i], &count);
        struct hr_mpi_site added = site_of(&run->ranks[i], function, time_s[i]);
        hr_packed_add(table, i, rows, count);
        hr_packed_add(table, i, &added, 1);
    }
    hr_replace_rows(run, HR_TABLE_mpi_sites, table);
}

void hr_add_final_waits(struct hr_run_model *run) {
    g_autofree double *paused_s = g_new0(double, run->rank_count);
    g_autofree double *waited_s = g_new0(double, run->rank_count);
    double least_s = least_pause_s(run);
    bool any_pauses = false, any_waits = false;
    for (size_t i = 0; run->complete && i < run->rank_count; i++) {
        paused_s[i] = longer_pause_s(run, &run->ranks[i], least_s);
        waited_s[i] = shortfall_s(&run->ranks[i]) - paused_s[i];
        any_pauses |= paused_s[i] > 0;
        any_waits |= waited_s[i] > 0;
    }
    if (any_pauses)
        add_rows(run, id_of(run, &pcontrol), paused_s);
    if (any_waits)
        add_rows(run, id_of(run, &finalize), waited_s);
}
