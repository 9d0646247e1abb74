#include "postproc/registers/counter.h"

enum { BLOCKS_BEFORE = 8 };

/* The one block outside the loop that leads to `to`, or with -1 to any of the loop's; else -1. */
static int only_way_in(const struct hr_flow *flow, int loop, int to) {
    int found = -1;
    for (int from = 0; from < flow->block_count; from++) {
        const struct hr_block *block = &flow->blocks[from];
        for (int edge = 0; block->order >= 0 && edge < block->edge_count; edge++) {
            int next = flow->edges[block->first_edge + edge];
            if (to < 0 ? block->loop == loop || flow->blocks[next].loop != loop : next != to)
                continue;
            if (found >= 0 || block->loop == loop || (to < 0 && next != flow->loops[loop].header))
                return -1;
            found = from;
        }
    }
    return found;
}

/* What an instruction before the loop writes, if it uses only registers that are not `changed`. */
static bool value_written(const struct hr_formulas *formulas,
                          const struct hr_instruction *instruction, uint64_t changed,
                          struct hr_formula *value) {
    *value = (struct hr_formula){0};
    if (instruction->clears)
        return true;
    if (!instruction->is_linear || (instruction->reads & (changed | HR_BIT(HR_MEMORY))))
        return false;
    /* An address from the instruction pointer lacks the place at which its module was loaded. */
    if (!instruction->reads && instruction->result.factors[0] == 1)
        return false;
    int header = formulas->flow->loops[formulas->loop].header;
    *value = hr_formula_of_address(&instruction->result, formulas->at_block[header]);
    return true;
}

/* What a register holds when the loop begins, in invariant symbols. */
static bool first_value(const struct hr_formulas *formulas, int place, struct hr_formula *value) {
    const struct hr_flow *flow = formulas->flow;
    uint64_t changed = formulas->written;
    int block = -1;
    for (int depth = 0; place < HR_FIRST_VECTOR && depth < BLOCKS_BEFORE; depth++) {
        block = only_way_in(flow, formulas->loop, block);
        if (block < 0)
            return false;
        int first = flow->blocks[block].first;
        for (int at = first + flow->blocks[block].count - 1; at >= first; at--) {
            if (flow->instructions[at].writes & HR_BIT(place))
                return value_written(formulas, &flow->instructions[at], changed, value);
            changed |= flow->instructions[at].writes;
        }
    }
    return false;
}

static bool find_first(const struct hr_formulas *formulas, struct hr_counted_exit *exit) {
    exit->first = exit->difference;
    const struct hr_formula *places =
        formulas->at_block[formulas->flow->loops[formulas->loop].header];
    for (int i = 0; i < exit->difference.count; i++) {
        int symbol = exit->difference.symbols[i];
        struct hr_formula value;
        if (hr_is_invariant(formulas, symbol))
            continue;
        if (!first_value(formulas, symbol, &value))
            return false;
        value = hr_formula_add(&value, UINT64_MAX, &places[symbol]);
        exit->first = hr_formula_add(&exit->first, exit->difference.factors[i], &value);
    }
    return true;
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
    exit->has_first = find_first(formulas, exit);
    return true;
}

struct hr_counter_of_loop hr_find_counter(const struct hr_formulas *formulas, const bool *runs) {
    const struct hr_flow *flow = formulas->flow;
    struct hr_counter_of_loop counter = {0};
    for (int index = 0; index < flow->block_count; index++) {
        const struct hr_block *block = &flow->blocks[index];
        for (int edge = 0; block->loop == formulas->loop && edge < block->edge_count; edge++) {
            int to = flow->edges[block->first_edge + edge];
            struct hr_counted_exit exit;
            if (flow->blocks[to].loop == formulas->loop || !runs[index])
                continue;
            if (counter.exit_count == HR_MAX_EXITS || !describe_exit(formulas, index, to, &exit))
                return (struct hr_counter_of_loop){0};
            if (!hr_is_zero(&exit.step))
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
