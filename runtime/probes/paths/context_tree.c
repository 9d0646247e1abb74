#include "runtime/probes/paths/context_tree.h"

#include "runtime/base/memory.h"
#include "runtime/code/named_code.h"

#include <string.h>

enum { INDEX_BITS = 14, SEVERAL_THREADS = -1 };

/* A context goes by its number, which is its row plus one. 0 is the root, above all threads. */
union context {
    struct {
        uint64_t offset : 32, module : 13, parent : 16, kind : 3;
    };
    uint64_t bits;
};
_Static_assert(HR_MAX_MODULES + HR_MAX_NAMED_MODULES < 1 << 13 && HR_CONTEXT_KIND_COUNT <= 1 << 3,
               "they must fit");

struct row {
    const struct hr_place *site;
    int16_t file, slot, system_call;
    uint16_t context, state;
    uint8_t activity, repeated;
    uint32_t samples; /* All before it is the key. */
    int64_t time;
};

enum { KEY_BYTES = offsetof(struct row, samples) };

struct hr_context_tree {
    size_t context_count, row_count;
    int64_t rare; /* What the last folding took for rare. */
    uint16_t context_index[1 << INDEX_BITS], row_index[1 << INDEX_BITS];
    union context contexts[1 + HR_MAX_CONTEXTS];
    struct row rows[HR_MAX_PATH_TIMES];
    /* For folding, by number. */
    int64_t inclusive[1 + HR_MAX_CONTEXTS];
    uint16_t moved_to[1 + HR_MAX_CONTEXTS];
};

struct hr_context_tree *hr_context_tree_create(void) {
    return hr_allocate(sizeof(struct hr_context_tree));
}

static uint16_t find_context(struct hr_context_tree *tree, union context context) {
    uint16_t *index = tree->context_index;
    size_t at = hr_spread(context.bits ^ context.bits >> 32, INDEX_BITS);
    while (index[at] && tree->contexts[index[at]].bits != context.bits)
        at = (at + 1) % HR_LENGTH(tree->context_index);
    if (!index[at]) {
        index[at] = (uint16_t)++tree->context_count;
        tree->contexts[index[at]] = context;
    }
    return index[at];
}

static void add_row(struct hr_context_tree *tree, struct row row) {
    uint16_t *index = tree->row_index;
    size_t at = hr_spread(hr_hash(HR_HASH_START, &row, KEY_BYTES), INDEX_BITS);
    while (index[at] && memcmp(&tree->rows[index[at] - 1], &row, KEY_BYTES) != 0)
        at = (at + 1) % HR_LENGTH(tree->row_index);
    if (index[at]) {
        struct row *sum = &tree->rows[index[at] - 1];
        sum->samples = (uint32_t)hr_min((int64_t)sum->samples + row.samples, UINT32_MAX);
        sum->time += row.time;
    } else {
        tree->rows[tree->row_count++] = row;
        index[at] = (uint16_t)tree->row_count;
    }
}

/* Folding rebuilds each table in place: no entry becomes more than one. */

static void sum_inclusive_times(struct hr_context_tree *tree) {
    memset(tree->inclusive, 0, sizeof tree->inclusive);
    for (size_t i = 0; i < tree->row_count; i++)
        tree->inclusive[tree->rows[i].context] += tree->rows[i].time;
    for (size_t number = tree->context_count; number > 0; number--)
        tree->inclusive[tree->contexts[number].parent] += tree->inclusive[number];
}

/* Joins the calls and instructions of one function, and the turns of its recursion. */
static uint16_t move_to_function(struct hr_context_tree *tree, union context context) {
    struct hr_compact_place place = {context.offset, context.module};
    if (context.kind == HR_CONTEXT_ADDRESS && hr_move_to_function_start(&place)) {
        context.offset = place.offset;
        context.kind = HR_CONTEXT_FUNCTION;
    }
    union context caller = tree->contexts[context.parent];
    caller.parent = context.parent;
    return context.kind == HR_CONTEXT_FUNCTION && caller.bits == context.bits
               ? context.parent
               : find_context(tree, context);
}

static uint16_t move_to_caller(struct hr_context_tree *tree, union context context) {
    if (tree->contexts[context.parent].kind == HR_CONTEXT_RARE_CALLS)
        return context.parent;
    return find_context(tree,
                        (union context){{.parent = context.parent, .kind = HR_CONTEXT_RARE_CALLS}});
}

static void fold_contexts(struct hr_context_tree *tree, int64_t rare,
                          uint16_t (*move)(struct hr_context_tree *, union context)) {
    sum_inclusive_times(tree);
    size_t count = tree->context_count;
    tree->context_count = 0;
    memset(tree->context_index, 0, sizeof tree->context_index);
    for (size_t number = 1; number <= count; number++) {
        union context context = tree->contexts[number];
        context.parent = tree->moved_to[context.parent];
        tree->moved_to[number] =
            tree->inclusive[number] <= rare ? move(tree, context) : find_context(tree, context);
    }
    for (size_t i = 0; i < tree->row_count; i++)
        tree->rows[i].context = tree->moved_to[tree->rows[i].context];
}

/* The first thread stays apart, as its time outside regions is the serial part. A negligible part
 * of an MPI call site can go, since /mpi_sites has the site's total. */
static void fold_rows(struct hr_context_tree *tree, int64_t rare_in_thread, int64_t negligible) {
    size_t count = tree->row_count;
    tree->row_count = 0;
    memset(tree->row_index, 0, sizeof tree->row_index);
    for (size_t i = 0; i < count; i++) {
        struct row row = tree->rows[i];
        if (row.time <= rare_in_thread && row.slot > 0)
            row.slot = SEVERAL_THREADS;
        if (row.time <= negligible)
            row.file = row.system_call = -1;
        if (row.time > negligible || !row.site)
            add_row(tree, row);
    }
}

/* Gives up the least telling detail first: which thread, then which line, then which callee. */
static void make_room(struct hr_context_tree *tree) {
    enum { LEAST_RARE_NS = 300000 };
    for (tree->rare = hr_max(LEAST_RARE_NS, tree->rare / 4);; tree->rare *= 2) {
        bool has_many_rows = tree->row_count > HR_MAX_PATH_TIMES * 3 / 4;
        fold_contexts(tree, tree->rare, move_to_function);
        fold_contexts(tree, tree->rare / 4, move_to_caller);
        fold_rows(tree, has_many_rows ? tree->rare * 16 : 0, has_many_rows ? tree->rare / 64 : 0);
        if (tree->context_count <= HR_MAX_CONTEXTS * 3 / 4 &&
            tree->row_count <= HR_MAX_PATH_TIMES * 3 / 4)
            return;
    }
}

static union context context_of(uintptr_t address, uint16_t parent) {
    if (hr_is_marker(address))
        return (union context){{.parent = parent, .kind = address}};
    struct hr_compact_place place = hr_compact_place_of(address);
    return (union context){{place.offset, place.module, parent, HR_CONTEXT_ADDRESS}};
}

void hr_context_tree_add(struct hr_context_tree *tree, const struct hr_frames *frames,
                         const struct hr_path_event *event) {
    if (tree->context_count + frames->depth > HR_MAX_CONTEXTS ||
        tree->row_count == HR_MAX_PATH_TIMES)
        make_room(tree);
    uint16_t context = 0;
    for (size_t i = 0; i < frames->depth; i++)
        context = find_context(tree, context_of(frames->addresses[i], context));
    add_row(tree, (struct row){.site = event->site,
                               .file = event->file,
                               .slot = event->slot,
                               .system_call = event->system_call,
                               .context = context,
                               .state = event->state,
                               .activity = event->activity,
                               .repeated = event->repeated,
                               .samples = 1,
                               .time = event->time});
}

void hr_context_tree_clear(struct hr_context_tree *tree) {
    memset(tree->context_index, 0, sizeof tree->context_index);
    memset(tree->row_index, 0, sizeof tree->row_index);
    tree->context_count = tree->row_count = 0;
    tree->rare = 0;
}

static void collect_row(const struct row *row, const struct hr_snapshot *snapshot,
                        const int16_t *threads) {
    int32_t rank = snapshot->rank->rank, context = row->context - 1;
    const struct hr_place *site = row->site;
    struct hr_mpi_path *call = site ? HR_ADD(snapshot->profile, mpi_paths) : NULL;
    if (call)
        *call = (struct hr_mpi_path){rank,         context,
                                     site->kind,   site->module,
                                     site->offset, snapshot->seconds_per_tick * (double)row->time};
    struct hr_path_time *time = site ? NULL : HR_ADD(snapshot->profile, path_times);
    if (time)
        *time =
            (struct hr_path_time){.rank = rank,
                                  .thread = row->slot == SEVERAL_THREADS ? -1 : threads[row->slot],
                                  .context = context,
                                  .state = row->state,
                                  .activity = row->activity,
                                  .repeated = row->repeated,
                                  .system_call = row->system_call,
                                  .file = row->file,
                                  .samples = row->samples,
                                  .time_s = 1e-9 * (double)row->time};
}

void hr_context_tree_collect(const struct hr_context_tree *tree, const struct hr_snapshot *snapshot,
                             const int16_t *threads) {
    struct hr_context *rows =
        hr_profile_add(snapshot->profile, HR_TABLE_contexts, tree->context_count);
    for (size_t i = 0; rows && i < tree->context_count; i++) {
        union context context = tree->contexts[i + 1];
        rows[i] = (struct hr_context){snapshot->rank->rank, (int32_t)context.parent - 1,
                                      hr_module_id(context.module), context.offset, context.kind};
    }
    for (size_t i = 0; i < tree->row_count; i++)
        collect_row(&tree->rows[i], snapshot, threads);
}
