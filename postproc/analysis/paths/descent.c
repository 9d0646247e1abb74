#include "postproc/analysis/paths/descent.h"

#include "postproc/analysis/run/groups.h"
#include "postproc/analysis/run/rows.h"

/* Ranks that all differ cannot grow the tree without bound: further callees count as rare. */
enum { MAX_NODES = 1 << 20, MAX_DEPTH = 1000 };
enum { MAX_STEPS = 1 << 19 }; /* That are remembered. */

/* Which frames are being left out. */
enum stage {
    AT_BOTTOM, /* None yet: next is _start or clone. */
    STARTING,  /* Those that start a program or a thread. */
    IN_LIBC_START_MAIN,
    BEFORE_MAIN, /* The same, and the last one is that which calls main. */
    IN_CODE,     /* None. */
    IN_HEADROOM, /* Ours, and the system's beneath them. */
    IN_OPENMP,   /* The OpenMP runtime's, likewise. */
    IN_CYCLE,    /* The runtime has left some out. */
};

/* All that the frames so far mean for those that follow. */
struct cursor {
    struct hr_path_place place;
    enum stage stage;
    const struct hr_routine *called; /* By the last frame, if that is a direct call; else NULL. */
    uint32_t index;                  /* In the list of cursors. */
};

struct edge {
    uint32_t parent, callee, child;
};

static guint hash_edge(const void *key) {
    const struct edge *edge = key;
    return edge->parent * 2654435761U + edge->callee;
}

static gboolean is_same_edge(const void *left, const void *right) {
    const struct edge *a = left, *b = right;
    return a->parent == b->parent && a->callee == b->callee;
}

static guint hash_cursor(const void *key) {
    const struct cursor *cursor = key;
    return cursor->place.node * 2654435761U + g_direct_hash(cursor->place.location) + cursor->stage;
}

static gboolean is_same_cursor(const void *left, const void *right) {
    const struct cursor *a = left, *b = right;
    return a->place.node == b->place.node && a->place.location == b->place.location &&
           a->place.user == b->place.user && a->place.region == b->place.region &&
           a->stage == b->stage && a->called == b->called;
}

static const struct hr_call_node *node_at(const struct hr_descent *descent, uint32_t node) {
    return &g_array_index(descent->nodes, struct hr_call_node, node);
}

static bool is_on_path(const struct hr_descent *descent, uint32_t node, uint32_t callee) {
    while (node != HR_CALL_ROOT && node_at(descent, node)->callee != callee)
        node = node_at(descent, node)->parent;
    return node != HR_CALL_ROOT;
}

static uint32_t add_node(struct hr_descent *descent, uint32_t parent, uint32_t id) {
    const struct hr_callee *callee = hr_callee_at(descent->callees, id);
    struct hr_call_node node = {callee->routine, callee->kind, id, .parent = parent};
    if (descent->nodes->len > 0) {
        node.depth = node_at(descent, parent)->depth + 1;
        node.recurs = is_on_path(descent, parent, id);
        node.cut = node_at(descent, parent)->cut || node.kind == HR_CALLEE_CUT;
        node.is_decorator = !hr_is_user_node(&node) &&
                            (strstr(node.routine->name, ".<locals>.") ||
                             (callee->nameless && node_at(descent, parent)->is_decorator));
    }
    g_array_append_val(descent->nodes, node);
    return descent->nodes->len - 1;
}

static bool is_task_of(const struct hr_routine *task, const struct hr_routine *function) {
    return *task->parent && strcmp(task->parent, function->name) == 0;
}

/* Recursion goes back to the function's last node, if all frames since then occur further out too
 * or are its own tasks. So a path stays short, and keeps every function. Gives the root otherwise.
 */
static uint32_t earlier_call(const struct hr_descent *descent, uint32_t node, uint32_t callee) {
    const struct hr_routine *function = hr_callee_at(descent->callees, callee)->routine;
    for (; node != HR_CALL_ROOT; node = node_at(descent, node)->parent) {
        const struct hr_call_node *frame = node_at(descent, node);
        if (frame->callee == callee)
            return node;
        if (!frame->recurs && !is_task_of(frame->routine, function))
            break;
    }
    return HR_CALL_ROOT;
}

static uint32_t child_of(struct hr_descent *descent, uint32_t parent, uint32_t callee) {
    struct edge edge = {parent, callee, 0};
    const struct edge *known = g_hash_table_lookup(descent->edges, &edge);
    if (known)
        return known->child;
    uint32_t earlier = earlier_call(descent, parent, callee);
    if (earlier != HR_CALL_ROOT)
        return earlier;
    uint32_t rare = descent->callees->markers[HR_CALLEE_RARE];
    bool is_full = descent->nodes->len >= MAX_NODES || node_at(descent, parent)->depth >= MAX_DEPTH;
    if (is_full && callee != rare)
        return child_of(descent, parent, rare);
    if (descent->finished)
        return parent;
    edge.child = add_node(descent, parent, callee);
    g_hash_table_add(descent->edges, g_memdup2(&edge, sizeof edge));
    return edge.child;
}

static uint32_t marker_under(struct hr_descent *descent, uint32_t parent,
                             enum hr_callee_kind kind) {
    return child_of(descent, parent, descent->callees->markers[kind]);
}

/* An MPI function is shown as called by the Python that asked mpi4py for it. */
static uint32_t outside_mpi4py(const struct hr_descent *descent, uint32_t node) {
    while (strstr(node_at(descent, node)->routine->library->path, "/mpi4py/MPI."))
        node = node_at(descent, node)->parent;
    return node;
}

static void enter(struct hr_descent *descent, struct cursor *cursor, uint32_t callee) {
    uint32_t node = cursor->place.node;
    if (hr_callee_at(descent->callees, callee)->kind == HR_CALLEE_MPI)
        node = outside_mpi4py(descent, node);
    if (cursor->stage == IN_CYCLE && !is_on_path(descent, node, callee))
        node = marker_under(descent, node, HR_CALLEE_CYCLE);
    cursor->place.node = child_of(descent, node, callee);
    cursor->stage = IN_CODE;
}

static bool is_starting(enum stage stage) { return stage < IN_CODE; }

/* Since glibc 2.34, __libc_start_main calls main through one more function, which is static. */
static enum stage stage_after_starter(enum stage stage, const struct hr_callee *frame) {
    const char *name = frame->routine->name;
    if (g_str_has_prefix(name, "__libc_start_main"))
        return g_str_has_prefix(frame->routine->library->name, "libc-2.") ? BEFORE_MAIN
                                                                          : IN_LIBC_START_MAIN;
    if (strcmp(name, "__libc_start_call_main") == 0 ||
        (stage == IN_LIBC_START_MAIN && frame->nameless))
        return BEFORE_MAIN;
    return strcmp(name, "exit") == 0 ? IN_CODE : STARTING;
}

/* The stage after a frame, which is left out unless that is IN_CODE. */
static enum stage stage_after(enum stage stage, const struct hr_callee *frame) {
    const struct hr_routine *routine = frame->routine;
    if (frame->role == HR_FRAME_OPENMP)
        return IN_OPENMP;
    if (frame->role == HR_FRAME_HEADROOM)
        return is_starting(stage) || stage == IN_OPENMP ? stage : IN_HEADROOM;
    if (stage == IN_OPENMP && routine->library->category == HR_CATEGORY_SYSTEM)
        return IN_OPENMP;
    if (stage == AT_BOTTOM && routine->library->is_program &&
        (frame->nameless || strcmp(routine->name, "_start") == 0))
        return STARTING;
    return is_starting(stage) && frame->role == HR_FRAME_STARTER ? stage_after_starter(stage, frame)
                                                                 : IN_CODE;
}

/* A function that ends in a parallel region has left the stack before the region runs. */
static void enter_body(struct hr_descent *descent, struct cursor *cursor, uint32_t body) {
    const struct hr_routine *routine = hr_callee_at(descent->callees, body)->routine;
    const struct hr_routine *caller = node_at(descent, cursor->place.node)->routine;
    if (cursor->stage == IN_CODE && strcmp(caller->parent, routine->parent) == 0)
        return; /* clang splits one body in two. */
    uint32_t parent = hr_callee_named(descent->callees, routine->library, routine->parent);
    if (strcmp(caller->name, routine->parent) != 0 &&
        !is_on_path(descent, cursor->place.node, parent))
        enter(descent, cursor, parent);
    enter(descent, cursor, body);
}

/* Nameless code in a library goes by the function through which the library was entered. */
static bool belongs_to_caller(const struct hr_descent *descent, const struct cursor *cursor,
                              const struct hr_callee *frame) {
    const struct hr_call_node *caller = node_at(descent, cursor->place.node);
    const struct hr_library *library = frame->routine->library;
    if (!frame->nameless || library->is_program || !*library->path)
        return false;
    return caller->routine->library == library ||
           (library->category == HR_CATEGORY_MPI && caller->routine->category == HR_CATEGORY_MPI);
}

static void enter_code(struct hr_descent *descent, struct cursor *cursor, uint32_t id) {
    struct hr_callee frame = *hr_callee_at(descent->callees, id);
    const struct hr_library *library = frame.routine->library;
    if (cursor->stage == BEFORE_MAIN && library->is_program) {
        /* It has no symbol, or it has left the stack in a tail call. */
        enter(descent, cursor, hr_callee_named(descent->callees, library, "main"));
        if (frame.nameless)
            return;
    }
    if (*frame.routine->parent)
        enter_body(descent, cursor, id);
    else if (belongs_to_caller(descent, cursor, &frame))
        cursor->stage = IN_CODE;
    else
        enter(descent, cursor, id);
}

struct fork {
    struct hr_group_key key;
    uint32_t region;
};

static void leave_code(struct hr_descent *descent, struct cursor *cursor, enum stage stage) {
    cursor->stage = stage;
    if (stage != IN_OPENMP || cursor->place.region)
        return;
    struct fork *fork = hr_group_row(
        descent->forks, (struct hr_group_key){.offset = (uintptr_t)cursor->place.location,
                                              .tag = cursor->place.node});
    fork->region = fork->region ? fork->region : descent->forks->rows->len;
    cursor->place.region = fork->region;
}

static uint32_t id_of(const struct hr_descent *descent, const struct hr_routine *routine) {
    return (uint32_t)(routine - descent->callees->catalogue->routines);
}

/* Returns whether the frame is shown as code. */
static bool follow_callee(struct hr_descent *descent, struct cursor *cursor, uint32_t id) {
    const struct hr_callee *frame = hr_callee_at(descent->callees, id);
    if (frame->shown_as != id) {
        enter(descent, cursor, frame->shown_as);
        return false;
    }
    enum stage stage = stage_after(cursor->stage, frame);
    if (stage == IN_CODE)
        enter_code(descent, cursor, id);
    else
        leave_code(descent, cursor, stage);
    return stage == IN_CODE;
}

/* The system's libraries have several names for most functions, which are no calls. */
static bool may_follow_tail_call(const struct hr_callee *frame) {
    enum hr_category category = frame->routine->library->category;
    if (frame->is_stub || frame->role == HR_FRAME_HEADROOM || frame->role == HR_FRAME_OPENMP ||
        !*frame->routine->library->path)
        return false;
    return frame->nameless || (category != HR_CATEGORY_SYSTEM && category != HR_CATEGORY_MPI);
}

/* The runtime leaves out the interpreter's frames, so what follows one came by no tail call. */
static bool is_of_python(const struct hr_routine *stub) {
    return g_str_has_prefix(stub->name, "Py") || g_str_has_prefix(stub->name, "_Py");
}

/* A function that ends in a call has left the stack, but its caller's instruction still names it.
 * If it is the `next` frame after all, the two become one node. That may be NULL. */
static void follow_call(struct hr_descent *descent, struct cursor *cursor,
                        const struct hr_routine *next) {
    const struct hr_routine *called = g_steal_pointer(&cursor->called);
    if (!called || called == next)
        return;
    uint32_t id = id_of(descent, called);
    if (hr_callee_at(descent->callees, id)->is_stub) {
        if (!next || !may_follow_tail_call(hr_callee_at(descent->callees, id_of(descent, next))))
            return;
        if (is_of_python(called) && !next->library->is_program)
            return;
        id = hr_callee_behind_stub(descent->callees, next->library, called->name);
    }
    follow_callee(descent, cursor, id);
}

/* An address that is not exact stands for any in its function. */
static void follow_address(struct hr_descent *descent, struct cursor *cursor, uint64_t module,
                           uint64_t offset, bool is_exact) {
    const struct hr_catalogue *catalogue = descent->callees->catalogue;
    const struct hr_location *location = hr_catalogue_location(catalogue, module, offset);
    struct hr_source_frame frames[HR_MAX_SOURCE_FRAMES];
    size_t count = hr_source_frames_of(catalogue, module, location, frames);
    follow_call(descent, cursor, frames[0].routine);
    for (size_t i = 0; i < (is_exact ? count : 1); i++) {
        const struct hr_routine *routine = frames[i].routine;
        if (!follow_callee(descent, cursor, id_of(descent, routine)))
            return;
        if (routine->category != HR_CATEGORY_USER || g_str_has_suffix(routine->name, "@plt"))
            continue;
        cursor->place.user = node_at(descent, cursor->place.node)->routine;
        cursor->place.location = is_exact ? location : NULL;
        cursor->place.file = is_exact ? frames[i].file : "";
        cursor->place.line = is_exact ? frames[i].line : 0;
    }
    if (is_exact && location && location->callee >= 0)
        cursor->called = &catalogue->routines[catalogue->routine_of_function[location->callee]];
}

static void follow(struct hr_descent *descent, struct cursor *cursor,
                   const struct hr_context *context) {
    const uint32_t *markers = descent->callees->markers;
    if (context->kind != HR_CONTEXT_ADDRESS && context->kind != HR_CONTEXT_FUNCTION)
        follow_call(descent, cursor, NULL);
    switch (context->kind) {
    case HR_CONTEXT_CUT:
        enter(descent, cursor, markers[HR_CALLEE_CUT]);
        break;
    case HR_CONTEXT_RARE_CALLS:
        if (cursor->stage != IN_OPENMP)
            enter(descent, cursor, markers[HR_CALLEE_RARE]);
        break;
    case HR_CONTEXT_RECURSION:
        cursor->stage = cursor->stage == IN_CODE ? IN_CYCLE : cursor->stage;
        break;
    case HR_CONTEXT_FORK:
        leave_code(descent, cursor, IN_OPENMP);
        break;
    default:
        follow_address(descent, cursor, context->module, context->offset,
                       context->kind == HR_CONTEXT_ADDRESS);
    }
}

static const struct cursor outermost = {.place = {.file = ""}, .stage = AT_BOTTOM};

static const struct cursor *cursor_at(const struct hr_descent *descent, size_t rank,
                                      int32_t context) {
    return descent->cursor_list
        ->pdata[HR_PACKED_ROW(uint32_t, descent->cursor_of_context, rank, context)];
}

static uint32_t keep(struct hr_descent *descent, const struct cursor *cursor) {
    struct cursor *kept = g_hash_table_lookup(descent->cursors, cursor);
    if (!kept) {
        kept = g_memdup2(cursor, sizeof *cursor);
        kept->index = descent->cursor_list->len;
        g_ptr_array_add(descent->cursor_list, kept);
        g_hash_table_add(descent->cursors, kept);
    }
    return kept->index;
}

struct step {
    struct hr_group_key key;
    bool is_known;
    uint32_t cursor;
};

/* `from` is an index into the list of cursors, or -1 for the outermost. */
static uint32_t take_step(struct hr_descent *descent, int64_t from,
                          const struct hr_context *context) {
    if (descent->steps->rows->len >= MAX_STEPS) {
        hr_groups_free(descent->steps);
        descent->steps = hr_groups_new(sizeof(struct step));
    }
    struct step *step = hr_group_row(
        descent->steps, (struct hr_group_key){context->module, context->offset,
                                              from * HR_CONTEXT_KIND_COUNT + context->kind});
    if (!step->is_known) {
        struct cursor cursor =
            from < 0 ? outermost : *(struct cursor *)descent->cursor_list->pdata[from];
        follow(descent, &cursor, context);
        *step = (struct step){step->key, true, keep(descent, &cursor)};
    }
    return step->cursor;
}

static void follow_rank(struct hr_descent *descent, const struct hr_run_model *run, size_t rank) {
    size_t count = 0;
    g_autofree struct hr_context *contexts = HR_ROWS_OF(run, contexts, &run->ranks[rank], &count);
    g_autofree uint32_t *cursors = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        cursors[i] =
            take_step(descent, contexts[i].parent < 0 ? -1 : (int64_t)cursors[contexts[i].parent],
                      &contexts[i]);
    hr_packed_add(descent->cursor_of_context, rank, cursors, count);
}

struct hr_descent *hr_descend(const struct hr_run_model *run, struct hr_callees *callees) {
    struct hr_descent *descent = g_new(struct hr_descent, 1);
    *descent =
        (struct hr_descent){.callees = callees,

                            .nodes = g_array_new(false, false, sizeof(struct hr_call_node)),
                            .edges = g_hash_table_new_full(hash_edge, is_same_edge, g_free, NULL),
                            .cursors = g_hash_table_new(hash_cursor, is_same_cursor),
                            .cursor_list = g_ptr_array_new_with_free_func(g_free),
                            .forks = hr_groups_new(sizeof(struct fork)),
                            .steps = hr_groups_new(sizeof(struct step)),
                            .cursor_of_context = hr_packed_new(sizeof(uint32_t)),
                            .mpi_times = hr_packed_new(sizeof(struct hr_mpi_path_time))};
    add_node(descent, HR_CALL_ROOT, callees->markers[HR_CALLEE_ALL]);
    for (size_t rank = 0; rank < run->rank_count; rank++)
        follow_rank(descent, run, rank);
    g_clear_pointer(&descent->steps, hr_groups_free);
    return descent;
}

void hr_descent_free(struct hr_descent *descent) {
    g_array_unref(descent->nodes);
    g_hash_table_unref(descent->edges);
    g_hash_table_unref(descent->cursors);
    g_ptr_array_unref(descent->cursor_list);
    hr_groups_free(descent->forks);
    hr_packed_unref(descent->cursor_of_context);
    hr_packed_unref(descent->mpi_times);
    g_free(descent);
}

static enum hr_callee_kind openmp_marker(enum hr_state state) {
    if (state == HR_OMP_IMBALANCE)
        return HR_CALLEE_OPENMP_WAIT;
    return state == HR_LOCK ? HR_CALLEE_OPENMP_LOCK : HR_CALLEE_OPENMP_RUNTIME;
}

struct hr_path_place hr_end_in_state(struct hr_descent *descent, size_t rank, int32_t context,
                                     enum hr_state state) {
    struct cursor cursor = *cursor_at(descent, rank, context);
    uint32_t node = cursor.place.node;
    if (cursor.stage == IN_OPENMP &&
        (node == HR_CALL_ROOT || state == HR_IDLE || state == HR_MPI_IDLE))
        return (struct hr_path_place){marker_under(descent, HR_CALL_ROOT, HR_CALLEE_OPENMP_IDLE),
                                      .file = ""};
    if (cursor.stage == IN_OPENMP)
        cursor.place.node = marker_under(descent, node, openmp_marker(state));
    else if (cursor.stage == IN_HEADROOM)
        cursor.place.node = marker_under(descent, node, HR_CALLEE_HEADROOM);
    else if (is_starting(cursor.stage))
        cursor.place.node = marker_under(descent, node, HR_CALLEE_START);
    return cursor.place;
}

uint32_t hr_end_in_mpi(struct hr_descent *descent, size_t rank, int32_t context,
                       const char *function) {
    struct cursor cursor = *cursor_at(descent, rank, context);
    follow_call(descent, &cursor, NULL);
    enter(descent, &cursor, hr_mpi_callee(descent->callees, function));
    return cursor.place.node;
}

uint32_t hr_end_at_site(struct hr_descent *descent, const struct hr_call_site *site,
                        const char *function) {
    struct cursor cursor = outermost;
    enter(descent, &cursor, descent->callees->markers[HR_CALLEE_CUT]);
    if (site->module)
        follow_address(descent, &cursor, site->module, site->offset, true);
    enter(descent, &cursor, hr_mpi_callee(descent->callees, function));
    return cursor.place.node;
}
