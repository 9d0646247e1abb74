#include "postproc/analysis/mpi/calls.h"

#include "postproc/analysis/run/aftermath.h"
#include "postproc/analysis/run/mpi_weight.h"
#include "postproc/analysis/run/rows.h"
#include "postproc/util/sums.h"

#include <math.h>
#include <string.h>

static void add_count(int64_t *sum, int64_t count) { *sum = hr_add_known(*sum, count); }

static double longest_call_s(const struct hr_run_model *run, const struct hr_mpi_site *site) {
    double unfinished_s = hr_unfinished_call_s(hr_run_rank(run, site->rank), site);
    if (site->calls == 1)
        return site->time_s;
    return isnan(site->longest_s) ? NAN : fmin(fmax(site->longest_s, unfinished_s), site->time_s);
}

static void add_site(const struct hr_run_model *run, struct hr_call_sum *sum,
                     const struct hr_mpi_function *function, const struct hr_mpi_site *site) {
    if (!sum->function) {
        sum->function = function;
        sum->is_io = strcmp(function->kind, "io") == 0;
    }
    add_count(&sum->calls, site->calls);
    add_count(&sum->bytes_sent, site->bytes_sent);
    add_count(&sum->bytes_read, site->bytes_read);
    add_count(&sum->bytes_received, site->bytes_received);
    for (int bin = 0; bin < HR_SIZE_BINS; bin++)
        add_count(&sum->sizes[bin], site->sizes[bin]);
    sum->time_s += site->time_s;
    sum->rank_s += hr_mpi_weight(run, site->rank) * site->time_s;
    double longest_s = longest_call_s(run, site);
    if (isnan(longest_s) || longest_s > sum->longest_s)
        sum->longest_s = longest_s;
    hr_rank_peak_add(&sum->peak, site->rank, site->time_s);
    if (!sum->is_io) {
        double transfer_s = site->transfer_s > site->time_s ? site->time_s : site->transfer_s;
        sum->transfer_s += transfer_s;
        sum->waiting_s += site->time_s - transfer_s;
    }
}

int hr_same_node(const struct hr_run_model *run, int32_t rank, int32_t peer) {
    const struct hr_run_rank *from = hr_run_rank(run, rank), *to = hr_run_rank(run, peer);
    return from && to ? from->node == to->node : run->hosts->len == 1 && run->complete ? 1 : -1;
}

static void sum_traffic(const struct hr_run_model *run, struct hr_mpi_calls *calls) {
    HR_SCAN(pair, run, traffic) {
        calls->messages += (double)pair->messages;
        calls->bytes += hr_amount(pair->bytes);
        if (hr_same_node(run, pair->rank, pair->peer) == 1) {
            calls->in_node_messages += (double)pair->messages;
            calls->in_node_bytes += hr_amount(pair->bytes);
        }
    }
}

static void *sum_calls(const struct hr_run_model *run) {
    struct hr_mpi_calls *calls = g_new0(struct hr_mpi_calls, 1);
    calls->functions = hr_groups_new(sizeof(struct hr_call_sum));
    calls->sites = hr_groups_new(sizeof(struct hr_call_sum));
    HR_SCAN(site, run, mpi_sites) {
        const struct hr_mpi_function *function = hr_run_mpi_function(run, site->function);
        if (!function)
            continue;
        struct hr_group_key key = {.tag = site->function};
        add_site(run, hr_group_row(calls->functions, key), function, site);
        key.module = site->module;
        key.offset = site->offset;
        add_site(run, hr_group_row(calls->sites, key), function, site);
    }
    hr_groups_sort(calls->functions, offsetof(struct hr_call_sum, time_s));
    hr_groups_sort(calls->sites, offsetof(struct hr_call_sum, time_s));
    for (size_t i = 0; i < calls->functions->rows->len; i++) {
        const struct hr_call_sum *sum = calls->functions->rows->pdata[i];
        for (int bin = 0; !sum->is_io && bin < HR_SIZE_BINS; bin++)
            add_count(&calls->sizes[bin], sum->sizes[bin]);
    }
    sum_traffic(run, calls);
    return calls;
}

static void free_calls(void *pointer) {
    struct hr_mpi_calls *calls = pointer;
    hr_groups_free(calls->functions);
    hr_groups_free(calls->sites);
    g_free(calls);
}

const struct hr_mpi_calls *hr_mpi_calls_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "mpi calls", sum_calls, free_calls);
}

double hr_size_bin_start(int bin) { return bin == 0 ? 0 : pow(4, bin - 1); }
