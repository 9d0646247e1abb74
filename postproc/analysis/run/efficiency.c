#include "postproc/analysis/run/efficiency.h"

#include "runtime/format/summary.h"

#include <glib.h>
#include <math.h>

/* An efficiency over no time at all counts as perfect. */
static double share(double part, double whole) { return whole > 0 ? part / whole : 1; }

static double speedup(double before_s, double after_s) {
    return after_s > 0 ? fmax(before_s / after_s, 1) : NAN;
}

double hr_outside_mpi_s(const struct hr_rank_load *load, double elapsed_s) {
    double inside_s = load->state_s[HR_MPI] + load->state_s[HR_MPI_IDLE];
    return load->threads ? fmax(elapsed_s - inside_s / (double)load->threads, 0) : 0;
}

static double busiest_node_mean_s(const struct hr_rank_load *loads, size_t count,
                                  double elapsed_s) {
    g_autofree double *outside_s = g_new0(double, count);
    g_autofree double *threads = g_new0(double, count);
    for (const struct hr_rank_load *load = loads; load < loads + count; load++) {
        outside_s[load->node] += hr_outside_mpi_s(load, elapsed_s) * (double)load->threads;
        threads[load->node] += (double)load->threads;
    }
    double most_s = 0;
    for (size_t node = 0; node < count; node++)
        if (threads[node] > 0)
            most_s = fmax(most_s, outside_s[node] / threads[node]);
    return most_s;
}

/* The busiest rank is the one most often on the critical path, so its transfers lengthen the run.
 */
static double ideal_length_s(const struct hr_rank_load *busiest, double elapsed_s) {
    double outside_s = hr_outside_mpi_s(busiest, elapsed_s);
    if (isnan(busiest->transfer_s))
        return NAN;
    double transfer_share = fmin(share(busiest->transfer_s, busiest->state_s[HR_MPI]), 1);
    return elapsed_s - (elapsed_s - outside_s) * transfer_share;
}

static void fill_mpi(struct hr_metrics *metrics, double ideal_s, double node_s) {
    double *efficiency = metrics->efficiency;
    double elapsed_s = metrics->elapsed_s, mean_s = metrics->mean_outside_s;
    double max_s = metrics->max_outside_s;
    metrics->ideal_s = isnan(ideal_s) ? max_s : ideal_s;
    efficiency[HR_EFF_MPI] = mean_s / elapsed_s;
    efficiency[HR_EFF_MPI_LOAD_BALANCE] = share(mean_s, max_s);
    efficiency[HR_EFF_MPI_BALANCE_IN_NODES] = share(node_s, max_s);
    efficiency[HR_EFF_MPI_BALANCE_BETWEEN_NODES] = share(mean_s, node_s);
    efficiency[HR_EFF_MPI_COMMUNICATION] = max_s / elapsed_s;
    efficiency[HR_EFF_MPI_SERIALISATION] = isnan(ideal_s) ? NAN : share(max_s, ideal_s);
    efficiency[HR_EFF_MPI_TRANSFER] = ideal_s / elapsed_s;
    metrics->speedup[HR_SPEEDUP_BALANCED_RANKS] = speedup(elapsed_s, elapsed_s - ideal_s + mean_s);
    metrics->speedup[HR_SPEEDUP_IDEAL_NETWORK] = speedup(elapsed_s, ideal_s);
}

static void fill_threads(struct hr_metrics *metrics) {
    const double *state_s = metrics->state_s;
    double useful = state_s[HR_USEFUL], with_idle = useful + state_s[HR_IDLE];
    double with_imbalance = with_idle + state_s[HR_OMP_IMBALANCE];
    double outside = with_imbalance + state_s[HR_OMP_OVERHEAD] + state_s[HR_LOCK];
    double *efficiency = metrics->efficiency;
    efficiency[HR_EFF_OMP] = share(useful, outside);
    efficiency[HR_EFF_OMP_SERIAL] = share(useful, with_idle);
    efficiency[HR_EFF_OMP_LOAD_BALANCE] = share(with_idle, with_imbalance);
    efficiency[HR_EFF_OMP_OVERHEAD] = share(with_imbalance, outside);
}

double hr_speedup_without(const struct hr_metrics *metrics, const struct hr_rank_load *loads,
                          size_t count, const double *saved_s) {
    double elapsed_s = metrics->elapsed_s, longest_s = 0;
    for (size_t i = 0; i < count; i++)
        if (loads[i].threads)
            longest_s = fmax(longest_s, hr_outside_mpi_s(&loads[i], elapsed_s) -
                                            saved_s[i] / (double)loads[i].threads);
    double kept = share(longest_s, metrics->max_outside_s);
    return speedup(elapsed_s, elapsed_s - metrics->ideal_s * (1 - kept));
}

static double without_state(const struct hr_metrics *metrics, const struct hr_rank_load *loads,
                            size_t count, enum hr_state state) {
    g_autofree double *saved_s = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        saved_s[i] = loads[i].state_s[state];
    return hr_speedup_without(metrics, loads, count, saved_s);
}

struct hr_metrics hr_compute_metrics(const struct hr_rank_load *loads, size_t count,
                                     double elapsed_s) {
    struct hr_metrics metrics = {.elapsed_s = elapsed_s};
    const struct hr_rank_load *busiest = NULL;
    double threads = 0, max_useful_s = 0;
    for (const struct hr_rank_load *load = loads; load < loads + count; load++) {
        if (!load->threads)
            continue;
        double outside_s = hr_outside_mpi_s(load, elapsed_s);
        if (!busiest || outside_s > metrics.max_outside_s) {
            busiest = load;
            metrics.max_outside_s = outside_s;
        }
        threads += (double)load->threads;
        metrics.mean_outside_s += outside_s * (double)load->threads;
        max_useful_s = fmax(max_useful_s, load->max_useful_s);
        for (int state = 0; state < HR_STATE_COUNT; state++)
            metrics.state_s[state] += load->state_s[state];
    }
    if (!busiest || elapsed_s <= 0) {
        hr_mark_metrics_unknown(&metrics, true);
        return metrics;
    }
    metrics.mean_outside_s /= threads;
    fill_mpi(&metrics, ideal_length_s(busiest, elapsed_s),
             busiest_node_mean_s(loads, count, elapsed_s));
    fill_threads(&metrics);
    metrics.efficiency[HR_EFF_PARALLEL] =
        hr_parallel_efficiency(metrics.state_s[HR_USEFUL], threads, elapsed_s);
    double *speedups = metrics.speedup;
    speedups[HR_SPEEDUP_PERFECT_RUNTIME] = speedup(elapsed_s, max_useful_s);
    speedups[HR_SPEEDUP_PERFECT_RUNTIME_AND_BALANCE] =
        speedup(elapsed_s, metrics.state_s[HR_USEFUL] / threads);
    speedups[HR_SPEEDUP_BALANCED_THREADS] = without_state(&metrics, loads, count, HR_OMP_IMBALANCE);
    speedups[HR_SPEEDUP_PARALLEL_SERIAL_CODE] = without_state(&metrics, loads, count, HR_IDLE);
    return metrics;
}

void hr_mark_metrics_unknown(struct hr_metrics *metrics, bool everything) {
    for (int i = 0; i < HR_EFFICIENCY_COUNT; i++)
        if (everything || i == HR_EFF_PARALLEL || i >= HR_EFF_OMP)
            metrics->efficiency[i] = NAN;
    for (int i = 0; i < HR_SPEEDUP_COUNT; i++)
        if (everything || (i != HR_SPEEDUP_BALANCED_RANKS && i != HR_SPEEDUP_IDEAL_NETWORK))
            metrics->speedup[i] = NAN;
}

void hr_mark_metrics_partial(struct hr_metrics *metrics) {
    for (int i = HR_EFF_MPI_LOAD_BALANCE; i <= HR_EFF_MPI_TRANSFER; i++)
        metrics->efficiency[i] = NAN;
    for (int i = 0; i < HR_SPEEDUP_COUNT; i++)
        metrics->speedup[i] = NAN;
}
