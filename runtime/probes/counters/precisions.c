#include "runtime/probes/counters/precisions.h"

enum { EVENT_BITS = 0xff, UNIT_MASK_BITS = 0xff00, FP_ARITH_INST_RETIRED = 0xc7, MOST_PARTS = 5 };

/* An instruction does 1, 2, 4, 8 or 16 operations, so a set of those fits in the same five bits.
 * A part is one counter, for the instructions in its set. */
static const struct part {
    int64_t weight, operations;
} ways[HR_WAYS_TO_MERGE][MOST_PARTS] = {
    {{1, 1}, {2, 2}, {4, 4}, {8, 8}, {16, 16}},
    /* Skylake with hyper-threading has four counters. The parts that hold a kind of instruction
     * still sum to its operations: 2 = 7 - 5, 4 = 9 - 5, 8 = 1 + 7 and 16 = 7 + 9. */
    {{1, 1 | 8}, {7, 2 | 8 | 16}, {9, 4 | 16}, {-5, 2 | 4}},
};

static bool can_merge(const struct hr_formula *formula, const struct hr_perf_event *first) {
    bool can = formula->divisor == 1 && (first->config & EVENT_BITS) == FP_ARITH_INST_RETIRED;
    for (int term = 0; term < formula->term_count; term++) {
        const struct hr_perf_event *event = &formula->events[term];
        int64_t weight = formula->weights[term];
        can &= event->type == first->type &&
               (event->config | UNIT_MASK_BITS) == (first->config | UNIT_MASK_BITS) &&
               weight >= 1 && weight <= 16 && (weight & (weight - 1)) == 0;
    }
    return can;
}

static uint64_t masks_for(const struct hr_formula *formula, int64_t operations) {
    uint64_t masks = 0;
    for (int term = 0; term < formula->term_count; term++)
        if (formula->weights[term] & operations)
            masks |= formula->events[term].config & UNIT_MASK_BITS;
    return masks;
}

bool hr_merge_precisions(const struct hr_formula *doubles, const struct hr_formula *singles,
                         int way, struct hr_formula *sum) {
    struct hr_perf_event event = doubles->events[0];
    if (!can_merge(doubles, &event) || !can_merge(singles, &event))
        return false;
    *sum = (struct hr_formula){.divisor = 1};
    for (const struct part *part = ways[way]; part < ways[way] + MOST_PARTS; part++) {
        uint64_t masks =
            masks_for(doubles, part->operations) | masks_for(singles, part->operations);
        if (!masks)
            continue;
        event.config = (event.config & ~(uint64_t)UNIT_MASK_BITS) | masks;
        sum->events[sum->term_count] = event;
        sum->weights[sum->term_count++] = part->weight;
    }
    return true;
}
