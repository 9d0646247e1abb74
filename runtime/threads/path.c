#include "runtime/threads/path.h"

#include "runtime/code/generated.h"
#include "runtime/code/named_code.h"
#include "runtime/code/python/mixed_walk.h"

#include <string.h>

enum {
    LONGEST_CYCLE = 8,
    PLAIN_DEPTH = HR_MAX_FRAMES / 4, /* Beyond it, no address is kept a second time. */
    CHEAP_STEPS = 2048,
    MOST_STEPS = 1 << 21,
    MOST_FORKS = 32,
};

static size_t position_of(const struct hr_frames *frames, uintptr_t address) {
    for (size_t at = frames->depth; at-- > 0;)
        if (frames->addresses[at] == address)
            return at;
    return SIZE_MAX;
}

/* One turn of a recursion has all of its functions and calls, so the other turns are dropped. */
static void drop_repeated_cycle(struct hr_frames *frames) {
    const uintptr_t *last = &frames->addresses[frames->depth - 1];
    for (size_t length = 1; length <= LONGEST_CYCLE && 2 * length <= frames->depth; length++) {
        size_t same = 0;
        while (same < length && *(last - same) == *(last - same - length))
            same++;
        if (same == length) {
            frames->depth -= length;
            return;
        }
    }
}

/* False if only the room for HR_CONTEXT_CUT is left. */
static bool add(struct hr_frames *frames, uintptr_t address) {
    if (frames->depth == HR_MAX_FRAMES - 1)
        return false;
    if (frames->depth >= PLAIN_DEPTH && !hr_is_marker(address) &&
        position_of(frames, address) != SIZE_MAX)
        address = HR_CONTEXT_RECURSION;
    frames->addresses[frames->depth++] = address;
    drop_repeated_cycle(frames);
    return true;
}

/* Ends the path as the last deep one ended, if that also came through this call. */
static bool add_earlier_callers(struct hr_path *path, const struct hr_slot *slot, uintptr_t call) {
    size_t at = path->deep_slot == slot && path->deep_uses_left
                    ? position_of(&path->deep_frames, call)
                    : SIZE_MAX;
    if (at == SIZE_MAX || path->frames.depth + path->deep_frames.depth - at >= HR_MAX_FRAMES)
        return false;
    path->deep_uses_left--;
    while (++at < path->deep_frames.depth)
        add(&path->frames, path->deep_frames.addresses[at]);
    return true;
}

struct taking {
    struct hr_path *path;
    const struct hr_slot *sampled;
    struct hr_walk *walk;
    size_t steps;
    bool is_borrowed; /* It ended as the last deep one did. */
};

/* False if the walk need not or cannot go on. */
static inline bool take_frame(void *state, uintptr_t address) {
    struct taking *taking = state;
    if (!add(&taking->path->frames, hr_is_marker(address) ? 0 : address) ||
        ++taking->steps == MOST_STEPS)
        return false;
    if (taking->steps == CHEAP_STEPS)
        taking->is_borrowed = add_earlier_callers(taking->path, taking->sampled, address);
    return !taking->is_borrowed;
}

/* Adds one thread's frames. Returns whether they reached its outermost. */
static bool add_stack(struct taking *taking, const struct hr_slot *slot) {
    struct hr_walk *walk = taking->walk;
    hr_view_stack(&walk->stack, HR_LOAD(slot->stack_low), HR_LOAD(slot->stack_high));
    struct hr_python_code python = hr_python_code();
    uintptr_t first_sp = hr_walk_sp(walk);
    size_t first_step = taking->steps;
    bool is_in_python;
    while (!(is_in_python = hr_is_interpreter(&python, walk->pc))) {
        if (!take_frame(taking, hr_as_native(walk->pc)))
            return taking->is_borrowed;
        if (!hr_walk_step(walk))
            break;
    }
    if (!is_in_python && (walk->is_complete || !python.module.end))
        return walk->is_complete;
    struct hr_mixed_walk mixed = {
        .native = walk,
        .thread = {HR_LOAD(slot->handle), HR_LOAD(slot->stack_low), HR_LOAD(slot->stack_high)},
        .first_sp = first_sp,
        .is_lost = !is_in_python,
        .is_at_leaf = taking->steps == first_step,
        .has_run_on = slot != taking->sampled,
        .visit = take_frame,
        .state = taking};
    return hr_walk_through_python(&mixed) || taking->is_borrowed;
}

/* A primary thread's frames above the fork stay as they are until the region ends. So a worker
 * reads them when it is sampled, and a fork costs nothing. Returns whether the path is complete. */
static bool add_fork(struct taking *taking, const struct hr_record *worker,
                     struct hr_slot *primary) {
    struct hr_frames *frames = &taking->path->frames;
    const struct hr_frame *fork = &HR_LOAD(worker->open_region)->fork_frame;
    struct hr_frame frame = {HR_LOAD(fork->pc), HR_LOAD(fork->sp), HR_LOAD(fork->fp)};
    if (!add(frames, HR_CONTEXT_FORK))
        return false;
    hr_walk_from_frame(taking->walk, frame);
    return add_stack(taking, primary);
}

static bool add_forks(struct taking *taking) {
    struct hr_frames *frames = &taking->path->frames;
    const struct hr_record *worker = &taking->sampled->record;
    bool is_complete = true;
    for (int fork = 0; fork < MOST_FORKS && is_complete && !taking->is_borrowed; fork++) {
        const struct hr_open_region *region = HR_ACQUIRE(worker->open_region);
        uint64_t instance = HR_LOAD(worker->region_instance);
        if (!region || HR_ACQUIRE(region->instance) != instance)
            break;
        struct hr_slot *primary = (struct hr_slot *)region->primary;
        size_t own_depth = frames->depth;
        __atomic_add_fetch(&primary->stack_readers, 1, __ATOMIC_SEQ_CST);
        if (__atomic_load_n(&region->instance, __ATOMIC_SEQ_CST) == instance)
            is_complete = add_fork(taking, worker, primary);
        __atomic_sub_fetch(&primary->stack_readers, 1, __ATOMIC_SEQ_CST);
        /* The region has ended, so the worker is idle, and what it read may be anything. */
        if (HR_ACQUIRE(region->instance) != instance) {
            frames->depth = own_depth;
            return true;
        }
        worker = &primary->record;
    }
    return is_complete;
}

void hr_take_path(struct hr_path *path, const struct hr_slot *slot, struct hr_walk *walk) {
    struct hr_frames *frames = &path->frames;
    struct taking taking = {path, slot, walk, 0, false};
    frames->depth = 0;
    if (!add_stack(&taking, slot) || !add_forks(&taking))
        frames->addresses[frames->depth++] = HR_CONTEXT_CUT;
    if (taking.steps > CHEAP_STEPS && !taking.is_borrowed) {
        path->deep_slot = slot;
        path->deep_uses_left = taking.steps / CHEAP_STEPS - 1;
        path->deep_frames.depth = frames->depth;
        memcpy(path->deep_frames.addresses, frames->addresses,
               frames->depth * sizeof *frames->addresses);
    }
}

static bool is_user_code(uintptr_t address) {
    if (hr_is_named(address))
        return hr_named_category(address) == HR_CATEGORY_USER;
    const struct hr_loaded_module *module = hr_module_at(address);
    return module ? module->category == HR_CATEGORY_USER : hr_may_be_generated(address);
}

uintptr_t hr_user_caller(const struct hr_path *path) {
    for (size_t at = 0; at < path->frames.depth; at++)
        if (is_user_code(path->frames.addresses[at]))
            return at ? path->frames.addresses[at] : 0;
    return 0;
}
