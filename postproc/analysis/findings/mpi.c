/* Losses between ranks. The elapsed time has four parts: the mean rank's time outside MPI;
 * imbalance, up to the busiest rank's; serialisation and MPI-IO, up to the run's length on a free
 * network; and transfer. Each finding takes from one part, so no second is claimed twice. */
#include "postproc/analysis/findings/finder.h"
#include "postproc/analysis/mpi/calls.h"
#include "postproc/analysis/mpi/ending.h"
#include "postproc/analysis/paths/site_callers.h"
#include "postproc/analysis/run/waiting.h"
#include "postproc/analysis/system/file_times.h"
#include "postproc/util/sums.h"

#include <math.h>

static const double SMALL_MESSAGE_BYTES = 4096;
static const double MOST_OF_TRANSFER = 1.25;

static const struct hr_call_sum *worst_site(const struct hr_run_model *run, size_t member_offset) {
    return hr_groups_largest(hr_mpi_calls_of(run)->sites, member_offset);
}

/* The compiler makes a site of each call of a wrapper that it inlines. This gives the place of that
 * call, or one without a function if the site is the only copy of its line. */
static struct hr_source_place call_of_inlined_wrapper(const struct hr_run_model *run,
                                                      const struct hr_call_sum *site) {
    const struct hr_profile *profile = &run->profile;
    struct hr_source_place own = hr_source_place_of(profile, site->key.module, site->key.offset);
    struct hr_source_place call = hr_inlined_at(profile, site->key.module, site->key.offset);
    call.module = own.module;
    const GPtrArray *sites = hr_mpi_calls_of(run)->sites->rows;
    for (guint i = 0; call.function && i < sites->len; i++) {
        const struct hr_call_sum *other = sites->pdata[i];
        if (other == site || other->function != site->function)
            continue;
        struct hr_source_place place =
            hr_source_place_of(profile, other->key.module, other->key.offset);
        if (place.line == own.line && g_strcmp0(place.file, own.file) == 0)
            return call;
    }
    return (struct hr_source_place){0};
}

static bool is_called_for_others(const struct hr_run_model *run, const struct hr_call_sum *site) {
    return hr_main_site_caller(run, site->key, offsetof(struct hr_site_caller, time_s)) ||
           call_of_inlined_wrapper(run, site).function;
}

/* A site in a wrapper or a library says little, so the finding's place is then its main caller. */
static void describe_site(const struct hr_run_model *run, struct hr_finding *finding,
                          const char *lead, const struct hr_call_sum *site, double site_s,
                          size_t caller_member) {
    g_autofree char *place = hr_locate_finding(finding, run, site->key.module, site->key.offset);
    g_autofree char *from = NULL, *behalf = NULL;
    const struct hr_site_caller *caller = hr_main_site_caller(run, site->key, caller_member);
    struct hr_source_place call = call_of_inlined_wrapper(run, site);
    if (caller) {
        double share = fmin(G_STRUCT_MEMBER(double, caller, caller_member) / site_s, 1);
        from = hr_locate_finding(finding, run, caller->key.module, caller->key.offset);
        behalf = g_strdup_printf(", %.0f%% of it on behalf of %s", 100 * share, from);
    } else if (call.function) {
        finding->place = call;
        from = hr_source_place_text(&call);
        behalf = g_strdup_printf(", on behalf of %s", from);
    }
    hr_add_sentence(finding->evidence, "%s in %s at %s%s.", lead, site->function->name, place,
                    behalf ? behalf : "");
}

static void describe_waiting_site(const struct hr_run_model *run, struct hr_finding *finding,
                                  const struct hr_call_sum *site) {
    if (site)
        describe_site(run, finding, "Most waiting is", site, site->waiting_s,
                      offsetof(struct hr_site_caller, waiting_s));
}

static bool is_finalize(const struct hr_call_sum *site) {
    return strcmp(site->function->name, "MPI_Finalize") == 0;
}

/* The first rank of a chain waits at the end only because the last has waited before. */
static const struct hr_call_sum *worst_site_before_the_end(const struct hr_run_model *run) {
    const GPtrArray *sites = hr_mpi_calls_of(run)->sites->rows;
    const struct hr_call_sum *worst = NULL;
    for (guint i = 0; i < sites->len; i++) {
        const struct hr_call_sum *site = sites->pdata[i];
        if (!is_finalize(site) && site->waiting_s > (worst ? worst->waiting_s : 0))
            worst = site;
    }
    return worst;
}

static void find_imbalance(struct hr_finder *finder) {
    const struct hr_run_model *run = finder->run;
    const struct hr_metrics *metrics = &run->metrics;
    double saved_s = metrics->max_outside_s - metrics->mean_outside_s;
    if (run->uneven_saves && hr_lateness_of(run)->late_ranks->len == 0)
        return;
    struct hr_finding *finding =
        hr_add_loss_finding(finder, "rank_imbalance", "waits", hr_speedup_saving(run, saved_s),
                            "Some ranks have more work than others");
    if (!finding)
        return;
    finding->saves = HR_SAVES_RANK_IMBALANCE;
    const struct hr_lateness *lateness = hr_lateness_of(run);
    g_autofree char *who = hr_name_ranks(lateness->late_ranks);
    hr_add_sentence(finding->evidence,
                    "The others wait for %s, with up to %s of work against a mean of %s.", who,
                    HR_SECONDS(metrics->max_outside_s), HR_SECONDS(metrics->mean_outside_s));
    const struct hr_call_sum *site = worst_site(run, offsetof(struct hr_call_sum, waiting_s));
    struct hr_source_place late_code = {0};
    if (lateness->user_functions->len > 0) {
        const struct hr_extra_time *time = (void *)lateness->user_functions->data;
        g_autofree char *place = hr_locate_finding_by_way_of(finding, time->routine, time->via);
        hr_add_sentence(finding->evidence, "%s takes %s longer there.", place,
                        HR_SECONDS(time->extra_s));
        late_code = finding->place;
    }
    if (!late_code.function || (site && (is_finalize(site) || is_called_for_others(run, site))))
        describe_waiting_site(run, finding, site);
    if (late_code.function)
        finding->place = late_code;
    hr_add_sentence(finding->advice,
                    "Give the busy ranks a smaller part of the problem: divide it by what each "
                    "part costs and not by its size, or turn on the program's load balancing.");
    if (metrics->efficiency[HR_EFF_MPI_BALANCE_BETWEEN_NODES] <
        metrics->efficiency[HR_EFF_MPI_BALANCE_IN_NODES])
        hr_add_sentence(finding->advice,
                        "Whole nodes are late. If their work is the same as the others', run "
                        "without them (sbatch --exclude=NODE) and tell your site.");
}

/* A poll that finds nothing counts as waiting, though the program may have work to go on with. */
static bool polls_briefly(const struct hr_call_sum *site) {
    static const double BRIEF_S = 2e-6;
    const char *name = site->function->name;
    return (g_str_has_prefix(name, "MPI_Test") || strcmp(name, "MPI_Iprobe") == 0 ||
            strcmp(name, "MPI_Improbe") == 0) &&
           site->time_s < BRIEF_S * (double)site->calls;
}

static void tell_of_polls(const struct hr_call_sum *site, struct hr_finding *finding) {
    g_string_assign(finding->title, "Ranks spend time polling MPI");
    hr_add_sentence(finding->evidence, "It is called %s times, for %s each.",
                    hr_show(HR_KIND_COUNT, (double)site->calls).text,
                    HR_SECONDS(site->time_s / (double)site->calls));
    hr_add_sentence(
        finding->advice,
        "If the program works between these polls, poll only once in every few hundred "
        "pieces of work. If it only spins there, the ranks wait for each other in turn: "
        "send each part as soon as it is ready.");
}

static void find_serialisation(struct hr_finder *finder, double waited_s) {
    const struct hr_run_model *run = finder->run;
    struct hr_finding *finding =
        hr_add_loss_finding(finder, "serialisation", "waits", hr_speedup_saving(run, waited_s),
                            "Ranks take turns to wait for each other");
    if (!finding)
        return;
    finding->saves = HR_SAVES_TURNS;
    double share = waited_s / run->elapsed_s;
    hr_explain_share(finder, finding, share, "of waiting on the busiest rank", hr_whole_run(run));
    hr_add_sentence(finding->evidence,
                    "Even the busiest rank waits for %s of the run, and a faster network "
                    "would not help.",
                    HR_PERCENT(share));
    const struct hr_call_sum *site = worst_site_before_the_end(run);
    describe_waiting_site(run, finding, site);
    if (site && polls_briefly(site))
        tell_of_polls(site, finding);
    else if (site && strcmp(site->function->kind, "collective") == 0)
        hr_add_sentence(finding->advice,
                        "The slow rank changes from step to step: give all ranks equal work in "
                        "each step, or make them meet less often. Remove barriers, and start "
                        "reductions early with MPI_Iallreduce.");
    else
        hr_add_sentence(
            finding->advice,
            "Each rank waits for a result of another. Send each part as soon as it is ready, and "
            "between MPI_Irecv and MPI_Wait do the work that does not need it.");
}

static void advise_on_messages(const struct hr_run_model *run, struct hr_finding *finding) {
    const struct hr_mpi_calls *calls = hr_mpi_calls_of(run);
    double messages = 0, bytes = 0;
    for (size_t i = 0; i < calls->functions->rows->len; i++) {
        const struct hr_call_sum *sum = calls->functions->rows->pdata[i];
        bytes += sum->is_io ? 0 : hr_amount(sum->bytes_sent) + hr_amount(sum->bytes_read);
    }
    for (int bin = 0; bin < HR_SIZE_BINS; bin++)
        messages += (double)calls->sizes[bin];
    if (messages > 0 && !isnan(bytes))
        hr_add_sentence(finding->evidence, "There are %s messages of %s on average.",
                        hr_show(HR_KIND_COUNT, messages).text, HR_SIZE(bytes / messages));
    hr_add_sentence(finding->advice, "%s",
                    bytes > SMALL_MESSAGE_BYTES * messages
                        ? "Send less data, or overlap it with work (MPI_Isend and MPI_Irecv)."
                        : "Combine small messages and collectives into fewer, larger ones.");
    if (calls->in_node_bytes < 0.5 * calls->bytes)
        hr_add_sentence(finding->advice,
                        "%s of the data leaves its node: keep neighbours together (srun "
                        "--distribution=block).",
                        HR_PERCENT(1 - calls->in_node_bytes / calls->bytes));
}

static void find_transfer(struct hr_finder *finder) {
    const struct hr_run_model *run = finder->run;
    double transfer_s = run->elapsed_s - run->metrics.ideal_s;
    bool split = !isnan(run->metrics.efficiency[HR_EFF_MPI_TRANSFER]);
    struct hr_finding *finding =
        hr_add_loss_finding(finder, "network", "mpi", hr_speedup_saving(run, transfer_s),
                            split ? "Moving data between ranks takes time"
                                  : "Even the busiest rank spends time in MPI");
    if (!finding)
        return;
    finding->saves = HR_SAVES_TRANSFER;
    /* Fewer calls also end the brief waits in them, which count as turns. */
    double most_s =
        fmin(run->elapsed_s - run->metrics.max_outside_s, MOST_OF_TRANSFER * transfer_s);
    if (!isnan(finding->speedup))
        finding->speedup_high =
            fmax(hr_speedup_saving(run, most_s), 1 + (1 + HR_USUAL_ERROR) * (finding->speedup - 1));
    double share = transfer_s / run->elapsed_s;
    hr_explain_share(finder, finding, share, split ? "in transfers" : "in MPI", hr_whole_run(run));
    hr_add_sentence(finding->evidence, "%s %s of the run.",
                    split ? "Transfers take about" : "MPI takes", HR_PERCENT(share));
    const struct hr_call_sum *site =
        worst_site(run, split ? offsetof(struct hr_call_sum, transfer_s)
                              : offsetof(struct hr_call_sum, time_s));
    if (site)
        describe_site(run, finding, "Most is", site, split ? site->transfer_s : site->time_s,
                      split ? offsetof(struct hr_site_caller, transfer_s)
                            : offsetof(struct hr_site_caller, time_s));
    advise_on_messages(run, finding);
}

static void describe_mpi_file(const struct hr_run_model *run, struct hr_finding *finding) {
    const struct hr_file_time *files = hr_file_times_of(run), *chief = NULL;
    for (size_t i = 0; i < hr_file_names_of(run)->all->len; i++)
        if (files[i].mpi_s > (chief ? chief->mpi_s : 0))
            chief = &files[i];
    if (chief)
        hr_add_sentence(
            finding->evidence, "%s has %s that move %s.", hr_file_name_text(chief->name),
            hr_show_count((size_t)chief->mpi_calls, "call").text,
            HR_SIZE(hr_amount(chief->mpi_bytes_written) + hr_amount(chief->mpi_bytes_read)));
}

/* Returns the seconds of the run that MPI-IO costs. */
static double find_file_access(struct hr_finder *finder) {
    const struct hr_run_model *run = finder->run;
    double io_s = 0;
    for (size_t i = 0; i < run->thread_count; i++)
        io_s = fmax(io_s, run->threads[i].mpi_io_s);
    io_s = fmin(io_s, run->metrics.ideal_s - run->metrics.max_outside_s);
    struct hr_finding *finding = hr_add_loss_finding(
        finder, "mpi_io", "mpi", hr_speedup_saving(run, io_s), "Ranks wait for MPI-IO");
    if (!finding)
        return io_s;
    finding->saves = HR_SAVES_TURNS;
    double share = io_s / run->elapsed_s;
    hr_explain_share(finder, finding, share, "in MPI-IO", hr_whole_run(run));
    hr_add_sentence(finding->evidence, "File access through MPI takes %s of the run.",
                    HR_PERCENT(share));
    describe_mpi_file(run, finding);
    const GPtrArray *sites = hr_mpi_calls_of(run)->sites->rows;
    for (size_t i = 0; i < sites->len; i++) {
        const struct hr_call_sum *site = sites->pdata[i];
        if (!site->is_io)
            continue;
        describe_site(run, finding, "Most is", site, site->time_s,
                      offsetof(struct hr_site_caller, time_s));
        break;
    }
    hr_add_sentence(finding->advice,
                    "Write less often and in large collective calls (MPI_File_write_at_all), "
                    "and on Lustre spread the file over more servers (lfs setstripe -c 8 FOLDER, "
                    "before it is created).");
    return io_s;
}

/* With no other rank and no network, neither a cause nor a gain is known. */
static void find_lone_calls(struct hr_finder *finder, double polled_s) {
    static const double NOTICEABLE_SHARE = 0.05;
    const struct hr_run_model *run = finder->run;
    const GPtrArray *sites = hr_mpi_calls_of(run)->sites->rows;
    const struct hr_call_sum *longest = NULL;
    double time_s = 0;
    for (size_t i = 0; i < sites->len; i++) {
        const struct hr_call_sum *site = sites->pdata[i];
        longest = longest || site->is_io ? longest : site;
        time_s += site->is_io ? 0 : site->rank_s;
    }
    if (!longest || time_s - polled_s < NOTICEABLE_SHARE * run->elapsed_s)
        return;
    struct hr_finding *finding =
        hr_add_finding(finder, "network", "mpi", HR_TIER_CHECK, "The only rank spends time in MPI");
    double share = time_s / run->elapsed_s;
    hr_explain_share(finder, finding, share, "in MPI", hr_whole_run(run));
    hr_add_sentence(finding->evidence, "MPI takes %s of the run, though there is no other rank.",
                    HR_PERCENT(share));
    describe_site(run, finding, "Most is", longest, longest->time_s,
                  offsetof(struct hr_site_caller, time_s));
    hr_add_sentence(finding->advice,
                    "Skip the calls that a single rank does not need. If you asked for more ranks, "
                    "check that the launcher suits the MPI (srun --mpi).");
}

void hr_find_in_mpi(struct hr_finder *finder) {
    if (!finder->run->uses_mpi)
        return;
    find_imbalance(finder);
    const struct hr_metrics *metrics = &finder->run->metrics;
    double turns_s = metrics->ideal_s - metrics->max_outside_s - find_file_access(finder);
    double polled_s = hr_find_polling(finder, turns_s);
    if (hr_rank_is_alone(finder->run)) {
        find_lone_calls(finder, polled_s);
        return;
    }
    find_serialisation(finder, turns_s - polled_s);
    find_transfer(finder);
}
