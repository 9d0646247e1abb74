#include "postproc/views/tune.h"

#include "postproc/analysis/tuning/settings.h"
#include "postproc/util/command_line.h"

#include <math.h>

#define SPEEDUP(value) hr_show(HR_KIND_SPEEDUP, value).text

/* Runs that a search usually makes for each candidate, and to confirm one. */
static const double RUNS_TO_SCREEN = 3, RUNS_TO_CONFIRM = 12;
/* With more noise than this, a gain that is worth having could have been missed. */
static const double TELLING_NOISE = 0.02;
/* Of the whole command's time. */
static const double TELLING_START = 0.1;
/* A cold start seldom explains a first run that is this much longer than the others. */
static const double SUSPICIOUS_FACTOR = 4;

static struct hr_items items_of(struct hr_document *document, char **settings) {
    struct hr_items items = {0};
    g_auto(GStrv) names = hr_setting_names(settings);
    for (char **name = names; *name; name++)
        hr_add_text_item(document, &items, *name, g_environ_getenv(settings, *name));
    return items;
}

static struct hr_items settings_of(struct hr_document *document, const GPtrArray *tried,
                                   hr_choice choice) {
    g_auto(GStrv) settings = g_new0(char *, 1);
    for (guint i = 0; i < tried->len; i++)
        if (choice & HR_ONLY(i))
            hr_apply_settings(((struct hr_candidate *)tried->pdata[i])->settings, &settings);
    return items_of(document, settings);
}

/* A combination has neither a reason nor a prediction. */
static const struct hr_candidate *candidate_of(const GPtrArray *tried, hr_choice choice) {
    static const struct hr_candidate none = {
        .predicted = NAN, .predicted_low = NAN, .predicted_high = NAN};
    return choice & (choice - 1) ? &none : tried->pdata[__builtin_ctzll(choice)];
}

static const char *outcome_of(const struct hr_trial *trial) {
    static const char *const fates[HR_FATE_COUNT] = {[HR_FATE_BEST] = "best",
                                                     [HR_FATE_PROMISING] = "promising",
                                                     [HR_FATE_REFUTED] = "not confirmed",
                                                     [HR_FATE_ADDS_NOTHING] = "adds nothing",
                                                     [HR_FATE_NO_GAIN] = "no gain",
                                                     [HR_FATE_SLOWER] = "slower",
                                                     [HR_FATE_FAILED] = "failed",
                                                     [HR_FATE_UNDECIDED] = "undecided",
                                                     [HR_FATE_NOT_TRIED] = "not tried"};
    enum hr_ending ending = trial->failure ? trial->failure->ending : HR_RAN;
    return ending == HR_CUT_OFF        ? "cut off"
           : ending == HR_FAILED_CHECK ? "failed check"
                                       : fates[trial->fate];
}

static const char *prediction_of(struct hr_document *document, const struct hr_candidate *one) {
    if (!isnan(one->predicted))
        return hr_printed(document, "%s", SPEEDUP(one->predicted));
    return isnan(one->predicted_high)
               ? NULL
               : hr_printed(document, "up to %s", SPEEDUP(one->predicted_high));
}

static int by_merit(const void *left, const void *right) {
    const struct hr_trial *a = left, *b = right;
    double merits[2] = {a->fate == HR_FATE_BEST ? INFINITY : fmax(a->speedup, 0),
                        b->fate == HR_FATE_BEST ? INFINITY : fmax(b->speedup, 0)};
    return (merits[0] < merits[1]) - (merits[0] > merits[1]);
}

static void add_trial_notes(const struct hr_tuning *tuning, const struct hr_trial *trials,
                            struct hr_section *table) {
    bool has_prediction = false;
    for (size_t row = 0; row < table->row_count; row++) {
        const struct hr_trial *trial = &trials[row];
        has_prediction |= candidate_of(tuning->tried, trial->choice)->predicted_high > 1;
        g_autofree char *name = hr_choice_name(tuning->tried, trial->choice);
        const char *hint = candidate_of(tuning->tried, trial->choice)->hint;
        if (trial->failure)
            hr_add_note(table, "%s %s: %s", name,
                        trial->failure->ending == HR_CUT_OFF  ? "took far longer than the baseline"
                        : trial->failure->ending == HR_FAILED ? "failed"
                                                              : "failed the check",
                        trial->failure->failure);
        else if (hint && (trial->fate == HR_FATE_NO_GAIN || trial->fate == HR_FATE_REFUTED))
            hr_add_note(table, "%s: %s", name, hint);
    }
    if (has_prediction && tuning->profiled_s < (1 - TELLING_START) * tuning->total_s)
        hr_add_note(table, "The measured speedups include the time to start and end the program, "
                           "and the predicted ones do not.");
    g_autoptr(GString) absent = g_string_new("");
    for (guint i = 0; i < tuning->absent->len; i++)
        g_string_append_printf(absent, "%s%s", i ? ", " : "", (char *)tuning->absent->pdata[i]);
    if (absent->len)
        hr_add_note(table, "Not tried, as the loader finds no such library: %s.", absent->str);
    for (guint i = 0; i < tuning->skipped->len; i++)
        hr_add_note(table, "%s", (char *)tuning->skipped->pdata[i]);
}

static void add_trials(const struct hr_tuning *tuning, struct hr_document *document) {
    g_autoptr(GArray) sorted = g_array_copy(tuning->result->trials);
    g_array_sort(sorted, by_merit);
    const struct hr_trial *trials = (const struct hr_trial *)sorted->data;
    const GPtrArray *tried = tuning->tried;
    struct hr_section *table =
        hr_add_table(document, "trials", "Trials", "What was tried, fastest first", sorted->len);
#define CANDIDATE candidate_of(tried, trials[row].choice)
    HR_ADD_COLUMN(table, "name", hr_adopt_text(document, hr_choice_name(tried, trials[row].choice)),
                  "Candidate", HR_KIND_TEXT, "Its name in the table of candidates", 0);
    HR_ADD_COLUMN(table, "prediction", prediction_of(document, CANDIDATE), "Predicted",
                  HR_KIND_TEXT, "The speedup of the finding that it is meant to cure", 0);
    HR_ADD_COLUMN(table, "speedup", trials[row].speedup, "Measured", HR_KIND_SPEEDUP,
                  "Against the baseline. Only the best's is free of the luck of selection", 0);
    HR_ADD_COLUMN(table, "outcome", outcome_of(&trials[row]), "Outcome", HR_KIND_TEXT,
                  "What became of it", 0);
    HR_ADD_COLUMN(table, "runs", trials[row].runs, "Runs", HR_KIND_COUNT,
                  "Those behind its figures", 0);
    HR_ADD_COLUMN(table, "elapsed_s", trials[row].seconds, "Time", HR_KIND_SECONDS,
                  "Of the whole command, without Headroom", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "reason", CANDIDATE->reason, "Tried for", HR_KIND_TEXT,
                  "The finding or fact that suggested it", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "settings", settings_of(document, tried, trials[row].choice), "Settings",
                  HR_KIND_TEXT, "What it sets, or adds to a list", HR_MAP | HR_OPTIONAL);
    HR_ADD_COLUMN(table, "low", trials[row].low, "From", HR_KIND_SPEEDUP,
                  "Of the 95% range, where it had confirming runs", HR_DETAIL);
    HR_ADD_COLUMN(table, "high", trials[row].high, "To", HR_KIND_SPEEDUP, "Likewise", HR_DETAIL);
    HR_ADD_COLUMN(table, "predicted", CANDIDATE->predicted, "Finding's speedup", HR_KIND_SPEEDUP,
                  "The prediction as a number", HR_DETAIL);
    HR_ADD_COLUMN(table, "predicted_low", CANDIDATE->predicted_low, "From", HR_KIND_SPEEDUP,
                  "Of that finding's range", HR_DETAIL);
    HR_ADD_COLUMN(table, "predicted_high", CANDIDATE->predicted_high, "To", HR_KIND_SPEEDUP,
                  "Likewise", HR_DETAIL);
    HR_ADD_COLUMN(table, "failure", trials[row].failure ? trials[row].failure->failure : NULL,
                  "Failure", HR_KIND_TEXT, "Why a run of it did not count", HR_DETAIL);
#undef CANDIDATE
    add_trial_notes(tuning, trials, table);
}

static const char *quoted_path(struct hr_document *document, const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return hr_adopt_text(document, hr_quote_command((char *[]){path, NULL}));
}

static void add_best(const struct hr_tuning *tuning, struct hr_document *document) {
    const struct hr_trial *best = tuning->result->best;
    struct hr_section *record =
        hr_add_record(document, "best", "Best", "What is faster beyond the noise");
    record->data_only = true;
    if (!best) {
        record->row_count = 0;
        return;
    }
    HR_ADD_COLUMN(record, "name",
                  hr_adopt_text(document, hr_choice_name(tuning->tried, best->choice)),
                  "Candidates", HR_KIND_TEXT, "As among the trials", 0);
    HR_ADD_COLUMN(record, "settings", items_of(document, tuning->best_settings), "Settings",
                  HR_KIND_TEXT, "The variables' values after tuned.sh", HR_MAP);
    HR_ADD_COLUMN(record, "speedup", best->speedup, "Speedup", HR_KIND_SPEEDUP,
                  "In runs that played no part in choosing it", 0);
    HR_ADD_COLUMN(record, "low", best->low, "From", HR_KIND_SPEEDUP, "Of its 95% range", 0);
    HR_ADD_COLUMN(record, "high", best->high, "To", HR_KIND_SPEEDUP, "Likewise", 0);
    HR_ADD_COLUMN(record, "elapsed_s", best->seconds, "Time", HR_KIND_SECONDS, "Of one run", 0);
    HR_ADD_COLUMN(record, "ranks", hr_positive(tuning->best_ranks), "Ranks", HR_KIND_COUNT,
                  "If layouts were tried", 0);
    HR_ADD_COLUMN(record, "threads", hr_positive(tuning->best_threads), "Threads", HR_KIND_COUNT,
                  "In each of those", 0);
    HR_ADD_COLUMN(record, "command", tuning->best_command, "Command", HR_KIND_TEXT,
                  "What starts that layout", 0);
}

static void tell_winner(const struct hr_tuning *tuning, struct hr_section *verdict) {
    const struct hr_trial *best = tuning->result->best;
    g_autofree char *name = hr_choice_name(tuning->tried, best->choice);
    hr_add_note(verdict, "%s is %s as fast (%s to %s): %s against %s, in %zu fresh runs of each.",
                name, SPEEDUP(best->speedup), SPEEDUP(best->low), SPEEDUP(best->high),
                hr_show(HR_KIND_SECONDS, best->seconds).text,
                hr_show(HR_KIND_SECONDS, tuning->result->baseline_s).text, best->runs);
    g_autofree char *settings = hr_quote_command(tuning->best_settings);
    hr_add_note(verdict, "It sets %s", settings);
    const char *script = quoted_path(verdict->document, tuning->folder, "tuned.sh");
    if (tuning->best_command)
        hr_add_note(verdict, "To use it, run `. %s` and then `run_tuned`, which starts: %s", script,
                    tuning->best_command);
    else
        hr_add_note(verdict, "To use it, run `. %s` in the shell that then starts the command.",
                    script);
    if (tuning->best_lost_line)
        hr_add_note(
            verdict,
            "Its output differs: the baseline prints \"%.200s\", and it does not. Make sure "
            "that it does the same work.",
            tuning->best_lost_line);
    if (!tuning->is_checked)
        hr_add_note(verdict, "The results of its runs were not checked; `--check` can test them.");
}

static void tell_no_gain(const struct hr_tuning *tuning, struct hr_section *verdict) {
    bool all_failed = true;
    for (guint i = 0; i < tuning->result->trials->len; i++)
        all_failed &= g_array_index(tuning->result->trials, struct hr_trial, i).failure != NULL;
    if (tuning->tried->len == 0 && tuning->skipped->len + tuning->absent->len > 0)
        hr_add_note(verdict, "No gain: none of the candidates could be tried here.");
    else if (tuning->tried->len > 0 && all_failed)
        hr_add_note(verdict, "No gain: every candidate failed or was cut off.");
    else if (tuning->tried->len == 0)
        hr_add_note(verdict, "No gain: the profile suggests no setting that could be tried here. "
                             "`--try all` tries every one that applies.");
    else
        hr_add_note(verdict, "No gain: nothing was faster beyond the noise, by %.0f%% or more.",
                    100 * (HR_LEAST_GAIN - 1));
    if (tuning->has_layouts)
        hr_add_note(verdict, "Keep the baseline's layout: %s", tuning->command);
    if (tuning->result->noise > TELLING_NOISE)
        hr_add_note(verdict,
                    "Runs scatter by %.0f%%, so a gain under about %.0f%% may have been missed.",
                    100 * tuning->result->noise, 200 * tuning->result->noise);
    if (tuning->profile)
        hr_add_note(verdict, "`headroom report %s` shows what a change of the code could gain.",
                    quoted_path(verdict->document, tuning->profile, NULL));
}

static void tell_shortage(const struct hr_tuning *tuning, struct hr_section *verdict) {
    if (isnan(tuning->run_s)) {
        hr_add_note(
            verdict,
            "No verdict: the budget of %s ended before the first run did. Give a `--budget` "
            "of 30 runs or more, or a shorter input.",
            hr_show_duration(tuning->budget_s).text);
        return;
    }
    double runs = tuning->result->best ? RUNS_TO_CONFIRM / 2 : RUNS_TO_CONFIRM;
    for (guint i = 0; i < tuning->result->trials->len; i++) {
        enum hr_fate fate = g_array_index(tuning->result->trials, struct hr_trial, i).fate;
        runs += fate == HR_FATE_NOT_TRIED || fate == HR_FATE_UNDECIDED ? RUNS_TO_SCREEN : 0;
    }
    hr_add_note(
        verdict, "%s The same command goes on from here, and `--budget %.0f` should be enough.",
        tuning->result->best ? "The budget ended the search early, so there may be more to gain."
                             : "No verdict: the budget was too small to tell a gain from noise.",
        ceil(runs * tuning->run_s + 1));
}

static void add_verdict(const struct hr_tuning *tuning, struct hr_document *document) {
    static const char *const verdicts[] = {
        [HR_FASTER] = "faster", [HR_NO_GAIN] = "no_gain", [HR_UNDECIDED] = "undecided"};
    const struct hr_search_result *result = tuning->result;
    struct hr_section *record =
        hr_add_record(document, "tuning", "Verdict", "How the search ended");
    HR_ADD_COLUMN(record, "verdict", verdicts[result->verdict], "Verdict", HR_KIND_TEXT,
                  "faster, no_gain, or undecided for lack of time", HR_DETAIL);
    HR_ADD_COLUMN(record, "finished", (bool)!result->is_cut_short, "Finished", HR_KIND_FLAG,
                  "It had all the runs that it wanted", HR_DETAIL);
    HR_ADD_COLUMN(record, "command", tuning->command, "Baseline", HR_KIND_TEXT,
                  "The command with no setting changed", HR_DETAIL);
    HR_ADD_COLUMN(record, "baseline_s", result->baseline_s, "Its time", HR_KIND_SECONDS,
                  "Without Headroom", HR_DETAIL);
    HR_ADD_COLUMN(record, "noise", result->noise, "Its noise", HR_KIND_SHARE,
                  "The scatter of one run", HR_DETAIL);
    HR_ADD_COLUMN(record, "profile", tuning->profile, "Profile", HR_KIND_TEXT, "Of the first run",
                  HR_DETAIL);
    if (result->verdict == HR_FASTER)
        tell_winner(tuning, record);
    if (result->verdict == HR_NO_GAIN)
        tell_no_gain(tuning, record);
    if (result->is_cut_short)
        tell_shortage(tuning, record);
    if (tuning->profiled_s > SUSPICIOUS_FACTOR * result->baseline_s + 1)
        hr_add_note(record,
                    "The first run took %s, and later ones only %s. If those skip work, as after "
                    "finding a restart file, have `--check` remove it.",
                    hr_show(HR_KIND_SECONDS, tuning->profiled_s).text,
                    hr_show(HR_KIND_SECONDS, result->baseline_s).text);
}

void hr_view_tuning(const struct hr_tuning *tuning, bool for_terminal,
                    struct hr_document *document) {
    document->view = "result";
    document->csv_table = "trials";
    if (!for_terminal)
        add_verdict(tuning, document);
    add_trials(tuning, document);
    add_best(tuning, document);
    if (for_terminal)
        add_verdict(tuning, document);
}
