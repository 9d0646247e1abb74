/* Describes one loop: its place in the source, its paths, and its time or exact counts. */
#include "postproc/analysis/code/counts.h"
#include "postproc/analysis/loops/analysis.h"
#include "postproc/analysis/run/place.h"

#include <math.h>

/* Paths are costed until they hold this share of the loop's time. */
static const double ENOUGH_TIME = 0.97;

static const struct hr_code_line *line_at(const struct hr_profile *profile,
                                          const struct hr_function *function, uint64_t offset) {
    size_t low = 0, high = profile->code_lines.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct hr_code_line *row = &profile->code_lines.rows[middle];
        if (row->module < function->module ||
            (row->module == function->module && row->offset <= offset))
            low = middle + 1;
        else
            high = middle;
    }
    const struct hr_code_line *row = low ? &profile->code_lines.rows[low - 1] : NULL;
    return row && row->module == function->module && row->offset >= function->offset && row->line
               ? row
               : NULL;
}

/* The line of the last branch that can end the loop, which is the loop's statement as a rule. */
static const struct hr_code_line *controlling_line(const struct hr_profile *profile,
                                                   const struct hr_loop_study *study) {
    const struct hr_body *body = study->bodies[0];
    for (int i = body->count - 1; i >= 0; i--) {
        const struct hr_code_line *row =
            body->steps[i].controls
                ? line_at(profile, study->loop.function, body->steps[i].instruction->offset)
                : NULL;
        if (row)
            return row;
    }
    return line_at(profile, study->loop.function, study->loop.offset);
}

struct line {
    const char *file; /* NULL if there is none. */
    int line;
};

/* The line as the function of an inlined call sees it, or with -1 the compiled function: for code
 * that was inlined deeper, the line that calls that. */
static struct line line_within(const struct hr_profile *profile, const struct hr_code_line *row,
                               int32_t call) {
    struct line line = {row->file, row->line};
    int32_t at = row->inlined_call;
    for (; at > call; at = profile->inlined_calls.rows[at].caller)
        line = (struct line){profile->inlined_calls.rows[at].file,
                             profile->inlined_calls.rows[at].line};
    return at == call ? line : (struct line){NULL, 0};
}

static GPtrArray *list_lines(const struct hr_profile *profile, const struct hr_flow *flow,
                             int index, const struct hr_function *function) {
    GPtrArray *rows = g_ptr_array_new();
    const GArray *blocks = flow->loops[index].blocks;
    for (guint i = 0; i < blocks->len; i++) {
        const struct hr_block *block = &flow->blocks[g_array_index(blocks, int, i)];
        for (int at = block->first; at < block->first + block->count; at++) {
            const struct hr_code_line *row =
                line_at(profile, function, flow->instructions[at].offset);
            if (row)
                g_ptr_array_add(rows, (void *)row);
        }
    }
    return rows;
}

/* The loop's test may lie in a helper, such as an iterator's operator!=. So the loop belongs to the
 * innermost call around the test that holds most of its instructions. */
static int32_t owning_call(const struct hr_profile *profile, const GPtrArray *rows, int32_t call) {
    for (; call >= 0; call = profile->inlined_calls.rows[call].caller) {
        guint inside = 0;
        for (guint i = 0; i < rows->len; i++)
            inside += line_within(profile, rows->pdata[i], call).file != NULL;
        if (2 * inside > rows->len)
            break;
    }
    return call;
}

/* Stray lines are left out by taking only those that are near others. A profile that does not tell
 * inlined code apart has many. */
static void find_lines(const struct hr_profile *profile, const struct hr_flow *flow, int index,
                       struct hr_loop_study *study) {
    enum { MAX_GAP = 40 };
    struct hr_loop *loop = &study->loop;
    const struct hr_code_line *test = controlling_line(profile, study);
    if (!test)
        return;
    g_autoptr(GPtrArray) rows = list_lines(profile, flow, index, loop->function);
    loop->inlined_call = owning_call(profile, rows, test->inlined_call);
    const struct hr_inlined_function *inlined = hr_inlined_function_of(profile, loop->inlined_call);
    struct line anchor = line_within(profile, test, loop->inlined_call);
    if (!anchor.file)
        return;
    struct line start = inlined ? (struct line){inlined->file, inlined->line}
                                : (struct line){loop->function->file, loop->function->line};
    loop->name = inlined ? inlined->name : loop->function->name;
    loop->file = anchor.file;
    loop->first_line = loop->last_line = anchor.line;
    int lowest = strcmp(anchor.file, start.file) == 0 && anchor.line >= start.line ? start.line : 1;
    for (int span = -1; span < loop->last_line - loop->first_line;) {
        span = loop->last_line - loop->first_line;
        for (guint i = 0; i < rows->len; i++) {
            struct line line = line_within(profile, rows->pdata[i], loop->inlined_call);
            if (!line.file || line.line < MAX(lowest, loop->first_line - MAX_GAP) ||
                line.line - MAX_GAP > loop->last_line || strcmp(line.file, loop->file) != 0)
                continue;
            loop->first_line = MIN(loop->first_line, line.line);
            loop->last_line = MAX(loop->last_line, line.line);
        }
    }
}

static double block_runs(const struct hr_exact_counts *counts,
                         const struct hr_function_study *function, int block) {
    return hr_counts_times(counts, function->function->module,
                           hr_flow_last(function->flow, block)->offset);
}

static double edge_runs(const struct hr_exact_counts *counts,
                        const struct hr_function_study *function, int from, int to) {
    const struct hr_flow *flow = function->flow;
    const struct hr_instruction *last = hr_flow_last(flow, from);
    uint64_t module = function->function->module;
    if (flow->blocks[from].edge_count == 1 && last->transfer != HR_BRANCHES)
        return block_runs(counts, function, from);
    if (to == from + 1 && last->transfer == HR_BRANCHES &&
        last->target != last->offset + last->length)
        return block_runs(counts, function, from) -
               hr_counts_taken(counts, module, last->offset, last->target);
    return hr_counts_taken(counts, module, last->offset,
                           flow->instructions[flow->blocks[to].first].offset);
}

/* A header that only tests, as without optimisation, runs once more than the body. */
static bool only_tests(const struct hr_flow *flow, int index) {
    const struct hr_block *header = &flow->blocks[flow->loops[index].header];
    for (int at = header->first; at < header->first + header->count; at++) {
        const struct hr_instruction *instruction = &flow->instructions[at];
        if (instruction->flops || instruction->transfer == HR_CALLS ||
            (instruction->writes & (HR_BIT(HR_MEMORY) | instruction->reads) & ~HR_BIT(HR_FLAGS)))
            return false;
    }
    return flow->loops[index].blocks->len > 1;
}

/* A loop is entered as often as it is left, and an iteration ends by leaving or going round. */
static void count_iterations(const struct hr_exact_counts *counts,
                             const struct hr_function_study *function, int index,
                             struct hr_loop *loop) {
    const struct hr_flow *flow = function->flow;
    const struct hr_flow_loop *shape = &flow->loops[index];
    double rounds = 0, left_at_header = 0;
    loop->entries = loop->flops = 0;
    for (guint i = 0; i < shape->blocks->len; i++) {
        int from = g_array_index(shape->blocks, int, i);
        const struct hr_block *block = &flow->blocks[from];
        double leaving = block_runs(counts, function, from);
        for (int edge = 0; edge < block->edge_count; edge++) {
            int to = flow->edges[block->first_edge + edge];
            double runs = edge_runs(counts, function, from, to);
            leaving -= hr_flow_loop_holds(flow, index, to) ? runs : 0;
            rounds += to == shape->header ? runs : 0;
        }
        loop->entries += leaving;
        left_at_header += from == shape->header ? leaving : 0;
        for (int at = block->first; block->loop == index && at < block->first + block->count; at++)
            loop->flops +=
                flow->instructions[at].flops *
                hr_counts_times(counts, loop->function->module, flow->instructions[at].offset);
    }
    loop->iterations =
        shape->is_rotated ? rounds
                          : rounds + loop->entries - (only_tests(flow, index) ? left_at_header : 0);
    if (rounds > 0)
        loop->entries = fmax(loop->entries, 1); /* The program ended inside it. */
}

/* Weighs the loop's own blocks by their samples, or without any by the instructions that they ran.
 */
static double weigh_blocks(const struct hr_exact_counts *counts,
                           const struct hr_function_study *function, int index,
                           const struct hr_loop *loop, double *weights) {
    const struct hr_flow *flow = function->flow;
    bool by_counts = !(loop->coverage > 0) && loop->iterations > 0;
    double total = 0;
    for (guint i = 0; i < flow->loops[index].blocks->len; i++) {
        int block = g_array_index(flow->loops[index].blocks, int, i);
        if (flow->blocks[block].loop == index)
            weights[block] = by_counts
                                 ? block_runs(counts, function, block) * flow->blocks[block].count
                                 : function->block_s[block];
        total += weights[block];
    }
    return total;
}

/* Takes the heaviest path, then the one that holds most of the rest of the weight, and so on. */
static void choose_paths(const struct hr_exact_counts *counts,
                         const struct hr_function_study *function, int index,
                         struct hr_loop_study *study) {
    const struct hr_flow *flow = function->flow;
    double *weights = g_new0(double, flow->block_count);
    double total = weigh_blocks(counts, function, index, &study->loop, weights), covered = 0;
    do {
        g_autoptr(GArray) path = hr_flow_heaviest_path(flow, index, weights);
        double weight = 0;
        for (guint i = 0; i < path->len; i++) {
            weight += weights[g_array_index(path, int, i)];
            weights[g_array_index(path, int, i)] = 0;
        }
        covered += weight;
        study->time_shares[study->body_count] = weight;
        study->bodies[study->body_count++] = hr_body_new(flow, index, path);
    } while (covered < ENOUGH_TIME * total && study->body_count < HR_MAX_COSTED_PATHS);
    g_free(weights);
    for (int i = 0; i < study->body_count; i++) {
        study->time_shares[i] = covered > 0 ? study->time_shares[i] / covered : 1;
        study->loop.needs |= study->bodies[i]->needs;
    }
    study->loop.body = study->bodies[0]->figures;
}

static enum hr_loop_level level_of(const struct hr_flow_loop *loop) {
    if (loop->has_inner)
        return loop->parent == HR_NO_LOOP ? HR_LOOP_OUTERMOST : HR_LOOP_IN_BETWEEN;
    return loop->parent == HR_NO_LOOP ? HR_LOOP_SINGLE : HR_LOOP_INNERMOST;
}

static struct hr_loop unknown_loop(const struct hr_function_study *function, int index) {
    const struct hr_flow *flow = function->flow;
    const struct hr_flow_loop *shape = &flow->loops[index];
    return (struct hr_loop){.function = function->function,
                            .name = function->function->name,
                            .inlined_call = -1,
                            .offset = flow->instructions[flow->blocks[shape->header].first].offset,
                            .file = "",
                            .level = level_of(shape),
                            .depth = shape->depth,
                            .busiest_s = function->tallies[index].busiest_s,
                            .cycles = NAN,
                            .bottleneck = "",
                            .busiest_unit = "",
                            .ratio = {NAN, NAN, NAN, NAN},
                            .entries = NAN,
                            .iterations = NAN,
                            .flops = NAN,
                            .observed = hr_loop_unobserved(NULL)};
}

bool hr_study_loop(const struct hr_profile *profile, const struct hr_exact_counts *counts,
                   const struct hr_function_study *function, int index, double sampled_s,
                   struct hr_loop_study *study) {
    const struct hr_flow *flow = function->flow;
    const struct hr_flow_loop *shape = &flow->loops[index];
    *study = (struct hr_loop_study){.loop = unknown_loop(function, index)};
    struct hr_loop *loop = &study->loop;
    for (guint i = 0; i < shape->blocks->len; i++) {
        int block = g_array_index(shape->blocks, int, i);
        double share = sampled_s > 0 ? function->block_s[block] / sampled_s : NAN;
        loop->inclusive_coverage += share;
        loop->coverage += flow->blocks[block].loop == index ? share : 0;
    }
    if (hr_counts_cover(counts, loop->function->module))
        count_iterations(counts, function, index, loop);
    if (!(sampled_s > 0 ? loop->inclusive_coverage > 0 : loop->iterations > 0))
        return false;
    loop->paths = hr_flow_count_paths(flow, index);
    const struct hr_loop_tally *tally = &function->tallies[index];
    loop->visits = tally->visits ? g_array_ref(tally->visits) : NULL;
    memcpy(loop->counts, tally->counts, sizeof loop->counts);
    choose_paths(counts, function, index, study);
    hr_find_obstacles(flow, index, study);
    loop->is_repeated = hr_is_repeated(flow, index, study->bodies[0]);
    find_lines(profile, flow, index, study);
    return true;
}
