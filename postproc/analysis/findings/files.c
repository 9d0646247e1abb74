/* Time in file I/O, with a finding for each cause. docs/system.md has the model. */
#include "postproc/analysis/findings/file_words.h"
#include "postproc/analysis/findings/stay_words.h"
#include "postproc/analysis/paths/times.h"
#include "postproc/analysis/system/io_functions.h"
#include "postproc/util/paths.h"

#include <math.h>

/* What the same data costs once the cause is gone. tests/bench/predictions.py checks them. */
static const double BUFFERED_CALL_S = 20e-9, SYSTEM_CALL_S = 1e-6;
static const double READ_BYTES_PER_S = 2e9, WRITTEN_BYTES_PER_S = 1e9;
static const double COST_ERROR = 3;    /* A factor, either way. */
static const double LARGE_ERROR = 0.5; /* Of the gain. */
/* A rank with this share of a cause's time is alone in it. */
static const double NEARLY_ALL = 0.9;

enum direction { READS, WRITES, DIRECTIONS };

/* The arrays are parallel to the run's threads. */
struct loss {
    double *time_s, *left_s; /* The latter is what the remedy leaves of the former. */
    double direction_s[DIRECTIONS];
    struct hr_groups *sums;
};

struct losses {
    const struct hr_run_model *run;
    double *transfer_s[DIRECTIONS]; /* Each thread's, over which its calls and bytes are spread. */
    struct loss of[HR_IO_LOSS_COUNT];
    bool uses_io_functions;
    double (*weights)[HR_IO_LOSS_COUNT]; /* By node of the call tree: its system calls' time. */
};

static enum direction direction_of(const struct hr_stay *stay) {
    enum hr_call_family family = hr_family_of(stay);
    return family == HR_CALL_READ ? READS : family == HR_CALL_WRITE ? WRITES : DIRECTIONS;
}

static double known(int64_t count) { return fmax((double)count, 0); }

static double calls_of(struct hr_thread row, enum direction direction) {
    return known(direction == READS ? row.read_calls : row.write_calls);
}

static double bytes_of(struct hr_thread row, enum direction direction) {
    return known(direction == READS ? row.read_bytes : row.written_bytes);
}

/* Small requests are slow on a file that is new or has just been synchronised, so there they go
 * with that cause. Emptying or removing a large file goes with writing it, and whatever a frequent
 * flush writes with its small requests. */
static enum hr_io_cause blame_for(const struct hr_run_model *run, const struct hr_stay *stay,
                                  enum hr_io_cause cause, enum hr_io_role role) {
    enum { FAR_MORE = 4 };
    if (!stay->name)
        return cause;
    const double *time_s = hr_file_times_of(run)[stay->name->index].causes.time_s;
    if (cause == HR_IO_METADATA && time_s[HR_IO_BULK] > FAR_MORE * time_s[cause])
        return HR_IO_BULK;
    if (cause == HR_IO_BULK && role == HR_FLUSHES && time_s[cause] < FAR_MORE * time_s[HR_IO_SMALL])
        return HR_IO_SMALL;
    enum hr_io_cause other =
        time_s[HR_IO_SYNC] > time_s[HR_IO_METADATA] ? HR_IO_SYNC : HR_IO_METADATA;
    return cause == HR_IO_SMALL && time_s[other] > time_s[cause] / 2 ? other : cause;
}

static double left_after_remedy_s(const struct losses *losses, const struct hr_stay *stay,
                                  enum hr_io_cause cause, bool gets_buffer, double time_s) {
    enum direction direction = direction_of(stay);
    if (direction == DIRECTIONS || cause == HR_IO_BULK || !stay->thread)
        return 0;
    struct hr_thread row = hr_row_of(stay->thread);
    double share = time_s / losses->transfer_s[direction][stay->thread - losses->run->threads];
    double calls = share * calls_of(row, direction), bytes = share * bytes_of(row, direction);
    if (cause == HR_IO_SMALL)
        bytes = fmin(bytes, 2 * calls * hr_small_request_bytes(stay));
    double call_s = gets_buffer ? BUFFERED_CALL_S : SYSTEM_CALL_S;
    double bytes_per_s = direction == READS ? READ_BYTES_PER_S : WRITTEN_BYTES_PER_S;
    return fmin(calls * call_s + bytes / bytes_per_s, time_s);
}

/* The C library's few instructions round a system call end with it. */
static double wrapper_factor(const struct hr_run_model *run, const struct hr_stay *stay) {
    static const double MOST = 1.25; /* More is no mere wrapper, or is chance. */
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    const struct hr_split *parts = hr_stays_of(run)->node_parts;
    uint32_t node = hr_place_of_time(tree, &stay->row).node;
    if (hr_is_blocked(stay) || tree->nodes[node].routine->category == HR_CATEGORY_USER)
        return 1;
    double own_s = parts[node].part_s[HR_COMPUTES];
    for (uint32_t child = tree->nodes[node].first_child; child;
         child = tree->nodes[child].next_sibling)
        own_s += parts[child].part_s[HR_COMPUTES];
    return fmin(1 + own_s / parts[node].part_s[HR_CALLS_SYSTEM], MOST);
}

/* Formatting fills a buffer that any of the caller's other formatting calls may write. */
static double *weights_of(const struct losses *losses, struct hr_io_function function) {
    uint32_t caller = hr_call_tree_of(losses->run)->nodes[function.node].parent;
    return losses->weights[function.role == HR_FORMATS ? caller : function.node];
}

static void note_library_use(struct losses *losses, const struct hr_stay *stay,
                             struct hr_io_function function, enum hr_io_cause blamed,
                             double time_s) {
    losses->uses_io_functions |= function.role != HR_ROLE_UNKNOWN;
    if (function.role != HR_FORMATS) {
        weights_of(losses, function)[blamed] += time_s;
    } else if (direction_of(stay) != DIRECTIONS) {
        weights_of(losses, function)[HR_IO_TEXT] += time_s;
        losses->of[HR_IO_TEXT].direction_s[direction_of(stay)] += time_s;
        hr_add_stay(losses->run, losses->of[HR_IO_TEXT].sums, stay, time_s);
    }
}

static void add_stay(struct losses *losses, const struct hr_stay *stay) {
    struct hr_io_causes causes = hr_causes_of(stay);
    struct hr_io_function function = hr_io_function_of(losses->run, &stay->row);
    for (int cause = 0; cause < HR_IO_CAUSE_COUNT; cause++) {
        double time_s = causes.time_s[cause];
        if (!(time_s > 0))
            continue;
        enum hr_io_cause blamed = blame_for(losses->run, stay, cause, function.role);
        struct loss *loss = &losses->of[blamed];
        bool is_bare = blamed == HR_IO_SMALL && function.role == HR_ROLE_UNKNOWN;
        /* The writes of fclose would wait in the buffer of a file that stayed open. */
        bool gets_buffer = blamed == HR_IO_SMALL || function.role == HR_OPENS_OR_CLOSES;
        hr_add_to_threads(losses->run, stay,
                          time_s * (is_bare ? wrapper_factor(losses->run, stay) : 1), loss->time_s);
        hr_add_to_threads(losses->run, stay,
                          left_after_remedy_s(losses, stay, cause, gets_buffer, time_s),
                          loss->left_s);
        if (direction_of(stay) != DIRECTIONS)
            loss->direction_s[direction_of(stay)] += time_s;
        if ((int)blamed == cause)
            hr_add_stay(losses->run, loss->sums, stay, time_s);
        note_library_use(losses, stay, function, blamed, time_s);
    }
}

/* A library's own work in flushing or opening a file ends with the system calls that it makes. */
static void add_library_work(struct losses *losses, const struct hr_run_rank *rank,
                             const struct hr_path_time *row) {
    if (row->state != HR_USEFUL || row->activity != HR_COMPUTES)
        return;
    struct hr_io_function function = hr_io_function_of(losses->run, row);
    if (function.role == HR_ROLE_UNKNOWN)
        return;
    struct hr_stay work = hr_stay_of_row(losses->run, rank, row);
    const double *weights = weights_of(losses, function);
    double all = 0;
    for (int cause = 0; cause < HR_IO_LOSS_COUNT; cause++)
        all += weights[cause];
    for (int cause = 0; work.counted && cause < HR_IO_LOSS_COUNT; cause++)
        if (weights[cause] > 0)
            hr_add_to_threads(losses->run, &work, work.time_s * weights[cause] / all,
                              losses->of[cause].time_s);
}

static struct losses sum_losses(const struct hr_run_model *run) {
    size_t count = run->thread_count;
    struct losses losses = {run, .transfer_s = {g_new0(double, count), g_new0(double, count)}};
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    losses.weights = g_malloc0_n(tree->node_count, sizeof *losses.weights);
    for (int cause = 0; cause < HR_IO_LOSS_COUNT; cause++)
        losses.of[cause] =
            (struct loss){g_new0(double, count), g_new0(double, count), .sums = hr_new_stay_sums()};
    HR_EACH_STAY(stay, run) {
        struct hr_io_causes causes = hr_causes_of(stay);
        for (int cause = 0; direction_of(stay) != DIRECTIONS && cause < HR_IO_CAUSE_COUNT; cause++)
            if (causes.time_s[cause] > 0)
                hr_add_to_threads(run, stay, causes.time_s[cause],
                                  losses.transfer_s[direction_of(stay)]);
    }
    HR_EACH_STAY(stay, run)
    if (hr_is_programs_own(run, stay))
        add_stay(&losses, stay);
    for (size_t i = 0; losses.uses_io_functions && i < run->rank_count; i++) {
        size_t row_count = 0;
        g_autofree struct hr_path_time *rows = hr_path_times_of(tree, &run->ranks[i], &row_count);
        for (size_t row = 0; row < row_count; row++)
            add_library_work(&losses, &run->ranks[i], &rows[row]);
    }
    for (size_t i = 0; i < count; i++)
        losses.of[HR_IO_SYNC].time_s[i] += hr_guessed_sync_s(run, &run->threads[i]);
    return losses;
}

static void clear_losses(struct losses *losses) {
    for (int cause = 0; cause < HR_IO_LOSS_COUNT; cause++) {
        g_free(losses->of[cause].time_s);
        g_free(losses->of[cause].left_s);
        hr_groups_free(losses->of[cause].sums);
    }
    g_free(losses->weights);
    g_free(losses->transfer_s[READS]);
    g_free(losses->transfer_s[WRITES]);
}

static size_t worst_thread(const struct hr_run_model *run, const struct loss *loss) {
    size_t worst = 0;
    for (size_t i = 0; i < run->thread_count; i++)
        worst = loss->time_s[i] > loss->time_s[worst] ? i : worst;
    return worst;
}

static struct hr_io_picture picture_of(const struct hr_run_model *run, const struct loss *loss,
                                       int cause) {
    size_t worst = worst_thread(run, loss);
    double all_s = 0, on_rank_s = 0;
    for (size_t i = 0; i < run->thread_count; i++) {
        all_s += loss->time_s[i];
        on_rank_s += run->threads[i].rank == run->threads[worst].rank ? loss->time_s[i] : 0;
    }
    const struct hr_stay_sum *sum = hr_largest_stay_sum(loss->sums);
    uint32_t entry = hr_io_function_of(run, &sum->longest.row).node;
    double data_s = bytes_of(hr_row_of(&run->threads[worst]), WRITES) / WRITTEN_BYTES_PER_S;
    return (struct hr_io_picture){
        .cause = cause,
        .reads = loss->direction_s[READS] > loss->direction_s[WRITES],
        .on_one_rank = run->rank_count > 1 && on_rank_s >= NEARLY_ALL * all_s,
        .is_sync_for_data = cause == HR_IO_SYNC && COST_ERROR * data_s > loss->time_s[worst],
        .chief = &sum->longest,
        .source_file = sum->place.file,
        .library_function = hr_call_tree_of(run)->nodes[entry].routine->name};
}

static void describe_text(const struct hr_run_model *run, const struct loss *loss,
                          struct hr_finding *finding) {
    const struct hr_stay_sum *sum = hr_largest_stay_sum(loss->sums);
    finding->place = hr_source_place_at(run, &sum->place);
    if (sum->longest.name)
        hr_add_sentence(finding->evidence, "The chief file is %s.",
                        hr_file_name_text(sum->longest.name));
}

static void describe(const struct hr_finder *finder, const struct loss *loss,
                     const struct hr_io_picture *picture, struct hr_finding *finding) {
    const struct hr_run_model *run = finder->run;
    const struct hr_run_thread *worst = &run->threads[worst_thread(run, loss)];
    struct hr_thread row = hr_row_of(worst);
    enum direction direction = picture->reads ? READS : WRITES;
    double share = fmin(loss->time_s[worst - run->threads] / run->elapsed_s, 1);
    hr_explain_share(finder, finding, share, "in such I/O on one thread", hr_whole_run(run));
    hr_add_sentence(finding->evidence, "That is about %s of the run.", HR_PERCENT(share));
    if (picture->cause == HR_IO_TEXT)
        describe_text(run, loss, finding);
    else
        hr_describe_stays(run, loss->sums, finding);
    if (picture->cause == HR_IO_SYNC && hr_guessed_sync_s(run, worst) > 0)
        hr_add_sentence(
            finding->evidence,
            "That assumes that the thread was blocked only there, as the kernel allowed no look.");
    if (finding->place.file && finding->place.line > 0)
        g_string_append_printf(finding->title, ", at %s:%d", hr_file_name(finding->place.file),
                               finding->place.line);
    double calls = calls_of(row, direction);
    if (calls > 0 && loss->direction_s[direction] > 0)
        hr_add_sentence(finding->evidence, "The thread makes %s of %s on average.",
                        hr_show_count((size_t)calls, picture->reads ? "read" : "write").text,
                        HR_SIZE(bytes_of(row, direction) / calls));
    if (picture->on_one_rank)
        hr_add_sentence(finding->evidence, "Rank %d does it alone, and the others wait.", row.rank);
}

/* The caller frees it. */
static double *savings_s(const struct hr_run_model *run, const struct loss *loss, double cost) {
    double *saved_s = g_new(double, run->thread_count);
    for (size_t i = 0; i < run->thread_count; i++)
        saved_s[i] = fmax(loss->time_s[i] - cost * loss->left_s[i], 0);
    return saved_s;
}

/* Brief system calls leave caches cold, and an interpreter's work round them has no name of its
 * own. Both pass for the program's instructions, and end with the calls. */
static void add_unseen_work(const struct hr_run_model *run, const struct loss *loss,
                            const struct hr_io_picture *picture, double *saved_s) {
    static const double COMPILED = 0.15, INTERPRETED = 0.4, MOST_OF_REST = 1.0 / 3;
    double part = hr_is_python_file(picture->source_file) ? INTERPRETED : COMPILED;
    for (size_t i = 0; picture->cause != HR_IO_SYNC && i < run->thread_count; i++)
        saved_s[i] += fmin(part * loss->time_s[i],
                           MOST_OF_REST * fmax(run->threads[i].state_s[HR_USEFUL] - saved_s[i], 0));
}

static void set_range(const struct hr_finder *finder, const struct loss *loss,
                      const struct hr_io_picture *picture, struct hr_finding *finding) {
    int cause = picture->cause;
    const struct hr_run_model *run = finder->run;
    if (isnan(finding->speedup))
        return;
    /* How much of the data need not move, and how fast the storage is, only the user knows. */
    if (cause == HR_IO_BULK || cause == HR_IO_PAGING || cause == HR_IO_TEXT ||
        picture->is_sync_for_data || (cause == HR_IO_SYNC && hr_why_no_looks(run))) {
        finding->speedup_low = 1;
        return;
    }
    g_autofree double *least_s = savings_s(run, loss, COST_ERROR);
    g_autofree double *most_s = savings_s(run, loss, 1 / COST_ERROR);
    add_unseen_work(run, loss, picture, most_s);
    /* What is left of the run is known only as well as its samples allow. */
    double samples_left =
        run->elapsed_s / finding->speedup / fmax(run->sample_weight_s, HR_USUAL_TICK_S);
    double gain = finding->speedup - 1;
    double error = gain * fmax(HR_USUAL_ERROR, fmin(2 / sqrt(samples_left), LARGE_ERROR));
    /* A disk is shared, and its delays differ that much from one run to the next. */
    if (cause == HR_IO_SYNC)
        error = gain * LARGE_ERROR;
    finding->speedup_low = fmin(hr_speedup_without_work(run, least_s), finding->speedup - error);
    finding->speedup_high = fmax(hr_speedup_without_work(run, most_s), finding->speedup + error);
}

/* Advice to divide the work better would miss the cause. */
static void withdraw_imbalance(struct hr_finder *finder, const struct hr_finding *cause) {
    static const double MOST = 0.7;
    for (guint i = 0; i < finder->findings->len; i++) {
        const struct hr_finding *other = finder->findings->pdata[i];
        if (strcmp(other->kind, "rank_imbalance") == 0 &&
            1 - 1 / cause->weight >= MOST * (1 - 1 / other->weight)) {
            g_ptr_array_remove_index(finder->findings, i);
            return;
        }
    }
}

static void add_finding(struct hr_finder *finder, struct loss *loss, int cause) {
    const struct hr_run_model *run = finder->run;
    if (!hr_largest_stay_sum(loss->sums))
        return;
    struct hr_io_picture picture = picture_of(run, loss, cause);
    for (size_t i = 0; cause == HR_IO_BULK && picture.on_one_rank && i < run->thread_count; i++)
        loss->left_s[i] = loss->time_s[i] / (double)run->rank_count;
    struct hr_io_words words = hr_words_for_io(&picture);
    g_autofree double *saved_s = savings_s(run, loss, 1);
    struct hr_finding *finding =
        hr_add_work_finding(finder, "file_io", "system", saved_s, words.title);
    if (!finding)
        return;
    set_range(finder, loss, &picture, finding);
    describe(finder, loss, &picture, finding);
    hr_add_sentence(finding->advice, "%s", words.advice);
    if (picture.on_one_rank)
        withdraw_imbalance(finder, finding);
}

void hr_find_in_files(struct hr_finder *finder) {
    struct losses losses = sum_losses(finder->run);
    for (int cause = 0; cause < HR_IO_LOSS_COUNT; cause++)
        add_finding(finder, &losses.of[cause], cause);
    clear_losses(&losses);
}
