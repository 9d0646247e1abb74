#include "postproc/views/report/columns.h"

#include "postproc/views/metric_fields.h"

#include <math.h>

void hr_add_place_fields(struct hr_section *table, const char *key, const char *label,
                         const char *help) {
    const struct hr_field fields[] = {
        {key, label, HR_KIND_TEXT, help, 0},
        {"caller", "In function", HR_KIND_TEXT, "The function that holds that place", HR_DETAIL},
        {"file", "File", HR_KIND_TEXT, "Its source file", HR_DETAIL},
        {"line", "Line", HR_KIND_ID, "Its source line", HR_DETAIL},
        {"module", "Module", HR_KIND_TEXT, "Its executable or library", HR_DETAIL},
        {0}};
    hr_add_fields(table, NULL, fields);
}

void hr_put_place(struct hr_section *table, const struct hr_run_model *run, uint64_t module,
                  uint64_t offset) {
    struct hr_place place = hr_place_of(&run->profile, module, offset);
    g_autofree char *text = hr_place_text(&place);
    hr_put_text(table, text);
    hr_put_text(table, place.function);
    hr_put_text(table, place.file);
    hr_put_known_integer(table, place.line > 0 ? place.line : -1);
    hr_put_text(table, place.module);
}

static bool is_known(const struct hr_run_model *run, enum hr_state state) {
    return run->timed && (state == HR_MPI || !run->threads_unmeasured);
}

void hr_add_state_fields(struct hr_section *table, const struct hr_run_model *run) {
    static const struct hr_field fields[HR_STATE_COUNT] = {
        {"useful_s", "Useful", HR_KIND_SECONDS, "In the program's code", 0},
        {"mpi_s", "MPI", HR_KIND_SECONDS, "Inside an MPI call, or done while other ranks go on", 0},
        {"mpi_idle_s", "MPI idle", HR_KIND_SECONDS, "Waiting while the main thread is in MPI", 0},
        {"omp_imbalance_s", "Imbalance", HR_KIND_SECONDS,
         "At a barrier beyond the team's shortest wait, or waiting for tasks", 0},
        {"omp_overhead_s", "Overhead", HR_KIND_SECONDS,
         "Forking, joining, fetching work, and the team's shortest wait at barriers", 0},
        {"lock_s", "Lock", HR_KIND_SECONDS,
         "Waiting for a critical or ordered section, an OpenMP lock or a pthread object", 0},
        {"idle_s", "Idle", HR_KIND_SECONDS, "A worker outside any parallel region, or not alive",
         0},
    };
    for (int state = 0; state < HR_STATE_COUNT; state++) {
        bool seen = state == HR_USEFUL;
        for (size_t i = 0; !seen && i < run->thread_count; i++)
            seen = run->threads[i].counted && run->threads[i].state_s[state] > 0;
        struct hr_field field = fields[state];
        field.flags |= seen ? 0 : HR_DETAIL;
        hr_add_field(table, &field);
        if (!is_known(run, state))
            hr_explain_null(table, field.key, hr_run_unknown_because(run));
    }
}

void hr_put_states(struct hr_section *table, const struct hr_run_model *run,
                   const double state_s[HR_STATE_COUNT], double factor) {
    for (int state = 0; state < HR_STATE_COUNT; state++)
        hr_put_number(table, is_known(run, state) ? factor * state_s[state] : NAN);
}

static bool has_threads(const struct hr_run_model *run) {
    return run->counted_threads > run->rank_count || !(run->metrics.efficiency[HR_EFF_OMP] > 0.995);
}

static void add_metric(struct hr_section *section, const char *prefix, struct hr_field field,
                       bool applies) {
    field.flags |= applies ? 0 : HR_DETAIL;
    hr_add_fields(section, prefix, (struct hr_field[]){field, {0}});
}

void hr_add_efficiency_fields(struct hr_section *section, const struct hr_run_model *run,
                              const char *prefix) {
    for (int i = 0; i < HR_EFFICIENCY_COUNT; i++) {
        bool applies = i == HR_EFF_PARALLEL || (i < HR_EFF_OMP ? run->uses_mpi : has_threads(run));
        if (i == HR_EFF_MPI_BALANCE_IN_NODES || i == HR_EFF_MPI_BALANCE_BETWEEN_NODES)
            applies = run->hosts->len > 1;
        if (i > HR_EFF_MPI && i < HR_EFF_OMP && run->info->ranks == 1)
            applies = false;
        if (i > HR_EFF_OMP && run->threads_unmeasured)
            applies = false;
        add_metric(section, prefix, hr_efficiency_fields[i],
                   applies && (run->timed || i == HR_EFF_PARALLEL));
    }
}

void hr_add_speedup_fields(struct hr_section *section, const struct hr_run_model *run,
                           const char *prefix) {
    for (int i = 0; i < HR_SPEEDUP_COUNT; i++) {
        bool of_mpi = i == HR_SPEEDUP_BALANCED_RANKS || i == HR_SPEEDUP_IDEAL_NETWORK;
        bool of_threads = i == HR_SPEEDUP_BALANCED_THREADS || i == HR_SPEEDUP_PARALLEL_SERIAL_CODE;
        add_metric(section, prefix, hr_speedup_fields[i],
                   of_mpi ? run->uses_mpi : !of_threads || has_threads(run));
    }
}

void hr_put_numbers(struct hr_section *section, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        hr_put_number(section, numbers[i]);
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
