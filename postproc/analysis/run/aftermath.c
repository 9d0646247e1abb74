#include "postproc/analysis/run/aftermath.h"

#include "postproc/analysis/run/rows.h"

#include <math.h>

/* A rank that is killed outright leaves no time of death, but its last save is the nearest. */
static double first_death_unix_s(const struct hr_run_model *run) {
    double first_s = INFINITY;
    HR_EACH(rank, &run->profile, ranks)
        if (!rank->complete && rank->saved_unix_s > 0)
            first_s = fmin(first_s, rank->saved_unix_s);
    return first_s;
}

/* How long the thread had been in a call that did not return. */
static double unfinished_s(struct hr_thread thread) {
    return thread.last_state == HR_MPI ? fmax(thread.last_state_s, 0) : 0;
}

static double aftermath_s(const struct hr_run_rank *rank, double death_unix_s) {
    double outlived_s = rank->row->saved_unix_s - death_unix_s, longest_s = 0;
    if (rank->row->complete || !(outlived_s > 0))
        return 0;
    for (size_t slot = 0; slot < rank->thread_count; slot++) {
        struct hr_thread thread = hr_row_of(&rank->threads[slot]);
        if (thread.role != HR_ROLE_MPI)
            longest_s = fmax(longest_s, fmin(unfinished_s(thread), thread.state_s[HR_MPI]));
    }
    return fmin(fmin(longest_s, outlived_s), rank->row->window_s);
}

/* Returns how much there was to take. */
static double take(double *from_s, double wanted_s) {
    double taken_s = fmax(fmin(*from_s, wanted_s), 0);
    *from_s -= taken_s;
    return taken_s;
}

/* A thread was in its last state then, or idle during the main thread's call. What that leaves open
 * comes from all states alike. */
static void shorten_states(double state_s[HR_STATE_COUNT], struct hr_thread thread, double cut_s) {
    if (thread.last_state != HR_MPI && thread.last_state != HR_USEFUL)
        cut_s -= take(&state_s[HR_MPI_IDLE], cut_s);
    if (thread.last_state >= 0 && thread.last_state < HR_STATE_COUNT)
        cut_s -= take(&state_s[thread.last_state], fmin(cut_s, fmax(thread.last_state_s, 0)));
    double sum_s = 0;
    for (int state = 0; state < HR_STATE_COUNT; state++)
        sum_s += state_s[state];
    for (int state = 0; sum_s > 0 && state < HR_STATE_COUNT; state++)
        state_s[state] *= fmax(1 - cut_s / sum_s, 0);
}

static bool is_last_call(const struct hr_mpi_site *site, struct hr_thread thread) {
    return site->function == thread.last_call && site->module == thread.last_call_module &&
           site->offset == thread.last_call_offset;
}

double hr_unfinished_call_s(const struct hr_run_rank *rank, const struct hr_mpi_site *site) {
    if (rank->row->complete)
        return 0;
    struct hr_thread thread = hr_row_of(&rank->threads[site->thread]);
    return is_last_call(site, thread)
               ? fmin(fmax(unfinished_s(thread) - rank->aftermath_s, 0), site->time_s)
               : 0;
}

static void shorten_site(const struct hr_run_model *run, void *row,
                         const void *context G_GNUC_UNUSED) {
    struct hr_mpi_site *site = row;
    const struct hr_run_thread *thread = hr_run_thread(run, site->rank, site->thread);
    if (is_last_call(site, hr_row_of(thread)))
        take(&site->time_s, fmin(thread->rank->aftermath_s, unfinished_s(hr_row_of(thread))));
}

static bool has_bit(const struct hr_phase *phase) {
    return phase->bit >= 0 && phase->bit < HR_PHASE_BITS;
}

/* A phase was still open if it holds that much MPI time beyond its finished calls. */
static void shorten_open_phases(const struct hr_run_rank *rank, struct hr_phase *phases,
                                size_t count) {
    static const double ROUNDING = 0.99;
    double open_s[HR_PHASE_BITS] = {0}, cut_s = rank->aftermath_s;
    size_t time_count = 0;
    g_autofree struct hr_mpi_time *times = HR_ROWS_OF(rank->run, mpi_times, rank, &time_count);
    for (size_t i = 0; i < time_count; i++)
        for (uint64_t left = times[i].phases; left; left &= left - 1)
            open_s[__builtin_ctzll(left)] -= times[i].time_s;
    for (struct hr_phase *phase = phases; phase < phases + count; phase++)
        if (has_bit(phase))
            open_s[phase->bit] += phase->state_s[HR_MPI];
    for (struct hr_phase *phase = phases; phase < phases + count; phase++)
        if (has_bit(phase) && open_s[phase->bit] >= ROUNDING * cut_s)
            shorten_states(phase->state_s, hr_row_of(&rank->threads[phase->thread]),
                           take(&phase->wall_s, cut_s));
}

static void shorten_phases(struct hr_run_model *run) {
    hr_packed *shortened = hr_packed_new(sizeof(struct hr_phase));
    for (size_t i = 0; i < run->rank_count; i++) {
        size_t count = 0;
        g_autofree struct hr_phase *phases = HR_ROWS_OF(run, phases, &run->ranks[i], &count);
        if (phases && run->ranks[i].aftermath_s > 0)
            shorten_open_phases(&run->ranks[i], phases, count);
        hr_packed_add(shortened, i, phases, count);
    }
    hr_replace_rows(run, HR_TABLE_phases, shortened);
}

static void shorten_thread(const struct hr_run_thread *thread, struct hr_thread *row,
                           const void *context G_GNUC_UNUSED) {
    shorten_states(row->state_s, *row, thread->rank->aftermath_s);
}

void hr_drop_aftermath(struct hr_run_model *run) {
    /* Ranks that are killed together differ by less than this share of the run. */
    static const double NEGLIGIBLE = 0.005;
    double death_unix_s = first_death_unix_s(run), most_s = 0, longest_s = 0;
    for (const struct hr_run_rank *rank = run->ranks; rank < run->ranks + run->rank_count; rank++) {
        most_s = fmax(most_s, aftermath_s(rank, death_unix_s));
        longest_s = fmax(longest_s, rank->row->window_s);
    }
    if (most_s <= NEGLIGIBLE * longest_s)
        return;
    for (struct hr_run_rank *rank = run->ranks; rank < run->ranks + run->rank_count; rank++)
        rank->aftermath_s = aftermath_s(rank, death_unix_s);
    hr_edit_rows(run, HR_TABLE_mpi_sites, shorten_site, NULL);
    shorten_phases(run);
    hr_edit_threads(run, shorten_thread, NULL);
}
