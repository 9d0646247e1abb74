#include "postproc/registers/counter.h"

enum { BLOCKS_BEFORE = 8 };

/* The one block outside the loop that leads to `to`, or with -1 to any of the loop's; else -1. */
static int only_way_in(const struct hr_flow *flow, int loop, int to) {
    int found = -1;
    for (int from = 0; from < flow->block_count; from++) {
        const struct hr_block *block = &flow->blocks[from];
        for (int edge = 0; block->order >= 0 && edge < block->edge_count; edge++) {
            int next = flow->edges[block->first_edge + edge];
            if (to < 0 ? !hr_flow_loop_holds(flow, loop, next) : next != to)
                continue;
            bool is_inside = hr_flow_loop_holds(flow, loop, from);
            if (to < 0 && is_inside)
                continue;
            if (found >= 0 || is_inside || (to < 0 && next != flow->loops[loop].header))
                return -1;
            found = from;
        }
    }
    return found;
}

/* A formula on its way back through the code before the loop: `rest`, and multiples of what the
 * registers hold at that point. */
struct tracing {
    struct hr_formula rest;
    uint64_t factors[HR_FIRST_VECTOR];
    uint64_t changed; /* Registers that hold something else in the loop. */
};

static bool trace_instruction(struct tracing *tracing, const struct hr_instruction *instruction) {
    const struct hr_linear *result = &instruction->result;
    /* An address from the instruction pointer lacks the place at which its module was loaded. */
    bool is_followed = instruction->is_linear && !(instruction->reads >> HR_FIRST_VECTOR) &&
                       (instruction->reads || result->factors[0] != 1);
    tracing->changed |= instruction->writes;
    for (int place = 0; place < HR_FIRST_VECTOR; place++) {
        uint64_t factor = tracing->factors[place];
        if (!factor || !(instruction->writes & HR_BIT(place)))
            continue;
        tracing->factors[place] = 0;
        if (instruction->clears || !is_followed)
            return instruction->clears;
        tracing->rest.constant += factor * (uint64_t)result->constant;
        for (int i = 0; i < 2; i++)
            if (result->registers[i] != HR_NO_REGISTER)
                tracing->factors[result->registers[i]] += factor * (uint64_t)result->factors[i];
        break;
    }
    return true;
}

/* Succeeds once the registers that are left still hold the same in the loop. */
static bool end_tracing(const struct hr_formulas *formulas, const struct tracing *tracing,
                        struct hr_formula *value) {
    const struct hr_formula *places =
        formulas->at_block[formulas->flow->loops[formulas->loop].header];
    *value = tracing->rest;
    for (int place = 0; place < HR_FIRST_VECTOR; place++) {
        if (tracing->factors[place] && (tracing->changed & HR_BIT(place)))
            return false;
        *value = hr_formula_add(value, tracing->factors[place], &places[place]);
    }
    return true;
}

/* Looks for where the counter starts: at a constant, or at a distance from its bound. Without
 * `with_bound` it leaves the registers that the loop does not change as they are. */
static bool find_first(const struct hr_formulas *formulas, bool with_bound,
                       struct hr_counted_exit *exit) {
    const struct hr_flow *flow = formulas->flow;
    const struct hr_formula *places = formulas->at_block[flow->loops[formulas->loop].header];
    struct tracing tracing = {.rest = exit->difference, .changed = formulas->written};
    for (int i = 0; i < exit->difference.count; i++) {
        int symbol = exit->difference.symbols[i];
        bool is_invariant = hr_is_invariant(formulas, symbol);
        if (symbol >= HR_FIRST_VECTOR && !is_invariant)
            return false;
        if (symbol >= HR_FIRST_VECTOR || (is_invariant && !with_bound))
            continue;
        tracing.factors[symbol] = exit->difference.factors[i];
        tracing.rest = hr_formula_add(&tracing.rest, -tracing.factors[symbol], &places[symbol]);
    }
    for (int depth = 0, block = -1; depth < BLOCKS_BEFORE; depth++) {
        block = only_way_in(flow, formulas->loop, block);
        if (block < 0)
            return false;
        int first = flow->blocks[block].first;
        for (int at = first + flow->blocks[block].count - 1; at >= first; at--) {
            if (!trace_instruction(&tracing, &flow->instructions[at]))
                return false;
            if (end_tracing(formulas, &tracing, &exit->first))
                return true;
        }
    }
    return false;
}

static bool only_tests(const struct hr_flow *flow, int loop, int index) {
    const struct hr_block *block = &flow->blocks[index];
    for (int at = block->first; at < block->first + block->count; at++)
        if (flow->instructions[at].work != HR_WORK_INTEGER ||
            (flow->instructions[at].writes & (HR_BIT(HR_MEMORY) | flow->instructions[at].reads) &
             ~HR_BIT(HR_FLAGS)))
            return false;
    return index == flow->loops[loop].header && flow->loops[loop].blocks->len > 1;
}

/* `outside` is the block that the exit leads to. */
static bool describe_exit(const struct hr_formulas *formulas, int block, int outside,
                          struct hr_counted_exit *exit) {
    const struct hr_flow *flow = formulas->flow;
    const struct hr_instruction *branch = hr_flow_last(flow, block), *test = branch;
    while (test > flow->instructions && !(test->writes & HR_BIT(HR_FLAGS)))
        test--;
    struct hr_formula places[HR_MAX_PLACES];
    hr_formulas_before(formulas, (int)(branch - flow->instructions), places);
    bool leaves_if_taken = branch->target == flow->instructions[flow->blocks[outside].first].offset;
    *exit = (struct hr_counted_exit){.difference = places[HR_COMPARED],
                                     .is_narrow = test->data_bits < 64,
                                     .stays_if_equal = branch->taken_if_equal != leaves_if_taken,
                                     .comes_first = only_tests(flow, formulas->loop, block)};
    if (branch->transfer != HR_BRANCHES || test->data_bits < 32 ||
        !hr_step_of(formulas, &exit->difference, &exit->step))
        return false;
    exit->has_first = find_first(formulas, false, exit) || find_first(formulas, true, exit);
    return true;
}

static bool makes_call(const struct hr_flow *flow, int index) {
    const struct hr_block *block = &flow->blocks[index];
    for (int at = block->first; at < block->first + block->count; at++)
        if (flow->instructions[at].transfer == HR_CALLS)
            return true;
    return false;
}

struct hr_counter_of_loop hr_find_counter(const struct hr_formulas *formulas, const bool *runs) {
    const struct hr_flow *flow = formulas->flow;
    struct hr_counter_of_loop counter = {0};
    const GArray *blocks = flow->loops[formulas->loop].blocks;
    for (guint i = 0; i < blocks->len; i++) {
        int index = g_array_index(blocks, int, i);
        const struct hr_block *block = &flow->blocks[index];
        bool is_inner = block->loop != formulas->loop;
        for (int edge = 0; edge < block->edge_count; edge++) {
            int to = flow->edges[block->first_edge + edge];
            struct hr_counted_exit exit;
            if (hr_flow_loop_holds(flow, formulas->loop, to) || (!is_inner && !runs[index]))
                continue;
            bool is_counted = !is_inner && describe_exit(formulas, index, to, &exit);
            if (is_counted ? counter.exit_count == HR_MAX_EXITS : !makes_call(flow, to))
                return (struct hr_counter_of_loop){0};
            counter.checks_for_errors |= !is_counted;
            if (is_counted && !hr_is_zero(&exit.step))
                counter.exits[counter.exit_count++] = exit;
        }
    }
    return counter;
}

/* Iterations from the one in which the exit compares `formula`; or -1. */
static int64_t iterations_from(const struct hr_counted_exit *exit, const struct hr_formula *formula,
                               const struct hr_solution *solution) {
    int64_t difference, step;
    if (!hr_value_of(solution, formula, &difference) || !hr_value_of(solution, &exit->step, &step))
        return -1;
    if (exit->is_narrow) {
        difference = (int32_t)difference;
        step = (int32_t)step;
    }
    const int64_t absurd = INT64_C(1) << 48;
    if (step == 0 || MAX(difference, step) > absurd || MIN(difference, step) < -absurd)
        return -1;
    int64_t distance = step > 0 ? -difference : difference;
    step = ABS(step);
    if (distance < -step) /* It moves away from its bound. */
        return -1;
    int64_t more = (distance + step - !exit->stays_if_equal) / step;
    return MAX(1, more + !exit->comes_first);
}

void hr_read_counter(const struct hr_counter_of_loop *counter, const struct hr_solution *solution,
                     struct hr_loop_sample *sample) {
    sample->left = sample->trips = counter->exit_count ? INT64_MAX : -1;
    for (int i = 0; i < counter->exit_count; i++) {
        const struct hr_counted_exit *exit = &counter->exits[i];
        int64_t left = iterations_from(exit, &exit->difference, solution);
        int64_t trips = exit->has_first ? iterations_from(exit, &exit->first, solution) : -1;
        sample->left = MIN(sample->left, left);
        sample->trips = MIN(sample->trips, trips);
    }
    if (sample->left < 0 || sample->trips < sample->left)
        sample->trips = -1;
}

/* A loop that runs to its end has half of its iterations left on average. One that leaves at a
 * random point has two thirds. With many ends, there is no telling. */
void hr_check_counts(const struct hr_counter_of_loop *counter, struct hr_loop_sample *samples,
                     size_t count) {
    enum { FEWEST = 20 };
    static const double MOST_MEAN = 0.6, LEAST_MEAN = 0.4;
    double known = 0, sum = 0, most = 0;
    for (size_t i = 0; i < count; i++)
        if (samples[i].left > 0) {
            known++;
            sum += (double)samples[i].left;
            most = MAX(most, (double)MAX(samples[i].left, samples[i].trips));
        }
    bool runs_to_end =
        known >= FEWEST && sum <= MOST_MEAN * known * most && sum >= LEAST_MEAN * known * most;
    for (size_t i = 0; counter->checks_for_errors && !runs_to_end && i < count; i++)
        samples[i].left = samples[i].trips = -1;
}
