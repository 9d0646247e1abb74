/* A superstep is a part of the program after which the ranks meet. Time that a rank waits in one
 * cannot make up for work in another, so each is judged by itself, and their savings add up. */
#include "postproc/analysis/paths/worth.h"

#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/paths/entry.h"
#include "postproc/analysis/paths/inclusive.h"
#include "postproc/analysis/paths/items.h"
#include "postproc/analysis/paths/teams.h"
#include "postproc/util/words.h"

static const double PROMISED_ERROR = 0.05;
/* Of the run. Ranks' lengths of one superstep may differ by this much beyond chance. */
static const double SAME_LENGTH = 0.005;

struct superstep {
    uint32_t stretches;            /* A bit for each. */
    struct hr_stretch_time *times; /* For each rank. */
};

struct job_saving {
    struct hr_joint_saving low, likely, high, without_slack;
};

struct pass {
    const struct hr_teams *teams;
    struct hr_saved *saved; /* For each subject, over the supersteps so far. */
    /* Waits that the run on free cores leaves out, but that may be for the program's own work. */
    double doubtful_s;
    double *despite_s;          /* For each subject, what it surely saves even then. */
    double *work_s, all_work_s; /* For each subject, and for all: summed over ranks. */
    struct hr_by_subject on_rank, in_superstep;
};

static struct hr_stretch_time time_in(const struct hr_teams *teams, size_t rank, size_t first,
                                      size_t last) {
    struct hr_stretch_time sum = {0};
    for (size_t i = first; i <= last; i++) {
        sum.work_s += teams->times[rank * teams->stretch_count + i].work_s;
        sum.wait_s += teams->times[rank * teams->stretch_count + i].wait_s;
    }
    return sum;
}

/* The order of the text is only a guess at the order in time. But between two true meetings, all
 * ranks' work and waits add up to the same length. */
static bool is_superstep(const struct hr_teams *teams, size_t first, size_t last, double mean_s) {
    double elapsed_s = teams->timed->elapsed_s;
    size_t ranks = teams->timed->rank_count;
    double margin_s = SAME_LENGTH * elapsed_s +
                      2 * hr_chance_s(mean_s * (1 - mean_s / elapsed_s), ranks, teams->sample_s);
    for (size_t rank = 0; rank < ranks; rank++) {
        struct hr_stretch_time time = time_in(teams, rank, first, last);
        if (fabs(time.work_s + time.wait_s - mean_s) > margin_s)
            return false;
    }
    return true;
}

static void sum_ranks(struct pass *pass, const struct superstep *superstep,
                      const struct hr_member *members) {
    for (size_t i = 0; i < pass->teams->timed->rank_count; i++) {
        hr_add_rank_savings(pass->teams, members[i].index, superstep->stretches, &pass->on_rank);
        uint32_t subject = 0;
        for (const struct hr_saved *own; (own = hr_pop_subject(&pass->on_rank, &subject));) {
            struct job_saving *job = hr_subject_row(&pass->in_superstep, subject);
            hr_add_member(&job->low, i, members[i].slack_s, own->low_s);
            hr_add_member(&job->likely, i, members[i].slack_s, own->likely_s);
            hr_add_member(&job->high, i, members[i].slack_s, own->high_s);
            hr_add_member(&job->without_slack, i, 0, own->low_s);
        }
    }
}

static double steady_saving_s(const struct hr_teams *teams, const struct hr_joint_saving *joint,
                              const struct hr_member *members) {
    size_t ranks = teams->timed->rank_count;
    return hr_without_chance(hr_joint_saving_s(joint, members, ranks), joint->sum_s, ranks,
                             teams->sample_s);
}

/* `turns_s` is what even the busiest rank waits. Totals cannot tell for whose work, so it may all
 * go with the subject, or hide some of the subject's time. */
static void add_superstep(struct pass *pass, const struct superstep *superstep) {
    const struct hr_teams *teams = pass->teams;
    size_t ranks = teams->timed->rank_count;
    g_autofree struct hr_member *members = g_new(struct hr_member, ranks);
    double turns_s = INFINITY, all_work_s = 0, length_s = 0;
    for (size_t i = 0; i < ranks; i++) {
        turns_s = fmin(turns_s, superstep->times[i].wait_s);
        all_work_s += superstep->times[i].work_s;
        length_s += (superstep->times[i].work_s + superstep->times[i].wait_s) / (double)ranks;
    }
    for (size_t i = 0; i < ranks; i++)
        members[i] = (struct hr_member){superstep->times[i].wait_s - turns_s, i};
    qsort(members, ranks, sizeof *members, hr_less_slack_first);
    sum_ranks(pass, superstep, members);
    pass->all_work_s += all_work_s;
    double with_turns = length_s > turns_s ? length_s / (length_s - turns_s) : 1;
    double hidden_s = hr_hidden_by_turns_s(turns_s, length_s);
    uint32_t subject = 0;
    for (const struct job_saving *job; (job = hr_pop_subject(&pass->in_superstep, &subject));) {
        double on_every_rank_s =
            hr_without_chance(job->without_slack.added == ranks ? job->without_slack.least_s : 0,
                              job->low.sum_s, ranks, teams->sample_s);
        double rest_in_a_row_s = fmax(all_work_s - job->low.sum_s, 0);
        double high_s =
            fmin(steady_saving_s(teams, &job->high, members) + turns_s, job->high.sum_s);
        double steady_s = steady_saving_s(teams, &job->low, members) - fmax(turns_s, hidden_s);
        double low_s = fmax(on_every_rank_s - hidden_s, steady_s);
        pass->despite_s[subject] +=
            fmax(fmax(on_every_rank_s - hidden_s, steady_s - pass->doubtful_s), 0);
        pass->work_s[subject] += job->low.sum_s;
        low_s = fmin(fmax(fmax(low_s, length_s - rest_in_a_row_s), 0), high_s);
        double likely_s = with_turns * steady_saving_s(teams, &job->likely, members);
        pass->saved[subject].low_s += low_s;
        pass->saved[subject].likely_s += CLAMP(likely_s, low_s, high_s);
        pass->saved[subject].high_s += high_s;
    }
}

static void split_off(struct pass *pass, struct superstep *rest, size_t first, size_t last) {
    size_t ranks = pass->teams->timed->rank_count;
    g_autofree struct hr_stretch_time *times = g_new(struct hr_stretch_time, ranks);
    struct superstep superstep = {0, times};
    for (size_t i = first; i <= last; i++)
        superstep.stretches |= UINT32_C(1) << i;
    rest->stretches &= ~superstep.stretches;
    for (size_t i = 0; i < ranks; i++) {
        times[i] = time_in(pass->teams, i, first, last);
        rest->times[i].work_s = fmax(rest->times[i].work_s - times[i].work_s, 0);
        rest->times[i].wait_s = fmax(rest->times[i].wait_s - times[i].wait_s, 0);
    }
    add_superstep(pass, &superstep);
}

/* What no test confirms stays together as one superstep. That always has the first and the last
 * stretch, as the end of a loop's body runs on into its start. */
static void add_supersteps(struct pass *pass) {
    const struct hr_teams *teams = pass->teams;
    size_t ranks = teams->timed->rank_count;
    g_autofree struct hr_stretch_time *times = g_new(struct hr_stretch_time, ranks);
    struct superstep rest = {UINT32_MAX, times};
    double mean_s[HR_MAX_STRETCHES] = {0};
    for (size_t i = 0; i < ranks; i++) {
        double wait_s = hr_rank_wait_s(&teams->timed->ranks[i]);
        times[i] = (struct hr_stretch_time){teams->timed->elapsed_s - wait_s, wait_s};
        for (size_t stretch = 0; stretch < teams->stretch_count; stretch++) {
            struct hr_stretch_time time = time_in(teams, i, stretch, stretch);
            mean_s[stretch] += (time.work_s + time.wait_s) / (double)ranks;
        }
    }
    for (size_t earliest = 1, last = 1; last + 1 < teams->stretch_count; last++) {
        double length_s = 0;
        for (size_t first = last; first >= earliest; first--) {
            length_s += mean_s[first];
            if (is_superstep(teams, first, last, length_s)) {
                split_off(pass, &rest, first, last);
                earliest = last + 1;
            }
        }
    }
    add_superstep(pass, &rest);
}

struct savings {
    struct hr_saved *saved; /* For each subject. */
    double elapsed_s, sample_s, unseen_work_s;
    double cut_s; /* The part of the run that useful time with a cut path stands for. */
    double doubtful_s;
};

static double cut_share(const struct hr_call_tree *tree) {
    double cut_s = 0;
    for (size_t node = 0; node < tree->node_count; node++)
        cut_s += tree->nodes[node].cut ? tree->times[node].self.useful_s : 0;
    return hr_ratio_or_0(cut_s, tree->times[HR_CALL_ROOT].inclusive.useful_s);
}

/* The more of the doubtful waits are real, the longer the run and the smaller the share that a
 * subject saves: until the rest would take as long as if ranks did it in a row. */
static double least_share_saved(const struct pass *pass, size_t subject) {
    double elapsed_s = pass->teams->timed->elapsed_s, saved_s = pass->despite_s[subject];
    double rest_s = fmax(pass->all_work_s - pass->work_s[subject], 0);
    double length_s = CLAMP(rest_s + saved_s, elapsed_s, elapsed_s + pass->doubtful_s);
    return hr_ratio_or_0(fmax(saved_s, length_s - rest_s), length_s);
}

static void *find_savings(const struct hr_run_model *run) {
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    struct hr_teams *teams = hr_teams_new(tree, hr_on_free_cores(run));
    size_t subjects = hr_subject_count(tree);
    double elapsed_s = teams->timed->elapsed_s;
    g_autofree double *work_s = g_new0(double, subjects), *despite_s = g_new0(double, subjects);
    struct pass pass = {.teams = teams,
                        .saved = g_new0(struct hr_saved, subjects),
                        .doubtful_s =
                            fmax(run->elapsed_s / hr_load_cost_of(run).low - elapsed_s, 0),
                        .despite_s = despite_s,
                        .work_s = work_s,
                        .on_rank = hr_by_subject_new(tree, sizeof(struct hr_saved)),
                        .in_superstep = hr_by_subject_new(tree, sizeof(struct job_saving))};
    add_supersteps(&pass);
    for (size_t i = 0; pass.doubtful_s > 0 && i < subjects; i++)
        pass.saved[i].low_s = fmin(pass.saved[i].low_s, elapsed_s * least_share_saved(&pass, i));
    hr_save_all_with_entries(tree, elapsed_s, pass.saved);
    struct savings savings = {pass.saved,
                              elapsed_s,
                              teams->sample_s,
                              teams->unseen_work_s,
                              cut_share(tree) * elapsed_s,
                              pass.doubtful_s};
    hr_by_subject_free(&pass.on_rank);
    hr_by_subject_free(&pass.in_superstep);
    hr_teams_free(teams);
    return g_memdup2(&savings, sizeof savings);
}

static void free_savings(void *savings) {
    g_free(((struct savings *)savings)->saved);
    g_free(savings);
}

const char *hr_why_no_worth(const struct hr_run_model *run) {
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    if (tree->missing)
        return tree->missing;
    if (isnan(tree->complete))
        return hr_why_no_samples(run);
    if (run->cut_short)
        return "the run did not finish, so what the whole job would gain is unknown.";
    return run->lacks_ranks || run->threads_unmeasured || !(run->elapsed_s > 0)
               ? hr_run_unknown_because(run)
               : NULL;
}

static double speedup_saving(const struct savings *savings, double saved_s) {
    double left_s = savings->elapsed_s - fmax(saved_s, 0);
    return left_s * HR_MAX_WORTH >= savings->elapsed_s ? savings->elapsed_s / left_s : INFINITY;
}

/* Waiting is no cost of the function that waits, and that of MPI's inner functions is not told from
 * their transfers. */
static bool has_a_cost(const struct hr_callee *callee, const struct hr_call_time *time) {
    return callee->kind == HR_CALLEE_MPI ||
           (callee->kind == HR_CALLEE_CODE &&
            (callee->routine->category == HR_CATEGORY_USER ||
             time->useful_s > 0.5 * (time->cpu_s + time->blocked_s)));
}

/* With its waits for locks and threads, which a busy node may or may not have caused. */
static double outside_mpi_s(const struct hr_call_time *time) {
    return fmax(time->cpu_s + time->blocked_s - time->mpi_s, time->useful_s);
}

static struct hr_worth worth_of(const struct hr_run_model *run, uint32_t subject, uint32_t callee,
                                const struct hr_node_time *time) {
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    if (hr_why_no_worth(run) || !(hr_call_weight_s(&time->inclusive) > 0) ||
        !has_a_cost(hr_callee_at(&tree->callees, callee), &time->inclusive))
        return (struct hr_worth){NAN, NAN, NAN};
    const struct savings *savings = hr_run_cached(run, "savings", find_savings, free_savings);
    struct hr_saved saved = savings->saved[subject];
    saved.high_s += CLAMP(outside_mpi_s(&time->inclusive) - saved.high_s, 0, savings->doubtful_s);
    saved.high_s += savings->unseen_work_s;
    /* A path that is cut short may have come through any function that has callees. */
    if (time->inclusive.useful_s > time->self.useful_s)
        saved.high_s += savings->cut_s;
    double samples = fmax(time->inclusive.useful_s / savings->sample_s, 1);
    double share = fmin(saved.likely_s / savings->elapsed_s, 1);
    double sampled_s = fmin(saved.likely_s, time->inclusive.useful_s);
    double deviation_s = sampled_s * sqrt((1 - share) / samples);
    double likely = speedup_saving(savings, saved.likely_s);
    bool is_sure =
        isfinite(likely) && likely <= (1 + PROMISED_ERROR) * speedup_saving(savings, saved.low_s) &&
        likely >= (1 - PROMISED_ERROR) *
                      speedup_saving(savings, fmax(saved.high_s, saved.likely_s + deviation_s));
    return (struct hr_worth){is_sure ? likely : NAN,
                             fmin(speedup_saving(savings, saved.low_s - deviation_s), HR_MAX_WORTH),
                             speedup_saving(savings, saved.high_s + deviation_s)};
}

struct hr_worth hr_worth_of_callee(const struct hr_run_model *run, uint32_t callee) {
    return worth_of(run, hr_subject_of_callee(hr_call_tree_of(run), callee), callee,
                    &hr_callee_times_of(run)[callee].time);
}

struct hr_worth hr_worth_of_node(const struct hr_run_model *run, uint32_t node) {
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    return worth_of(run, node, tree->nodes[node].callee, &tree->times[node]);
}

char *hr_worth_text(struct hr_worth worth) {
    if (isnan(worth.low))
        return NULL;
    if (!isnan(worth.speedup))
        return g_strdup(hr_show(HR_KIND_SPEEDUP, worth.speedup).text);
    if (isinf(worth.high) && worth.low < 1 + PROMISED_ERROR)
        return g_strdup("1× or more");
    int digits = worth.low < 2 && worth.high < 2 ? 2 : worth.low < 10;
    return isinf(worth.high) ? g_strdup_printf("over %.*f×", digits, worth.low)
                             : g_strdup_printf("%.*f–%.*f×", digits, worth.low, digits, worth.high);
}
