/* Finds how addresses move, by running a body once on symbols. Each value is a sum of multiples of
 * symbols: what a place held when the iteration began, or a result that is not linear in those.
 * Comparing each place's last value with its first then gives every symbol's motion. */
#include "postproc/analysis/loops/body.h"

enum {
    MAX_TERMS = 4,
    ANYTHING = HR_MEMORY, /* A place that stands for what calls and inner loops leave behind. */
    NEAR_ITERATIONS = 16, /* A load this soon after a store of its address hinders vectors. */
    MAX_COMPARED = 2048,  /* Accesses are compared in pairs, so only so many of them. */
};

/* The arithmetic wraps, as the machine's does. */
struct value {
    int count;
    int symbols[MAX_TERMS]; /* Rising. Those below HR_PLACE_COUNT are places. */
    uint64_t factors[MAX_TERMS], constant;
};

struct symbol {
    hr_places from;      /* First values that it was computed from. */
    hr_places addresses; /* First values behind the address of a load that it came from. */
};

struct motion {
    enum hr_stride kind; /* CONSTANT, with any step, or UNKNOWN or INDIRECT. */
    uint64_t step;
};

struct access {
    struct hr_step *step;
    struct value address, loaded;
};

struct run {
    struct value values[HR_PLACE_COUNT];
    struct motion motions[HR_PLACE_COUNT];
    GArray *symbols, *accesses;
};

static struct value value_of_symbol(int symbol) {
    return (struct value){.count = 1, .symbols = {symbol}, .factors = {1}};
}

static struct value new_symbol(struct run *run, struct symbol origin) {
    g_array_append_val(run->symbols, origin);
    return value_of_symbol((int)run->symbols->len - 1);
}

static void add_origin(const struct run *run, const struct value *value, struct symbol *origin) {
    for (int i = 0; i < value->count; i++) {
        origin->from |= g_array_index(run->symbols, struct symbol, value->symbols[i]).from;
        origin->addresses |=
            g_array_index(run->symbols, struct symbol, value->symbols[i]).addresses;
    }
}

/* a + factor * b */
static struct value add(struct run *run, const struct value *a, uint64_t factor,
                        const struct value *b) {
    struct value sum = {.constant = a->constant + factor * b->constant};
    for (int i = 0, j = 0; i < a->count || j < b->count;) {
        int symbol =
            MIN(i < a->count ? a->symbols[i] : G_MAXINT, j < b->count ? b->symbols[j] : G_MAXINT);
        uint64_t total = i < a->count && a->symbols[i] == symbol ? a->factors[i++] : 0;
        total += j < b->count && b->symbols[j] == symbol ? factor * b->factors[j++] : 0;
        if (total && sum.count == MAX_TERMS) {
            struct symbol origin = {0};
            add_origin(run, a, &origin);
            add_origin(run, b, &origin);
            return new_symbol(run, origin);
        }
        if (total) {
            sum.symbols[sum.count] = symbol;
            sum.factors[sum.count++] = total;
        }
    }
    return sum;
}

static struct value evaluate(struct run *run, const struct hr_linear *linear,
                             const struct value *memory) {
    struct value sum = {.constant = (uint64_t)linear->constant};
    for (int i = 0; i < 2; i++) {
        int place = (int)linear->registers[i];
        if (place != HR_NO_REGISTER)
            sum = add(run, &sum, (uint64_t)linear->factors[i],
                      place == HR_MEMORY ? memory : &run->values[place]);
    }
    return sum;
}

static bool same_terms(const struct value *a, const struct value *b) {
    bool same = a->count == b->count;
    for (int i = 0; same && i < a->count; i++)
        same = a->symbols[i] == b->symbols[i] && a->factors[i] == b->factors[i];
    return same;
}

static struct value load(struct run *run, const struct value *address) {
    for (guint i = 0; i < MIN(run->accesses->len, MAX_COMPARED); i++) {
        const struct access *earlier = &g_array_index(run->accesses, struct access, i);
        if (same_terms(&earlier->address, address) &&
            earlier->address.constant == address->constant)
            return earlier->loaded;
    }
    struct symbol origin = {0};
    add_origin(run, address, &origin);
    return new_symbol(run, (struct symbol){.addresses = origin.from | origin.addresses});
}

static void overwrite(struct run *run, uint64_t registers, struct value value) {
    for (int place = 0; place < HR_MEMORY; place++)
        if (registers & HR_BIT(place))
            run->values[place] = value;
}

static void clobber(struct run *run, uint64_t registers) {
    for (int place = 0; registers && place < HR_MEMORY; place++)
        if (registers & HR_BIT(place))
            run->values[place] = new_symbol(run, (struct symbol){.from = HR_PLACE(ANYTHING)});
}

static void run_step(struct run *run, struct hr_step *step) {
    const struct hr_instruction *instruction = step->instruction;
    struct access access = {.step = step};
    clobber(run, step->clobbered);
    if (instruction->memory_bytes) {
        access.address = evaluate(run, &instruction->address, &access.loaded);
        access.loaded =
            step->slot == HR_MEMORY ? load(run, &access.address) : run->values[step->slot];
        g_array_append_val(run->accesses, access);
    }
    if (instruction->transfer == HR_CALLS) {
        clobber(run, instruction->writes);
        return;
    }
    struct symbol origin = {0};
    for (int place = 0; place < HR_REGISTER_COUNT; place++)
        if (instruction->reads & HR_BIT(place))
            add_origin(run, place == HR_MEMORY ? &access.loaded : &run->values[place], &origin);
    struct value result = instruction->is_linear
                              ? evaluate(run, &instruction->result, &access.loaded)
                              : new_symbol(run, origin);
    overwrite(run, instruction->writes, result);
    if ((instruction->writes & HR_BIT(HR_MEMORY)) && step->slot != HR_MEMORY)
        run->values[step->slot] = result;
}

static struct motion motion_of_symbol(const struct run *run, int symbol) {
    if (symbol < HR_PLACE_COUNT)
        return run->motions[symbol];
    const struct symbol *origin = &g_array_index(run->symbols, struct symbol, symbol);
    struct motion motion = {HR_STRIDE_CONSTANT, 0};
    for (int place = 0; place < HR_PLACE_COUNT; place++) {
        const struct motion *source = &run->motions[place];
        if (source->kind == HR_STRIDE_CONSTANT && source->step == 0)
            continue;
        if (origin->addresses & HR_PLACE(place))
            motion.kind = HR_STRIDE_INDIRECT;
        if (origin->from & HR_PLACE(place))
            motion.kind = MAX(motion.kind, MAX(source->kind, HR_STRIDE_UNKNOWN));
    }
    return motion;
}

static struct motion motion_of(const struct run *run, const struct value *value) {
    struct motion motion = {HR_STRIDE_CONSTANT, 0};
    for (int i = 0; i < value->count; i++) {
        struct motion term = motion_of_symbol(run, value->symbols[i]);
        motion.kind = MAX(motion.kind, term.kind);
        motion.step += value->factors[i] * term.step;
    }
    return motion;
}

/* Returns whether the place is an induction. */
static bool update_motion(struct run *run, int place) {
    struct value first = value_of_symbol(place), *last = &run->values[place];
    struct value change = add(run, last, UINT64_MAX, &first);
    struct symbol origin = {0};
    add_origin(run, last, &origin);
    if (change.count == 0) {
        run->motions[place] = (struct motion){HR_STRIDE_CONSTANT, change.constant};
        return true;
    }
    if (!((origin.from | origin.addresses) & HR_PLACE(place))) {
        run->motions[place] = motion_of(run, last); /* It trails other places by an iteration. */
        return false;
    }
    run->motions[place].kind = MAX(run->motions[place].kind, HR_STRIDE_UNKNOWN);
    struct motion of_change = motion_of(run, &change);
    run->motions[place].kind = MAX(HR_STRIDE_UNKNOWN, of_change.kind);
    return of_change.kind == HR_STRIDE_CONSTANT && of_change.step == 0;
}

static hr_places find_motions(struct run *run) {
    hr_places inductions = 0;
    for (int place = 0; place < HR_PLACE_COUNT; place++)
        run->motions[place].kind = place == ANYTHING ? HR_STRIDE_UNKNOWN : HR_STRIDE_CONSTANT;
    /* Motions pass from place to place, and compilers make no long chains of that. */
    for (int round = 0; round < 4; round++) {
        inductions = 0;
        for (int place = 0; place < HR_PLACE_COUNT; place++)
            if (place != ANYTHING && update_motion(run, place))
                inductions |= HR_PLACE(place);
    }
    return inductions;
}

static bool same_address(const struct hr_linear *a, const struct hr_linear *b) {
    return a->registers[0] == b->registers[0] && a->registers[1] == b->registers[1] &&
           a->factors[1] == b->factors[1] && a->constant == b->constant;
}

static void find_slots(struct hr_body *body) {
    uint64_t written = 0;
    struct hr_step *end = body->steps + body->count;
    for (const struct hr_step *step = body->steps; step < end; step++)
        written |= step->instruction->writes | step->clobbered;
    int slot = HR_REGISTER_COUNT;
    for (const struct hr_step *store = body->steps; store < end && slot < HR_PLACE_COUNT; store++) {
        const struct hr_linear *address = &store->instruction->address;
        bool fixed = (store->instruction->writes & HR_BIT(HR_MEMORY)) && store->slot == HR_MEMORY;
        for (int i = 0; i < 2; i++)
            fixed &= address->registers[i] < 0 || !(written & HR_BIT(address->registers[i]));
        for (struct hr_step *step = body->steps; fixed && step < end; step++)
            if (step->instruction->memory_bytes &&
                same_address(&step->instruction->address, address))
                step->slot = slot;
        slot += fixed;
    }
}

static uint64_t magnitude(uint64_t step) { return (int64_t)step < 0 ? -step : step; }

/* An unrolled loop takes long steps, but its accesses together leave no gap. */
static bool leaves_no_gap(const struct run *run, const struct access *access, uint64_t step) {
    enum { MAX_STEP = 4096 };
    bool touched[MAX_STEP] = {false};
    if (step > MAX_STEP)
        return false;
    for (guint i = 0; i < MIN(run->accesses->len, MAX_COMPARED); i++) {
        const struct access *other = &g_array_index(run->accesses, struct access, i);
        if (!same_terms(&other->address, &access->address))
            continue;
        int64_t start = (int64_t)other->address.constant % (int64_t)step + (int64_t)step;
        for (int byte = 0; byte < other->step->instruction->memory_bytes; byte++)
            touched[(start + byte) % (int64_t)step] = true;
    }
    return !memchr(touched, false, step);
}

static enum hr_stride stride_of(const struct run *run, const struct access *access,
                                struct motion motion) {
    const struct hr_instruction *instruction = access->step->instruction;
    if (instruction->gathers)
        return HR_STRIDE_INDIRECT;
    if (motion.kind != HR_STRIDE_CONSTANT)
        return motion.kind;
    if (motion.step == 0)
        return HR_STRIDE_ZERO;
    /* To test a bit, compilers read only the byte of the element that holds it. */
    if (instruction->memory_bytes == 1 && instruction->writes == HR_BIT(HR_FLAGS) &&
        magnitude(motion.step) <= sizeof(uint64_t))
        return HR_STRIDE_UNIT;
    return magnitude(motion.step) <= (uint64_t)instruction->memory_bytes ||
                   leaves_no_gap(run, access, magnitude(motion.step))
               ? HR_STRIDE_UNIT
               : HR_STRIDE_CONSTANT;
}

/* Whether a later iteration soon loads what this store wrote. */
static bool feeds_later_load(const struct run *run, const struct access *store, uint64_t step) {
    for (guint i = 0; i < MIN(run->accesses->len, MAX_COMPARED); i++) {
        const struct access *other = &g_array_index(run->accesses, struct access, i);
        if (!(other->step->instruction->reads & HR_BIT(HR_MEMORY)) ||
            !same_terms(&other->address, &store->address))
            continue;
        uint64_t ahead = store->address.constant - other->address.constant;
        if (step == 0 && ahead == 0 && other <= store)
            return true;
        for (uint64_t later = 1; step && later <= NEAR_ITERATIONS; later++)
            if (ahead == later * step)
                return true;
    }
    return false;
}

static void count_shuffled(const struct hr_step *step, uint64_t bytes_on,
                           struct hr_loop_body *figures) {
    if (magnitude(bytes_on) & (magnitude(bytes_on) - 1))
        figures->interleaved_bytes += step->instruction->memory_bytes;
    else if ((int64_t)bytes_on < 0)
        figures->reversed_bytes += step->instruction->memory_bytes;
}

void hr_body_follow_addresses(struct hr_body *body) {
    g_autofree struct run *run = g_new0(struct run, 1);
    run->symbols = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    g_autoptr(GArray) accesses = run->accesses = g_array_new(FALSE, FALSE, sizeof(struct access));
    for (int place = 0; place < HR_PLACE_COUNT; place++)
        run->values[place] = new_symbol(run, (struct symbol){.from = HR_PLACE(place)});
    find_slots(body);
    for (int i = 0; i < body->count; i++)
        run_step(run, &body->steps[i]);
    body->inductions = find_motions(run);
    for (guint i = 0; i < accesses->len; i++) {
        const struct access *access = &g_array_index(accesses, struct access, i);
        struct hr_step *step = access->step;
        struct motion motion = motion_of(run, &access->address);
        step->stride = stride_of(run, access, motion);
        if (step->stride == HR_STRIDE_UNIT)
            count_shuffled(step, motion.step, &body->figures);
        if ((step->instruction->writes & HR_BIT(HR_MEMORY)) && step->slot == HR_MEMORY &&
            motion.kind == HR_STRIDE_CONSTANT && feeds_later_load(run, access, motion.step))
            body->needs |= HR_NEEDS_DEPENDENCY_BROKEN;
    }
    g_array_unref(run->symbols);
}
