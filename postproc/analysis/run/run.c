#include "postproc/analysis/run/run.h"

#include "postproc/analysis/run/aftermath.h"
#include "postproc/analysis/run/final_wait.h"
#include "postproc/analysis/run/rows.h"
#include "postproc/analysis/run/waiting.h"
#include "postproc/store/spooled.h"
#include "postproc/util/paths.h"
#include "runtime/format/heap.h"
#include "runtime/format/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_rank(const void *wanted, const void *rank) {
    int32_t a = *(const int32_t *)wanted, b = ((const struct hr_run_rank *)rank)->row->rank;
    return (a > b) - (a < b);
}

const struct hr_run_rank *hr_run_rank(const struct hr_run_model *run, int32_t rank) {
    if (rank >= 0 && (size_t)rank < run->rank_count && run->ranks[rank].row->rank == rank)
        return &run->ranks[rank];
    if (run->rank_count == 0)
        return NULL;
    return bsearch(&rank, run->ranks, run->rank_count, sizeof *run->ranks, compare_rank);
}

const struct hr_run_thread *hr_run_thread(const struct hr_run_model *run, int32_t rank,
                                          int32_t slot) {
    const struct hr_run_rank *found = hr_run_rank(run, rank);
    return found && slot >= 0 && (size_t)slot < found->thread_count ? &found->threads[slot] : NULL;
}

static void *index_mpi_functions(const struct hr_run_model *run) {
    GHashTable *index = g_hash_table_new(NULL, NULL);
    HR_EACH(function, &run->profile, mpi_functions)
        g_hash_table_insert(index, GINT_TO_POINTER(function->function), function);
    return index;
}

const struct hr_mpi_function *hr_run_mpi_function(const struct hr_run_model *run, int32_t id) {
    return g_hash_table_lookup(run->mpi_functions, GINT_TO_POINTER(id));
}

const char *hr_run_setting(const struct hr_run_model *run, const char *name) {
    HR_EACH(setting, &run->profile, settings)
        if (strcmp(setting->name, name) == 0)
            return setting->value;
    return NULL;
}

const char *hr_run_note(const struct hr_run_model *run, const char *topic) {
    HR_EACH(note, &run->profile, notes)
        if (strcmp(note->topic, topic) == 0)
            return note->text;
    return NULL;
}

const char *hr_run_program(const struct hr_run_model *run) {
    return run->rank_count ? hr_file_name(run->ranks[0].row->program) : "";
}

const char *hr_run_waits_unknown_because(const struct hr_run_model *run) {
    const char *note = hr_run_note(run, "waits");
    return note ? note : "the profile does not tell waiting from transfer.";
}

const char *hr_run_unknown_because(const struct hr_run_model *run) {
    if (!run->timed)
        return "`headroom count` slows a run, so its times mean nothing. Use `headroom run`.";
    if (run->elapsed_s <= 0)
        return "the run ended before any time was measured.";
    if (run->threads_unmeasured)
        return run->threads_unmeasured;
    if (run->lacks_ranks)
        return "that takes the times of all ranks, and some are missing from the profile.";
    if (isnan(run->metrics.efficiency[HR_EFF_MPI_TRANSFER]))
        return hr_run_waits_unknown_because(run);
    return "no time would be left to compare with.";
}

double hr_share_of_threads(const struct hr_run_model *run, double seconds) {
    return fmin(seconds / (run->elapsed_s * (double)run->counted_threads), 1);
}

void *hr_run_cached(const struct hr_run_model *run, const char *name,
                    void *(*compute)(const struct hr_run_model *), GDestroyNotify destroy) {
    struct hr_cached *recent =
        (struct hr_cached *)&run->recent[(uintptr_t)name % HR_RECENT_RESULTS];
    if (recent->name == name && recent->result)
        return recent->result;
    GData **cache = (GData **)&run->cache;
    void *result = g_datalist_get_data(cache, name);
    if (!result && (result = compute(run)))
        g_datalist_set_data_full(cache, name, result, destroy);
    *recent = (struct hr_cached){name, result};
    return result;
}

static void pack_threads(struct hr_run_model *run) {
    run->thread_rows = hr_packed_new(sizeof(struct hr_thread));
    HR_EACH(row, &run->profile, threads) {
        hr_packed_append(run->thread_rows, row);
        run->lacks_looks |= row->looks < 0;
        run->failed_polls += (double)MAX(row->failed_polls, 0);
    }
    hr_heap_free(run->profile.threads.rows);
    run->profile.threads.rows = HR_SKIPPED_ROWS;
}

/* It has a row for each thread and phase, but its names keep the reader from streaming it. */
static void pack_phases(struct hr_run_model *run) {
    struct hr_intake intake = {.profile = &run->profile, .streamed = run->streamed};
    run->streamed[HR_TABLE_phases] = hr_packed_new(sizeof(struct hr_phase));
    hr_take_rows(&intake, HR_TABLE_phases, run->profile.phases.rows, run->profile.phases.count);
    hr_heap_free(run->profile.phases.rows);
    run->profile.phases.rows = HR_SKIPPED_ROWS;
}

static void list_ranks(struct hr_run_model *run) {
    g_autoptr(GHashTable) nodes = g_hash_table_new(g_str_hash, g_str_equal);
    run->lacks_ranks = run->rank_count < (size_t)run->info->ranks;
    run->own_cost_s = NAN;
    run->sample_weight_s = run->info->sample_period_s;
    size_t next_thread = 0;
    for (size_t i = 0; i < run->rank_count; i++) {
        const struct hr_rank *row = &run->profile.ranks.rows[i];
        if (!g_hash_table_contains(nodes, row->host)) {
            g_hash_table_insert(nodes, (void *)row->host, GUINT_TO_POINTER(run->hosts->len));
            g_ptr_array_add(run->hosts, (void *)row->host);
        }
        struct hr_run_rank *rank = &run->ranks[i];
        rank->run = run;
        rank->row = row;
        rank->node = GPOINTER_TO_UINT(g_hash_table_lookup(nodes, row->host));
        rank->threads = run->threads + next_thread;
        for (; next_thread < run->thread_count &&
               ((const struct hr_thread *)hr_packed_at(run->thread_rows, next_thread))->rank ==
                   row->rank;
             next_thread++, rank->thread_count++)
            run->threads[next_thread] =
                (struct hr_run_thread){.rank = rank, .slot = (int32_t)rank->thread_count};
        run->total_s = fmax(run->total_s, row->total_s);
        run->own_cost_s = fmax(run->own_cost_s, row->own_cost_s);
        run->sample_weight_s = fmax(run->sample_weight_s, row->sample_period_s);
        run->cut_short |= !row->complete;
    }
    run->complete = !run->lacks_ranks && !run->cut_short;
}

static double judged_s(const struct hr_run_rank *rank) {
    return rank->row->window_s - rank->aftermath_s;
}

static double uneven_saves(const struct hr_run_model *run) {
    static const double SLIGHT = 0.02;
    double least_s = run->elapsed_s;
    for (size_t i = 0; run->cut_short && i < run->rank_count; i++)
        least_s = fmin(least_s, judged_s(&run->ranks[i]));
    return least_s < (1 - SLIGHT) * run->elapsed_s ? fmin(1 - least_s / run->elapsed_s, 1) : 0;
}

/* A rank that reaches MPI_Finalize early is in MPI for the rest. */
static void pad_threads(const struct hr_run_model *run, struct hr_run_rank *rank) {
    rank->span_s = run->complete ? run->elapsed_s : judged_s(rank);
    if (rank->thread_count == 0)
        return;
    g_autofree bool *counted = g_new(bool, rank->thread_count);
    g_autofree struct hr_thread *rows = g_new(struct hr_thread, rank->thread_count);
    for (size_t slot = 0; slot < rank->thread_count; slot++)
        rows[slot] = hr_row_of(&rank->threads[slot]);
    rank->counted_threads = hr_counted_threads(rows, rank->thread_count, judged_s(rank), counted);
    for (size_t slot = 0; slot < rank->thread_count; slot++) {
        struct hr_run_thread *thread = &rank->threads[slot];
        thread->counted = counted[slot];
        memcpy(thread->state_s, rows[slot].state_s, sizeof thread->state_s);
        thread->state_s[slot == 0 ? HR_MPI : HR_MPI_IDLE] += rank->span_s - judged_s(rank);
    }
}

static struct hr_run_thread *thread_of(struct hr_run_model *run, int32_t rank, int32_t slot) {
    return &run->threads[hr_run_thread(run, rank, slot) - run->threads];
}

static void split_mpi_time(struct hr_run_model *run) {
    HR_SCAN(site, run, mpi_sites) {
        struct hr_run_thread *thread = thread_of(run, site->rank, site->thread);
        const struct hr_mpi_function *function = hr_run_mpi_function(run, site->function);
        if (function && strcmp(function->kind, "io") == 0)
            thread->mpi_io_s += site->time_s;
        else
            thread->transfer_s += site->transfer_s > site->time_s ? site->time_s : site->transfer_s;
    }
}

/* Threads that we could not watch look busy while their rank is in MPI. */
bool hr_enters_efficiencies(const struct hr_run_model *run, const struct hr_run_thread *thread) {
    return run->threads_unmeasured ? thread->slot == 0 : thread->counted;
}

void hr_add_thread_to_load(const struct hr_run_model *run, const struct hr_run_thread *thread,
                           const double state_s[HR_STATE_COUNT], double transfer_s, double stretch,
                           struct hr_rank_load *load) {
    if (!hr_enters_efficiencies(run, thread))
        return;
    load->node = thread->rank->node;
    load->threads++;
    for (int state = 0; state < HR_STATE_COUNT; state++)
        load->state_s[state] += stretch * state_s[state];
    load->max_useful_s = fmax(load->max_useful_s, stretch * state_s[HR_USEFUL]);
    load->transfer_s += stretch * transfer_s;
}

struct hr_metrics hr_run_metrics(const struct hr_run_model *run, const struct hr_rank_load *loads,
                                 double elapsed_s) {
    struct hr_metrics metrics = hr_compute_metrics(loads, run->rank_count, elapsed_s);
    if (!run->timed || run->threads_unmeasured)
        hr_mark_metrics_unknown(&metrics, !run->timed || hr_run_note(run, "unseen_mpi"));
    if (run->lacks_ranks)
        hr_mark_metrics_partial(&metrics);
    return metrics;
}

void hr_compute_loads(struct hr_run_model *run) {
    for (size_t i = 0; i < run->thread_count; i++) {
        const struct hr_run_thread *thread = &run->threads[i];
        if (thread->rank->span_s > 0)
            hr_add_thread_to_load(run, thread, thread->state_s, thread->transfer_s,
                                  run->elapsed_s / thread->rank->span_s,
                                  &run->loads[thread->rank - run->ranks]);
    }
    run->metrics = hr_run_metrics(run, run->loads, run->elapsed_s);
}

/* From its profile and streamed tables. */
static void derive(struct hr_run_model *run) {
    pack_phases(run);
    run->info = run->profile.run.rows;
    run->rank_count = run->profile.ranks.count;
    run->thread_count = run->profile.threads.count;
    run->ranks = g_new0(struct hr_run_rank, run->rank_count);
    run->loads = g_new0(struct hr_rank_load, run->rank_count);
    run->threads = g_new0(struct hr_run_thread, run->thread_count);
    run->hosts = g_ptr_array_new();
    run->mpi_functions = index_mpi_functions(run);
    run->timed = strcmp(run->info->kind, "count") != 0;
    run->uses_mpi = *run->info->mpi_library || run->info->ranks > 1 || run->profile.mpi_sites.count;
    run->threads_unmeasured = hr_threads_unmeasured(&run->profile);
    pack_threads(run);
    list_ranks(run);
    hr_drop_aftermath(run);
    for (size_t i = 0; i < run->rank_count; i++)
        run->elapsed_s = fmax(run->elapsed_s, judged_s(&run->ranks[i]));
    run->uneven_saves = uneven_saves(run);
    for (size_t i = 0; i < run->rank_count; i++) {
        pad_threads(run, &run->ranks[i]);
        run->counted_threads += run->ranks[i].counted_threads;
    }
    HR_SCAN(site, run, mpi_sites)
        thread_of(run, site->rank, site->thread)->mpi_calls += (double)site->calls;
    hr_derive_waits(run);
    hr_add_final_waits(run);
    split_mpi_time(run);
    hr_compute_loads(run);
}

struct hr_run_model *hr_run_load_unresolved(const char *spool, struct hr_error *error) {
    g_autoptr(hr_run_model) run = g_new0(struct hr_run_model, 1);
    run->path = g_strdup(spool);
    if (!hr_load_spool(spool, &run->profile, run->streamed, error))
        return NULL;
    derive(run);
    return g_steal_pointer(&run);
}

struct hr_run_model *hr_run_load(const char *path, unsigned reads, struct hr_error *error) {
    g_autoptr(hr_run_model) run = g_new0(struct hr_run_model, 1);
    run->path = g_strdup(path);
    if (!hr_load_profile(path, reads, &run->profile, run->streamed, error))
        return NULL;
    derive(run);
    return g_steal_pointer(&run);
}

void hr_run_free(struct hr_run_model *run) {
    if (!run)
        return;
    g_datalist_clear(&run->cache);
    g_clear_pointer(&run->mpi_functions, g_hash_table_unref);
    g_clear_pointer(&run->hosts, g_ptr_array_unref);
    hr_clear_streamed(run->streamed);
    hr_packed_unref(run->thread_rows);
    g_free(run->threads);
    g_free(run->loads);
    g_free(run->ranks);
    hr_profile_free(&run->profile);
    g_free(run->path);
    g_free(run);
}
