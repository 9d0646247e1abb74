/* A *gain* here is the logarithm of a speedup, so that gains add, and noise is the same for all. */
#include "postproc/analysis/tuning/search.h"

#include "postproc/util/change.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum {
    CLEAR_RUNS = 2,   /* Of screening, for a candidate whose gain is plain. */
    CLOSE_RUNS = 4,   /* For one such, with a close rival. */
    MOST_RUNS = 6,    /* For any other. */
    FEWEST_PAIRS = 3, /* To compare two choices, unless the budget ends after two. */
    USUAL_PAIRS = 5,  /* To confirm, unless the range is narrow before that. */
    MOST_PAIRS_TO_COMBINE = 6,
    MOST_PAIRS = 16,
    MOST_FINALISTS = 2,
};
static const double ASSUMED_NOISE = 0.05, LEAST_NOISE = 0.005;
/* Of the gain, either way. */
static const double NARROW_RANGE = 0.15;
/* Each finalist is tested again after each pair, so each test gets a part of the false alarms. The
 * unit test simulates what they come to. */
static const double CONFIRMING_P = HR_FALSE_ALARM_RATE / 5, COMBINING_P = HR_FALSE_ALARM_RATE;

struct entry {
    size_t runs;
    double gains[MOST_RUNS];
    struct hr_series seconds;
    bool is_out;    /* It failed, or was refuted. */
    bool is_barred; /* From joining others: it failed with them. */
};

struct search {
    const GPtrArray *candidates;
    struct hr_stopwatch *watch;
    struct entry entries[HR_MAX_TRIED];
    struct hr_series baseline_s;
    struct hr_search_result result;
};

static double least_gain(void) { return log(HR_LEAST_GAIN); }

static double gain_of(const struct entry *entry) {
    struct entry copy = *entry;
    return entry->runs ? hr_median(copy.gains, entry->runs) : NAN;
}

/* The standard error of that gain. */
static double error_of(const struct search *search, const struct entry *entry) {
    double noise = isnan(search->result.noise) ? ASSUMED_NOISE : search->result.noise;
    return fmax(noise, LEAST_NOISE) * sqrt(2 / (double)entry->runs);
}

static bool is_promising(const struct search *search, const struct entry *entry) {
    return !entry->is_out && gain_of(entry) >= fmax(least_gain(), error_of(search, entry));
}

/* Of the promising candidates among these, the fastest; -1 if there is none. A near tie goes to
 * the earlier, since the table starts with plain settings, which are safer than libraries. */
static int leader_among(const struct search *search, hr_choice among) {
    int leader = -1;
    for (guint i = 0; i < search->candidates->len; i++)
        if ((among & HR_ONLY(i)) && is_promising(search, &search->entries[i]) &&
            (leader < 0 ||
             gain_of(&search->entries[i]) > gain_of(&search->entries[leader]) + least_gain()))
            leader = (int)i;
    return leader;
}

/* The candidates that can be added to a choice. */
static hr_choice fitting(const struct search *search, hr_choice choice) {
    void *const *candidates = search->candidates->pdata;
    hr_choice fit = ~choice;
    for (guint i = 0; i < search->candidates->len; i++)
        for (guint j = 0; (choice & HR_ONLY(i)) && j < search->candidates->len; j++)
            if (search->entries[j].is_barred || hr_candidates_clash(candidates[i], candidates[j]))
                fit &= ~HR_ONLY(j);
    return fit;
}

static struct hr_trial *trial_of(struct search *search, hr_choice choice) {
    GArray *trials = search->result.trials;
    for (guint i = 0; i < trials->len; i++)
        if (g_array_index(trials, struct hr_trial, i).choice == choice)
            return &g_array_index(trials, struct hr_trial, i);
    struct hr_trial trial = {choice, HR_FATE_NOT_TRIED, 0, NAN, NAN, NAN, NAN, NULL};
    g_array_append_val(trials, trial);
    return &g_array_index(trials, struct hr_trial, trials->len - 1);
}

/* Whether the timing has times. */
static bool take(struct search *search, const struct hr_timing *timing) {
    if (!timing) {
        search->result.is_cut_short = true;
        return false;
    }
    if (!isnan(timing->noise))
        search->result.noise = timing->noise;
    if (timing->ending == HR_RAN && !timing->against)
        hr_series_add(&search->baseline_s, timing->against_s);
    if (timing->ending == HR_RAN)
        return true;
    struct hr_trial *trial = trial_of(search, timing->failed);
    *trial = (struct hr_trial){trial->choice, HR_FATE_FAILED, trial->runs + 1, NAN, NAN, NAN,
                               NAN,           timing};
    for (guint i = 0; i < search->candidates->len; i++)
        search->entries[i].is_out |= timing->failed == HR_ONLY(i);
    return false;
}

/* The time to keep back, so that this choice can still be confirmed. */
static double reserve_s(const struct search *search, hr_choice choice) {
    size_t pairs = 0;
    for (size_t i = 0; choice && i < FEWEST_PAIRS; i++)
        pairs += !hr_known_timing(search->watch, HR_CONFIRMING, choice, 0, i);
    pairs += pairs > 0; /* One to spare. */
    return (double)pairs *
           (hr_expected_cost_s(search->watch, choice) + hr_expected_cost_s(search->watch, 0));
}

/* ---- Screening ---- */

/* Whether some candidate that excludes it is about as fast. */
static bool has_close_rival(const struct search *search, guint index) {
    void *const *candidates = search->candidates->pdata;
    const struct entry *entry = &search->entries[index];
    for (guint i = 0; i < search->candidates->len; i++)
        if (i != index && is_promising(search, &search->entries[i]) &&
            fabs(gain_of(&search->entries[i]) - gain_of(entry)) < 2 * error_of(search, entry) &&
            hr_candidates_clash(candidates[i], candidates[index]))
            return true;
    return false;
}

static bool is_racing(const struct search *search, guint index) {
    const struct hr_candidate *candidate = search->candidates->pdata[index];
    const struct entry *entry = &search->entries[index];
    if (entry->is_out || entry->runs == MOST_RUNS)
        return false;
    if (entry->runs == 0)
        return true;
    double gain = gain_of(entry), error = error_of(search, entry);
    int leader = leader_among(search, ~(hr_choice)0);
    const struct entry *led = leader < 0 ? NULL : &search->entries[leader];
    if (led && gain + 3 * error < gain_of(led) - 3 * error_of(search, led) &&
        hr_candidates_clash(candidate, search->candidates->pdata[leader]))
        return false;
    /* One disturbed run must not end what a finding speaks for, or be all that "no gain" rests on.
     */
    if (entry->runs == 1 && (!led || candidate->predicted_high >= HR_LEAST_GAIN))
        return true;
    double hope = entry->runs == 2 ? fmax(entry->gains[0], entry->gains[1]) : gain;
    size_t enough = has_close_rival(search, index) ? CLOSE_RUNS : CLEAR_RUNS;
    bool is_clear = entry->runs >= enough && gain - 3 * error > least_gain();
    return !is_clear && fmax(gain + error, hope) >= least_gain();
}

static hr_choice racing(const struct search *search) {
    hr_choice field = 0;
    for (guint i = 0; i < search->candidates->len; i++)
        field |= is_racing(search, i) ? HR_ONLY(i) : 0;
    return field;
}

static void screen_once(struct search *search, guint index, size_t rivals) {
    struct entry *entry = &search->entries[index];
    int leader = leader_among(search, ~(hr_choice)0);
    const struct hr_timing *timing =
        hr_time_alone(search->watch, HR_ONLY(index), entry->runs, rivals,
                      reserve_s(search, leader < 0 ? 0 : HR_ONLY(leader)));
    if (!take(search, timing))
        return;
    entry->gains[entry->runs++] = log(timing->against_s / timing->seconds);
    hr_series_add(&entry->seconds, timing->seconds);
    struct hr_trial *trial = trial_of(search, HR_ONLY(index));
    trial->runs = entry->runs;
    trial->seconds = entry->seconds.mean;
    trial->speedup = exp(gain_of(entry));
}

static void screen(struct search *search) {
    search->result.is_cut_short = false;
    for (hr_choice field; !search->result.is_cut_short && (field = racing(search));)
        for (guint i = 0; i < search->candidates->len; i++)
            if (field & HR_ONLY(i))
                screen_once(search, i, (size_t)__builtin_popcountll(field));
}

/* ---- Two choices side by side ---- */

/* Logarithms are of nanoseconds, since hr_change_between takes no negative values. */
static const double NS = 1e9;

struct duel {
    struct hr_series logs, against_logs;
    double gain, low, high, p_value; /* The range holds the gain 95 times in 100. */
    size_t wins;                     /* Pairs with a gain worth having. */
    enum { GOING, OUT_OF_TIME, FAILED } state;
};

static void add_pair(struct search *search, struct duel *duel, const struct hr_timing *timing) {
    if (!take(search, timing)) {
        duel->state = timing ? FAILED : OUT_OF_TIME;
        return;
    }
    hr_series_add(&duel->logs, log(timing->seconds * NS));
    hr_series_add(&duel->against_logs, log(timing->against_s * NS));
    struct hr_change change = hr_change_between(&duel->logs, &duel->against_logs, 0);
    double pairs = (double)duel->logs.count;
    double margin =
        pairs < 2 ? NAN : gsl_cdf_tdist_Qinv(0.025, 2 * pairs - 2) * change.sigma * sqrt(2 / pairs);
    duel->wins += timing->against_s >= HR_LEAST_GAIN * timing->seconds;
    duel->gain = change.difference;
    duel->low = duel->gain - margin;
    duel->high = duel->gain + margin;
    duel->p_value = change.p_value;
}

static bool has_won(const struct duel *duel, double p_value) {
    return duel->state != FAILED && duel->gain >= least_gain() && duel->p_value <= p_value;
}

/* More runs would hardly make it win. One disturbed run can sink the mean, so pairs count too. */
static bool has_lost(const struct duel *duel) {
    size_t pairs = duel->logs.count;
    bool is_behind = (pairs >= FEWEST_PAIRS && duel->gain < 0) ||
                     (pairs >= USUAL_PAIRS && duel->gain < least_gain() / 2);
    return (pairs >= 2 && duel->high < least_gain()) || (is_behind && 2 * duel->wins <= pairs);
}

static void fill_trial(struct hr_trial *trial, const struct duel *duel, double against_gain) {
    trial->runs = duel->logs.count;
    trial->seconds = exp(duel->logs.mean) / NS;
    trial->speedup = exp(against_gain + duel->gain);
}

/* `larger` against a `choice` that it contains. */
static struct duel weigh(struct search *search, hr_choice choice, hr_choice larger) {
    struct duel duel = {0};
    while (duel.state == GOING && duel.logs.count < MOST_PAIRS_TO_COMBINE && !has_lost(&duel) &&
           !(duel.logs.count >= FEWEST_PAIRS && has_won(&duel, COMBINING_P)))
        add_pair(search, &duel,
                 hr_time_pair(search->watch, HR_COMBINING, larger, choice, duel.logs.count,
                              reserve_s(search, choice)));
    return duel;
}

static bool helps(struct search *search, hr_choice choice, hr_choice larger) {
    struct duel duel = weigh(search, choice, larger);
    if (duel.state == FAILED || duel.logs.count == 0)
        return false;
    double choice_gain = log(trial_of(search, choice)->speedup);
    struct hr_trial *trial = trial_of(search, larger);
    fill_trial(trial, &duel, choice_gain);
    bool won = has_won(&duel, COMBINING_P);
    trial->fate = won                         ? HR_FATE_PROMISING
                  : duel.state == OUT_OF_TIME ? HR_FATE_UNDECIDED
                                              : HR_FATE_ADDS_NOTHING;
    return won;
}

/* Adds the other promising candidates, fastest first, where each is seen to help. */
static hr_choice combine(struct search *search, int leader) {
    hr_choice choice = HR_ONLY(leader), untried = ~choice;
    for (int next; !trial_of(search, choice)->failure &&
                   (next = leader_among(search, untried & fitting(search, choice))) >= 0;) {
        untried &= ~HR_ONLY(next);
        if (helps(search, choice, choice | HR_ONLY(next)))
            choice |= HR_ONLY(next);
    }
    /* The leader may have led by luck, so it has to earn its place too. */
    hr_choice rest = choice & ~HR_ONLY(leader);
    if (!rest || trial_of(search, choice)->failure)
        return choice;
    struct duel duel = weigh(search, rest, choice);
    if (duel.state != GOING || has_won(&duel, COMBINING_P))
        return choice;
    trial_of(search, choice)->fate = HR_FATE_ADDS_NOTHING;
    return rest;
}

static bool is_confirmed(const struct duel *duel) {
    bool is_narrow = duel->low > (1 - NARROW_RANGE) * duel->gain;
    return has_won(duel, CONFIRMING_P) &&
           duel->logs.count >= (is_narrow ? FEWEST_PAIRS : USUAL_PAIRS);
}

/* Combinations that were timed against a choice follow when its speedup is corrected. */
static void rescale_extensions(struct search *search, hr_choice choice, double factor) {
    for (guint i = 0; isfinite(factor) && i < search->result.trials->len; i++) {
        struct hr_trial *trial = &g_array_index(search->result.trials, struct hr_trial, i);
        if ((trial->choice & choice) == choice && isnan(trial->low))
            trial->speedup *= factor;
    }
}

static enum hr_fate confirm(struct search *search, hr_choice choice) {
    struct duel duel = {0};
    while (duel.state == GOING && duel.logs.count < MOST_PAIRS && !has_lost(&duel) &&
           !is_confirmed(&duel)) {
        bool was_cut_short = search->result.is_cut_short;
        add_pair(search, &duel,
                 hr_time_pair(search->watch, HR_CONFIRMING, choice, 0, duel.logs.count, 0));
        if (has_won(&duel, CONFIRMING_P))
            search->result.is_cut_short = was_cut_short;
    }
    struct hr_trial *trial = trial_of(search, choice);
    if (duel.state == FAILED)
        return HR_FATE_FAILED;
    if (duel.logs.count >= 2) {
        rescale_extensions(search, choice, exp(duel.gain) / trial->speedup);
        fill_trial(trial, &duel, 0);
        trial->low = exp(duel.low);
        trial->high = exp(duel.high);
    }
    trial->fate = has_won(&duel, CONFIRMING_P) ? HR_FATE_BEST
                  : duel.state == OUT_OF_TIME  ? HR_FATE_PROMISING
                                               : HR_FATE_REFUTED;
    if (trial->fate == HR_FATE_BEST)
        search->result.baseline_s = exp(duel.against_logs.mean) / NS;
    return trial->fate;
}

/* ---- The whole search ---- */

/* Whether it, or one of its candidates alone, has had a run that failed. */
static bool has_failed(struct search *search, hr_choice choice) {
    bool failed = trial_of(search, choice)->failure;
    for (guint i = 0; i < search->candidates->len; i++)
        failed |= (choice & HR_ONLY(i)) && search->entries[i].is_out;
    return failed;
}

/* Returns the winner, or 0. */
static hr_choice find_winner(struct search *search) {
    for (int refuted = 0; refuted < MOST_FINALISTS;) {
        screen(search);
        int leader = leader_among(search, ~(hr_choice)0);
        if (leader < 0)
            break;
        hr_choice choice = combine(search, leader);
        enum hr_fate fate = has_failed(search, choice) ? HR_FATE_FAILED : confirm(search, choice);
        if (fate == HR_FATE_BEST)
            return choice;
        if (fate == HR_FATE_PROMISING)
            break;
        refuted += fate == HR_FATE_REFUTED;
        /* If a combination fails, its leader may still do alone. */
        search->entries[leader].is_out |= fate == HR_FATE_REFUTED;
        for (guint i = 0; i < search->candidates->len; i++)
            search->entries[i].is_barred |= fate == HR_FATE_FAILED && (choice & HR_ONLY(i));
    }
    return 0;
}

/* What an earlier sitting confirmed still stands, if a newer leader has not got that far. */
static hr_choice earlier_winner(struct search *search) {
    const struct hr_runner *runner = g_steal_pointer(&search->watch->runner);
    bool is_cut_short = search->result.is_cut_short;
    hr_choice winner = 0;
    for (guint i = search->watch->timings->len; !winner && i-- > 0;) {
        const struct hr_timing *timing = search->watch->timings->pdata[i];
        if (timing == hr_known_timing(search->watch, HR_CONFIRMING, timing->choice, 0, 0) &&
            !has_failed(search, timing->choice) && confirm(search, timing->choice) == HR_FATE_BEST)
            winner = timing->choice;
    }
    search->result.is_cut_short = is_cut_short;
    search->watch->runner = runner;
    return winner;
}

static enum hr_fate fate_in_screening(const struct search *search, guint index) {
    const struct entry *entry = &search->entries[index];
    if (entry->runs == 0)
        return HR_FATE_NOT_TRIED;
    if (is_promising(search, entry))
        return HR_FATE_PROMISING;
    if (is_racing(search, index))
        return HR_FATE_UNDECIDED;
    return gain_of(entry) + 2 * error_of(search, entry) < -least_gain() ? HR_FATE_SLOWER
                                                                        : HR_FATE_NO_GAIN;
}

struct hr_search_result hr_search(const GPtrArray *candidates, struct hr_stopwatch *watch) {
    g_assert(candidates->len <= HR_MAX_TRIED);
    struct search search = {
        .candidates = candidates,
        .watch = watch,
        .result = {.trials = g_array_new(false, false, sizeof(struct hr_trial)), .noise = NAN}};
    for (guint i = 0; i < candidates->len; i++)
        trial_of(&search, HR_ONLY(i));
    hr_choice winner = find_winner(&search);
    if (!winner)
        winner = earlier_winner(&search);
    for (guint i = 0; i < candidates->len; i++)
        if (trial_of(&search, HR_ONLY(i))->fate == HR_FATE_NOT_TRIED)
            trial_of(&search, HR_ONLY(i))->fate = fate_in_screening(&search, i);
    if (winner)
        search.result.best = trial_of(&search, winner);
    else
        search.result.baseline_s = hr_series_mean(&search.baseline_s);
    search.result.verdict = winner                       ? HR_FASTER
                            : search.result.is_cut_short ? HR_UNDECIDED
                                                         : HR_NO_GAIN;
    return search.result;
}

void hr_search_result_clear(struct hr_search_result *result) {
    g_clear_pointer(&result->trials, g_array_unref);
}
