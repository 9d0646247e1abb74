#include "postproc/analysis/run/variant.h"

#include "postproc/analysis/run/rows.h"

#include <math.h>
#include <string.h>

struct hr_run_model *hr_new_variant(const struct hr_run_model *run) {
    struct hr_run_model *variant = g_memdup2(run, sizeof *run);
    variant->cache = NULL;
    memset(variant->recent, 0, sizeof variant->recent);
    hr_packed_ref(run->thread_rows);
    for (int table = 0; table < HR_TABLE_COUNT; table++)
        if (run->streamed[table])
            hr_packed_ref(run->streamed[table]);
    variant->profile.ranks.rows =
        g_memdup2(run->profile.ranks.rows, run->rank_count * sizeof(struct hr_rank));
    variant->ranks = g_memdup2(run->ranks, run->rank_count * sizeof *run->ranks);
    variant->threads = g_memdup2(run->threads, run->thread_count * sizeof *run->threads);
    variant->loads = g_new0(struct hr_rank_load, run->rank_count);
    for (size_t i = 0; i < run->rank_count; i++) {
        variant->ranks[i].run = variant;
        variant->ranks[i].row = &variant->profile.ranks.rows[i];
        variant->ranks[i].threads = variant->threads + (run->ranks[i].threads - run->threads);
    }
    for (size_t i = 0; i < run->thread_count; i++)
        variant->threads[i].rank = variant->ranks + (run->threads[i].rank - run->ranks);
    return variant;
}

void hr_free_variant(struct hr_run_model *variant) {
    g_datalist_clear(&variant->cache);
    g_free(variant->profile.ranks.rows);
    hr_clear_streamed(variant->streamed);
    hr_packed_unref(variant->thread_rows);
    g_free(variant->loads);
    g_free(variant->threads);
    g_free(variant->ranks);
    g_free(variant);
}

static double ratio(double after_s, double before_s) {
    return before_s > 0 ? after_s / before_s : 1;
}

/* A part of a thread's time changes in each state as the whole does. Returns its new length over
 * its old one. */
static double scale_states(const struct hr_run_thread *before, const struct hr_run_thread *after,
                           double state_s[HR_STATE_COUNT]) {
    double before_s = 0, after_s = 0;
    for (int state = 0; state < HR_STATE_COUNT; state++) {
        before_s += state_s[state];
        state_s[state] *= ratio(after->state_s[state], before->state_s[state]);
        after_s += state_s[state];
    }
    return ratio(after_s, before_s);
}

static void scale_region(const struct hr_run_model *variant, void *row, const void *run) {
    struct hr_region *region = row;
    double scale =
        scale_states(hr_run_thread(run, region->rank, region->thread),
                     hr_run_thread(variant, region->rank, region->thread), region->state_s);
    region->wall_s *= scale;
    region->nested_s *= scale;
}

static void scale_phase(const struct hr_run_model *variant, void *row, const void *run) {
    struct hr_phase *phase = row;
    const struct hr_run_thread *before = hr_run_thread(run, phase->rank, phase->thread);
    const struct hr_run_thread *after = hr_run_thread(variant, phase->rank, phase->thread);
    phase->wall_s *= scale_states(before, after, phase->state_s);
    phase->transfer_s *= ratio(after->transfer_s, before->transfer_s);
    if (phase->transfer_s > phase->state_s[HR_MPI])
        phase->transfer_s = phase->state_s[HR_MPI];
}

static double waiting_s(const struct hr_run_thread *thread) {
    return fmax(thread->state_s[HR_MPI] - fmax(thread->transfer_s, 0) - thread->mpi_io_s, 0);
}

static void scale_site(const struct hr_run_model *variant, void *row, const void *run) {
    struct hr_mpi_site *site = row;
    const struct hr_run_thread *before = hr_run_thread(run, site->rank, site->thread);
    const struct hr_run_thread *after = hr_run_thread(variant, site->rank, site->thread);
    const struct hr_mpi_function *function = hr_run_mpi_function(run, site->function);
    if (function && strcmp(function->kind, "io") == 0) {
        site->time_s *= ratio(after->mpi_io_s, before->mpi_io_s);
        return;
    }
    double waited_s = fmax(site->time_s - fmax(site->transfer_s, 0), 0);
    site->transfer_s *= ratio(after->transfer_s, before->transfer_s);
    site->time_s =
        fmax(site->transfer_s, 0) + waited_s * ratio(waiting_s(after), waiting_s(before));
}

static void copy_states(const struct hr_run_thread *thread, struct hr_thread *row,
                        const void *context G_GNUC_UNUSED) {
    memcpy(row->state_s, thread->state_s, sizeof row->state_s);
}

void hr_settle_variant(struct hr_run_model *variant, const struct hr_run_model *run) {
    for (size_t i = 0; i < run->rank_count; i++) {
        variant->profile.ranks.rows[i].window_s = variant->ranks[i].span_s = variant->elapsed_s;
        variant->ranks[i].aftermath_s = 0;
    }
    hr_edit_threads(variant, copy_states, NULL);
    hr_edit_rows(variant, HR_TABLE_regions, scale_region, run);
    hr_edit_rows(variant, HR_TABLE_phases, scale_phase, run);
    hr_edit_rows(variant, HR_TABLE_mpi_sites, scale_site, run);
    hr_compute_loads(variant);
}
