#include "runtime/probes/registers/registers.h"

#include "runtime/base/options.h"
#include "runtime/code/modules.h"
#include "runtime/code/walk.h"
#include "runtime/probes/registers/pool.h"

enum {
    MAX_RANKS = 8,
    MAX_LANES = 4,
    SAMPLES_FOR_A_LANE = 3, /* So that a thread which only passes through user code takes none. */
    RING_SAMPLES = 64,
    DRAIN_INTERVAL_NS = 200000000,
    CALLERS_WORDS = 512,
    SAVED_WORDS = 7, /* The return address, and the registers that a callee may have pushed. */
    WORD = sizeof(uintptr_t),
};

/* As the handler takes it. Arithmetic in floating point would set the program's flags. */
struct taken_sample {
    uintptr_t pc;
    int64_t cpu_ns;
    struct hr_register_sample row;
};

/* A ring buffer from one thread's handler to our own thread. */
struct lane {
    uint32_t taken, drained;
    struct taken_sample ring[RING_SAMPLES];
};

struct thread_registers {
    int64_t sequence, cpu_ns;
    int user_samples; /* Counted until it has asked for a lane. */
    struct lane *lane;
    uint64_t callers; /* A hash, at the last sample that was kept. */
};

static struct lane lanes[MAX_LANES];
static int lanes_asked_for;
static bool is_on;

static struct thread_registers *registers_of(const struct hr_slot *slot) {
    return hr_probe_data(&hr_registers_probe, slot);
}

/* Text, keys, hashes and floating-point numbers that fill a word never get past this. */
static uint64_t if_address_or_count(uintptr_t word) {
    int64_t limit = INT64_C(1) << HR_ADDRESS_BITS;
    return -limit < (int64_t)word && (int64_t)word < limit ? word : HR_WITHHELD;
}

/* A fibre's stack would take a system call to read. */
static uintptr_t stack_word(struct hr_walk *walk, uintptr_t address) {
    uintptr_t word;
    return hr_is_on_own_stack(&walk->stack, address) && hr_read_stack(&walk->stack, address, &word)
               ? word
               : HR_WITHHELD;
}

/* Whatever repeats a function keeps its count in the frames above it, or calls MPI or OpenMP. */
static uint64_t hash_callers(const struct hr_slot *slot, struct hr_walk *walk, uintptr_t from) {
    uintptr_t caller = 0;
    if (hr_modules_hold()) {
        caller = hr_walk_step(walk) ? walk->pc : 0;
        hr_modules_release();
    }
    if (caller && hr_walk_sp(walk) - (uintptr_t)SAVED_WORDS * WORD > from)
        from = hr_walk_sp(walk) - (uintptr_t)SAVED_WORDS * WORD;
    uint64_t hash = ((uint64_t)HR_LOAD(slot->record.version) << 32) + caller;
    for (size_t i = 0; i < CALLERS_WORDS; i++)
        hash = 31 * hash + stack_word(walk, from + i * WORD);
    return hash;
}

static void keep(const struct hr_slot *slot, const ucontext_t *context,
                 struct hr_register_sample *row) {
    struct thread_registers *thread = registers_of(slot);
    struct hr_walk walk;
    hr_walk_from_signal(&walk, context);
    hr_view_stack(&walk.stack, HR_LOAD(slot->stack_low), HR_LOAD(slot->stack_high));
    for (size_t i = 0; i < HR_SAMPLED_REGISTERS; i++)
        row->values[i] = if_address_or_count(walk.registers.values[i]);
    uintptr_t at = hr_walk_sp(&walk) - (uintptr_t)HR_WORDS_BELOW_STACK * WORD;
    for (size_t i = 0; i < HR_STACK_WORDS; i++, at += WORD)
        row->stack[i] = if_address_or_count(stack_word(&walk, at));
    uint64_t callers = hash_callers(slot, &walk, at);
    row->moved_on = callers != thread->callers;
    thread->callers = callers;
}

static bool computes_in_watched_code(const struct hr_raw_sample *sample) {
    const struct hr_loaded_module *module = hr_module_at(sample->pc);
    return sample->state == HR_USEFUL && sample->activity == HR_COMPUTES && module &&
           (module->category == HR_CATEGORY_USER || module->may_be_plain_blas);
}

static void ask_for_lane(struct thread_registers *thread) {
    if (thread->user_samples == SAMPLES_FOR_A_LANE || ++thread->user_samples < SAMPLES_FOR_A_LANE)
        return;
    int number = __atomic_fetch_add(&lanes_asked_for, 1, __ATOMIC_RELAXED);
    if (number < MAX_LANES)
        HR_STORE(thread->lane, &lanes[number]);
}

void hr_registers_sample(const struct hr_slot *slot, const ucontext_t *context,
                         const struct hr_raw_sample *sample) {
    struct thread_registers *thread = registers_of(slot);
    int64_t sequence = thread->sequence++;
    thread->cpu_ns += sample->cpu_ns;
    if (!HR_LOAD(is_on) || !computes_in_watched_code(sample))
        return;
    ask_for_lane(thread);
    struct lane *lane = thread->lane;
    if (!lane || !hr_pool_wants((int)(lane - lanes), sequence) ||
        lane->taken - HR_ACQUIRE(lane->drained) == RING_SAMPLES)
        return;
    struct taken_sample *taken = &lane->ring[lane->taken % RING_SAMPLES];
    taken->pc = sample->pc;
    taken->cpu_ns = thread->cpu_ns;
    taken->row.sequence = sequence;
    keep(slot, context, &taken->row);
    HR_PUBLISH(lane->taken, lane->taken + 1);
    if (lane->taken - HR_LOAD(lane->drained) == RING_SAMPLES - HR_BURST)
        hr_ask_for_tick();
}

static void drain_lanes(void) {
    for (struct lane *lane = lanes; lane < lanes + MAX_LANES; lane++) {
        uint32_t taken = HR_ACQUIRE(lane->taken);
        for (uint32_t next = lane->drained; next != taken; next++) {
            struct taken_sample *sample = &lane->ring[next % RING_SAMPLES];
            struct hr_register_sample *row = &sample->row;
            struct hr_compact_place place = hr_compact_place_of(sample->pc);
            row->thread = (int32_t)(lane - lanes);
            row->cpu_s = 1e-9 * (double)sample->cpu_ns;
            row->module = hr_module_id(place.module);
            row->offset = place.offset;
            hr_pool_add(row);
        }
        HR_PUBLISH(lane->drained, taken);
    }
}

static void drain(void) {
    if (HR_LOAD(lanes_asked_for))
        hr_with_fresh_modules(drain_lanes);
}

static int64_t tick(void) {
    drain();
    return DRAIN_INTERVAL_NS;
}

static void start(void) { HR_STORE(is_on, hr_options()->registers); }

static void reset(int64_t now) {
    (void)now;
    hr_lock(&hr_modules_lock);
    for (struct lane *lane = lanes; lane < lanes + MAX_LANES; lane++)
        HR_PUBLISH(lane->drained, HR_ACQUIRE(lane->taken));
    hr_pool_clear();
    hr_unlock(&hr_modules_lock);
}

/* The first, the last, and others evenly between them. */
static bool stands_for_others(int64_t rank, int64_t ranks) {
    for (int64_t part = 0; part < MAX_RANKS; part++)
        if (rank == part * (ranks - 1) / (MAX_RANKS - 1))
            return true;
    return false;
}

static void collect_thread(const struct hr_snapshot *snapshot, struct hr_slot *slot,
                           struct hr_thread *thread) {
    const struct lane *lane = HR_LOAD(registers_of(slot)->lane);
    HR_EACH(run, snapshot->profile, run)
        if (!stands_for_others(thread->rank, run->ranks))
            HR_STORE(is_on, false);
    if (!lane || !HR_LOAD(is_on))
        return;
    hr_lock(&hr_modules_lock);
    hr_pool_collect((int)(lane - lanes), thread, snapshot->profile);
    hr_unlock(&hr_modules_lock);
}

struct hr_probe hr_registers_probe = {
    .thread_bytes = sizeof(struct thread_registers),
    .start = start,
    .reset = reset,
    .tick = tick,
    .flush = drain,
    .collect_thread = collect_thread,
};
