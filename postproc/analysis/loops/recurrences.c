/* Finds values that each iteration computes from their own past. A chain of one associative
 * operation is a reduction, which vectors can do in another order; any other chain must be broken
 * by changing the algorithm. */
#include "postproc/analysis/loops/body.h"

/* Which first values of the iteration a value came from, and through what. */
struct ancestry {
    hr_places from, through[HR_COPY], through_fp;
};

static void inherit(struct ancestry *child, const struct ancestry *parent, enum hr_combine combine,
                    bool is_fp) {
    child->from |= parent->from;
    child->through_fp |= parent->through_fp | (is_fp ? parent->from : 0);
    for (enum hr_combine kind = 0; kind < HR_COPY; kind++)
        child->through[kind] |= parent->through[kind] | (kind == combine ? parent->from : 0);
}

static struct ancestry result_of(const struct hr_step *step, const struct ancestry *places) {
    const struct hr_instruction *instruction = step->instruction;
    struct ancestry result = {0};
    if (instruction->transfer == HR_CALLS)
        return result;
    for (int read = 0; read < HR_REGISTER_COUNT; read++)
        if (instruction->reads & HR_BIT(read))
            inherit(&result, &places[read == HR_MEMORY ? step->slot : read],
                    read == instruction->addend ? HR_SUM : instruction->combine,
                    instruction->flops > 0);
    for (int i = 0; i < 2 && (instruction->reads & HR_BIT(HR_MEMORY)); i++)
        if (instruction->address.registers[i] != HR_NO_REGISTER)
            inherit(&result, &places[instruction->address.registers[i]], HR_MIXTURE, false);
    return result;
}

/* Returns the first values that reached an array, as data or as an address. */
static hr_places run_once(const struct hr_body *body, struct ancestry *places) {
    hr_places stored = 0;
    for (const struct hr_step *step = body->steps; step < body->steps + body->count; step++) {
        const struct hr_instruction *instruction = step->instruction;
        for (int place = 0; place < HR_MEMORY; place++)
            if (step->clobbered & HR_BIT(place))
                places[place] = (struct ancestry){0};
        struct ancestry result = result_of(step, places);
        for (int place = 0; place < HR_MEMORY; place++)
            if (instruction->writes & HR_BIT(place))
                places[place] = result;
        if ((instruction->writes & HR_BIT(HR_MEMORY)) && step->slot == HR_MEMORY)
            stored |= result.from;
        else if (instruction->writes & HR_BIT(HR_MEMORY))
            places[step->slot] = result;
    }
    return stored;
}

static unsigned need_of(const struct ancestry *value, int place, hr_places stored) {
    hr_places self = HR_PLACE(place);
    int kinds = 0;
    for (enum hr_combine kind = 0; kind < HR_COPY; kind++)
        kinds += (value->through[kind] & self) != 0;
    bool is_fp = value->through_fp & self;
    /* Vector code keeps its indices in a vector, and adds to all of them at once. */
    bool counts_lanes = !is_fp && (self & HR_VECTOR_REGISTERS);
    if (kinds > 1 || (value->through[HR_MIXTURE] & self) ||
        (kinds && (stored & self) && !counts_lanes))
        return HR_NEEDS_DEPENDENCY_BROKEN;
    return kinds && is_fp ? HR_NEEDS_FAST_MATH : 0;
}

void hr_body_find_recurrences(struct hr_body *body) {
    g_autofree struct ancestry *places = g_new0(struct ancestry, HR_PLACE_COUNT);
    for (int place = 0; place < HR_PLACE_COUNT; place++)
        places[place].from = place == HR_MEMORY ? 0 : HR_PLACE(place);
    hr_places stored = 0;
    /* The second round finds pairs that feed each other, as in the Fibonacci numbers. */
    for (int round = 0; round < 2; round++) {
        stored |= run_once(body, places);
        for (int place = 0; place < HR_PLACE_COUNT; place++)
            if (place != HR_FLAGS && !(body->inductions & HR_PLACE(place)))
                body->needs |= need_of(&places[place], place, stored);
    }
}
