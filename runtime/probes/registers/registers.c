#include "runtime/probes/registers/registers.h"

#include "runtime/base/options.h"
#include "runtime/code/modules.h"
#include "runtime/probes/registers/frame.h"
#include "runtime/probes/registers/pool.h"

#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define RUNNING_ON_VALGRIND 0
#endif

enum {
    MAX_RANKS = 8,
    MAX_LANES = 4,
    SAMPLES_FOR_A_LANE = 3, /* So that a thread which only passes through user code takes none. */
    RING_ROWS = 256,
    MOST_SAMPLE_ROWS = HR_POSITIONS / HR_ROW_WORDS + 1,
    DRAIN_INTERVAL_NS = 200000000,
};

/* As the handler takes it. Arithmetic in floating point would set the program's flags. */
struct taken_row {
    uintptr_t pc;
    int64_t cpu_ns;
    struct hr_register_sample row;
};

/* A ring buffer from one thread's handler to our own thread. */
struct lane {
    uint32_t taken, drained;
    /* At the last sample that was kept. */
    int64_t burst;
    uint64_t callers, values[HR_POSITIONS];
    uint64_t new_values[HR_POSITIONS]; /* Not on the handler's stack, which may be small. */
    struct taken_row ring[RING_ROWS];
};

struct thread_registers {
    int64_t sequence, cpu_ns;
    int user_samples; /* Counted until it has asked for a lane. */
    struct lane *lane;
};

static struct lane lanes[MAX_LANES];
static int lanes_asked_for;
static bool is_on;

static struct thread_registers *registers_of(const struct hr_slot *slot) {
    return hr_probe_data(&hr_registers_probe, slot);
}

/* Puts the words that changed in the ring, in copies of `first`. Returns the rows' number. */
static uint32_t add_rows(struct lane *lane, const struct taken_row *first) {
    int64_t burst = first->row.sequence / HR_BURST + 1;
    uint32_t count = 0;
    lane->ring[lane->taken % RING_ROWS] = *first;
    for (int position = HR_AT_REGISTERS; position < HR_POSITIONS; position++) {
        uint64_t before = burst == lane->burst ? lane->values[position] : HR_WITHHELD;
        uint64_t value = lane->values[position] = lane->new_values[position];
        if (value == before)
            continue;
        struct taken_row *taken = &lane->ring[(lane->taken + count / HR_ROW_WORDS) % RING_ROWS];
        if (count % HR_ROW_WORDS == 0)
            *taken = *first;
        taken->row.words[count++ % HR_ROW_WORDS] = hr_word_at(position, value);
    }
    lane->burst = burst;
    return count ? (count - 1) / HR_ROW_WORDS + 1 : 1;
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
                         struct hr_walk *walk, const struct hr_raw_sample *sample) {
    struct thread_registers *thread = registers_of(slot);
    int64_t sequence = thread->sequence++;
    thread->cpu_ns += sample->cpu_ns;
    if (!HR_LOAD(is_on) || !computes_in_watched_code(sample))
        return;
    ask_for_lane(thread);
    struct lane *lane = thread->lane;
    if (!lane || !hr_pool_wants((int)(lane - lanes), sequence))
        return;
    uint32_t waiting = lane->taken - HR_ACQUIRE(lane->drained);
    if (waiting > RING_ROWS - MOST_SAMPLE_ROWS)
        return;
    /* A call of MPI or OpenMP is a sign of a new sweep too. */
    uint64_t callers = hr_read_frame(slot, walk, context, lane->new_values) +
                       ((uint64_t)HR_LOAD(slot->record.version) << 32);
    struct taken_row first = {
        sample->pc, thread->cpu_ns, {.sequence = sequence, .moved_on = callers != lane->callers}};
    lane->callers = callers;
    uint32_t rows = add_rows(lane, &first);
    HR_PUBLISH(lane->taken, lane->taken + rows);
    if (waiting < RING_ROWS / 2 && waiting + rows >= RING_ROWS / 2)
        hr_ask_for_tick();
}

int hr_registers_skip(const struct hr_slot *slot, int samples) {
    struct thread_registers *thread = registers_of(slot);
    const struct lane *lane = HR_LOAD(is_on) ? thread->lane : NULL;
    return lane ? hr_pool_skip((int)(lane - lanes), &thread->sequence, samples) : samples;
}

static void drain_lanes(void) {
    for (struct lane *lane = lanes; lane < lanes + MAX_LANES; lane++) {
        uint32_t taken = HR_ACQUIRE(lane->taken);
        for (uint32_t next = lane->drained; next != taken; next++) {
            struct taken_row *sample = &lane->ring[next % RING_ROWS];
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

/* valgrind would report the words of the stack that were never set. */
static void start(void) { HR_STORE(is_on, hr_options()->registers && !RUNNING_ON_VALGRIND); }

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
