#include "postproc/analysis/sets/work.h"

#include "postproc/analysis/sets/study.h"

#include <math.h>

#define NUMBER "([0-9]+(?:[.][0-9]+)?(?:[eE][-+]?[0-9]+)?)"
/* A size is in step with the threads if it, its square or its cube is, within this. */
#define STEP_TOLERANCE 0.1
enum { MOST_DIMENSIONS = 3 };
/* Job numbers and dates change by less than this factor. */
#define LEAST_SIZE_CHANGE 1.2
/* Threads that share caches often need more effort for the same work, but seldom this much. */
#define LEAST_EFFORT_CHANGE 1.5
/* With no size to go by, each further thread must bring this much of the first point's effort. */
#define LEAST_EFFORT_OF_A_THREAD 0.7

struct evidence {
    const struct hr_point *points, *end;
    enum hr_run_figure effort;
    GHashTable *pieces; /* For each digest, its arguments as text and numbers in turn. */
};

static double growth(const struct evidence *evidence, const struct hr_point *from,
                     const struct hr_point *to) {
    return hr_run_mean(to->repeats, evidence->effort) /
           hr_run_mean(from->repeats, evidence->effort);
}

static GStrv split_arguments(const char *command) {
    g_auto(GStrv) words = NULL;
    g_autofree char *arguments =
        g_shell_parse_argv(command, NULL, &words, NULL) ? g_strjoinv(" ", words + 1) : NULL;
    g_autofree char *padded = g_strdup_printf(" %s ", arguments ? arguments : "");
    return g_regex_split_simple(NUMBER, padded, G_REGEX_RAW, 0);
}

static char **pieces_of(const struct evidence *evidence, const struct hr_point *point, guint run) {
    return g_hash_table_lookup(evidence->pieces, point->repeats->pdata[run]);
}

static bool have_same_text(char **a, char **b) {
    bool same = g_strv_length(a) == g_strv_length(b);
    for (guint i = 0; same && a[i]; i++)
        same = i % 2 || g_str_equal(a[i], b[i]);
    return same;
}

/* NaN if the repeats differ in it, as they do in a seed. */
static double number_at(const struct evidence *evidence, const struct hr_point *point,
                        guint piece) {
    char **first = pieces_of(evidence, point, 0);
    for (guint run = 1; run < point->repeats->len; run++) {
        char **other = pieces_of(evidence, point, run);
        if (!have_same_text(first, other) || !g_str_equal(first[piece], other[piece]))
            return NAN;
    }
    return g_ascii_strtod(first[piece], NULL);
}

/* A number that divides the threads at every point is a count, or a side of a grid of ranks. */
static bool could_be_size(const struct evidence *evidence, guint piece) {
    bool is_count = true, varies = false;
    for (const struct hr_point *point = evidence->points; point < evidence->end; point++) {
        double number = number_at(evidence, point, piece);
        if (!(number > 0))
            return false;
        is_count &= number == floor(number) && fmod(point->threads, number) == 0;
        varies |= number != number_at(evidence, evidence->points, piece);
    }
    return varies && !is_count;
}

static bool is_in_step(const struct evidence *evidence, guint piece) {
    double first = number_at(evidence, evidence->points, piece);
    for (int power = 1; power <= MOST_DIMENSIONS; power++) {
        bool in_step = evidence->end[-1].p > 1;
        for (const struct hr_point *point = evidence->points; point < evidence->end; point++)
            in_step &= fabs(pow(number_at(evidence, point, piece) / first, power) / point->p - 1) <
                       STEP_TOLERANCE;
        if (in_step)
            return true;
    }
    return false;
}

bool hr_work_falls_short(const struct hr_work *work) {
    return work->to->p > work->from->p && work->effort_growth < sqrt(work->to->p / work->from->p);
}

/* Beyond p^1.5 the effort is nearer to p², as when the size is the side of a matrix. */
bool hr_work_overshoots(const struct hr_work *work) {
    return work->to->p > work->from->p &&
           work->effort_growth > pow(work->to->p / work->from->p, 1.5);
}

static struct hr_work judge_size(const struct evidence *evidence, guint piece,
                                 struct hr_work work) {
    work.from = work.to = evidence->points;
    for (const struct hr_point *point = evidence->points; point < evidence->end; point++) {
        double size = number_at(evidence, point, piece);
        work.from = size < number_at(evidence, work.from, piece) ? point : work.from;
        work.to = size > number_at(evidence, work.to, piece) ? point : work.to;
    }
    work.from_size = number_at(evidence, work.from, piece);
    work.to_size = number_at(evidence, work.to, piece);
    work.effort_growth = growth(evidence, work.from, work.to);
    double size_growth = work.to_size / work.from_size;
    if (is_in_step(evidence, piece) && !hr_work_falls_short(&work) && !hr_work_overshoots(&work))
        work.kind = HR_WORK_GROWS;
    else if (size_growth >= LEAST_SIZE_CHANGE &&
             work.effort_growth >= fmax(sqrt(size_growth), LEAST_EFFORT_CHANGE))
        work.kind = HR_WORK_CHANGES;
    return work;
}

static struct hr_work judge_commands(const struct evidence *evidence, struct hr_work plain) {
    char **first = pieces_of(evidence, evidence->points, 0);
    for (const struct hr_point *point = evidence->points; point < evidence->end; point++)
        plain.commands_differ |= !have_same_text(first, pieces_of(evidence, point, 0));
    if (plain.commands_differ)
        return plain;
    struct hr_work found = {0};
    for (guint piece = 1; found.kind != HR_WORK_GROWS && piece < g_strv_length(first); piece += 2)
        if (could_be_size(evidence, piece)) {
            plain.commands_differ = true;
            struct hr_work judged = judge_size(evidence, piece, plain);
            found = judged.kind == HR_WORK_SAME ? found : judged;
        }
    return found.kind == HR_WORK_SAME ? plain : found;
}

static bool effort_keeps_up(const struct evidence *evidence) {
    bool keeps_up = evidence->end[-1].p >= 2;
    for (const struct hr_point *point = evidence->points; point < evidence->end; point++)
        keeps_up &= point->p == 1 || growth(evidence, evidence->points, point) >=
                                         1 + LEAST_EFFORT_OF_A_THREAD * (point->p - 1);
    return keeps_up;
}

struct hr_work hr_judge_work(const struct hr_point *points, size_t count) {
    g_autoptr(GHashTable) pieces =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev);
    struct evidence evidence = {points, points + count, HR_RUN_INSTRUCTIONS, pieces};
    for (const struct hr_point *point = points; point < evidence.end; point++) {
        if (isnan(hr_run_mean(point->repeats, HR_RUN_INSTRUCTIONS)))
            evidence.effort = HR_RUN_FREE_USEFUL_S;
        for (guint i = 0; i < point->repeats->len; i++) {
            struct hr_digest *run = point->repeats->pdata[i];
            g_hash_table_insert(pieces, run, split_arguments(run->command));
        }
    }
    struct hr_work work = judge_commands(
        &evidence, (struct hr_work){.counts_instructions = evidence.effort == HR_RUN_INSTRUCTIONS,
                                    .from = points,
                                    .to = evidence.end - 1,
                                    .effort_growth = growth(&evidence, points, evidence.end - 1)});
    if (work.kind == HR_WORK_SAME && effort_keeps_up(&evidence))
        work.kind = HR_WORK_MAY_GROW;
    return work;
}
