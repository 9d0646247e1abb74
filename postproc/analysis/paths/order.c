#include "postproc/analysis/paths/order.h"

#include "postproc/analysis/paths/times.h"

enum { MAX_PLACES = 1 << 20, ORDERED_LINES = 4 };

/* A context, merged with those of other ranks that have the same addresses. The root is 0. */
struct place {
    uint64_t module, offset;
    uint32_t parent, index, first_child, next_sibling;
    int32_t function, lines[ORDERED_LINES]; /* Through inlined calls, from the outside in. */
    double time_s;
    bool is_meeting;
    uint8_t stretch;
};

struct places {
    const struct hr_call_tree *tree;
    GPtrArray *list;
    GHashTable *known;
    hr_packed *of_context;
    double total_s;
};

static guint hash_place(const void *key) {
    const struct place *place = key;
    return place->parent * 2654435761U + (guint)(place->module + place->offset);
}

static gboolean is_same_place(const void *left, const void *right) {
    const struct place *a = left, *b = right;
    return a->parent == b->parent && a->module == b->module && a->offset == b->offset;
}

static void find_lines(const struct hr_catalogue *catalogue, struct place *place) {
    const struct hr_location *location =
        hr_catalogue_location(catalogue, place->module, place->offset);
    struct hr_source_frame frames[HR_MAX_SOURCE_FRAMES];
    size_t count = hr_source_frames_of(catalogue, place->module, location, frames);
    place->function = (int32_t)(frames[0].routine - catalogue->routines);
    for (size_t i = 0; i < MIN(count, ORDERED_LINES); i++)
        place->lines[i] = frames[i].line;
}

static uint32_t place_under(struct places *places, uint32_t parent,
                            const struct hr_context *context) {
    struct place key = {context->module, context->offset, parent, .index = places->list->len};
    struct place *place = g_hash_table_lookup(places->known, &key);
    if (place || places->list->len >= MAX_PLACES)
        return place ? place->index : parent;
    place = g_memdup2(&key, sizeof key);
    find_lines(places->tree->callees.catalogue, place);
    g_ptr_array_add(places->list, place);
    g_hash_table_add(places->known, place);
    return place->index;
}

/* Calls that return only once another rank has come that far. */
static bool waits_for_ranks(const struct hr_mpi_function *function) {
    if (!function || g_str_has_prefix(function->name, "MPI_I") ||
        g_str_has_prefix(function->name, "MPI_Test") || strstr(function->name, "_init"))
        return false;
    return strcmp(function->kind, "collective") == 0 || strcmp(function->kind, "completion") == 0 ||
           strstr(function->name, "Recv") || strstr(function->name, "recv") ||
           strstr(function->name, "fence");
}

static void add_rank(struct places *places, const struct hr_run_rank *rank) {
    const struct hr_call_tree *tree = places->tree;
    size_t count = 0;
    g_autofree struct hr_context *contexts = hr_contexts_of(tree, rank, &count);
    if (!contexts)
        return;
    g_autofree uint32_t *own = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        own[i] =
            place_under(places, contexts[i].parent < 0 ? 0 : own[contexts[i].parent], &contexts[i]);
    hr_packed_add(places->of_context, (size_t)(rank - tree->run->ranks), own, count);
    g_autofree struct hr_path_time *rows = hr_path_times_of(tree, rank, &count);
    for (size_t i = 0; i < count; i++)
        if (rows[i].thread == 0 && rows[i].state != HR_MPI)
            ((struct place *)places->list->pdata[own[rows[i].context]])->time_s += rows[i].time_s;
    size_t call_count = 0;
    g_autofree struct hr_mpi_path_time *calls = hr_mpi_path_times(tree, rank, &call_count);
    for (size_t i = 0; i < call_count; i++) {
        const struct hr_mpi_path_time *call = &calls[i];
        if (call->context < 0)
            continue;
        struct place *place = places->list->pdata[own[call->context]];
        place->time_s += call->time_s;
        place->is_meeting |= waits_for_ranks(hr_run_mpi_function(tree->run, call->site.function));
    }
}

/* By line where there are lines, since compilers move rare branches to the end of a function. */
static int later_first(const void *left, const void *right) {
    const struct place *a = *(void *const *)left, *b = *(void *const *)right;
    if (a->function != b->function)
        return a->function < b->function ? 1 : -1;
    for (size_t i = 0; i < ORDERED_LINES; i++)
        if (a->lines[i] != b->lines[i])
            return a->lines[i] < b->lines[i] ? 1 : -1;
    return (a->offset < b->offset) - (a->offset > b->offset);
}

static void link_children(struct places *places) {
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(places->list->len);
    for (guint i = 1; i < places->list->len; i++)
        g_ptr_array_add(sorted, places->list->pdata[i]);
    g_ptr_array_sort(sorted, later_first);
    for (guint i = 0; i < sorted->len; i++) {
        struct place *place = sorted->pdata[i], *parent = places->list->pdata[place->parent];
        place->next_sibling = parent->first_child;
        parent->first_child = place->index;
        places->total_s += place->time_s;
    }
}

/* In preorder; NULL after the last. */
static struct place *next_place(const struct places *places, const struct place *place) {
    if (place->first_child)
        return places->list->pdata[place->first_child];
    while (place->index && !place->next_sibling)
        place = places->list->pdata[place->parent];
    return place->index ? places->list->pdata[place->next_sibling] : NULL;
}

static size_t cut(const struct places *places) {
    uint8_t stretch = 0;
    double since_s = 0;
    for (struct place *place = places->list->pdata[0]; place; place = next_place(places, place)) {
        place->stretch = stretch;
        since_s += place->time_s;
        if (place->is_meeting && since_s > places->total_s / HR_MAX_STRETCHES &&
            stretch + 1 < HR_MAX_STRETCHES) {
            stretch++;
            since_s = 0;
        }
    }
    return (size_t)stretch + 1;
}

struct hr_order hr_find_order(const struct hr_call_tree *tree) {
    const struct hr_run_model *run = tree->run;
    if (run->rank_count < 2 || run->profile.mpi_paths.count == 0)
        return (struct hr_order){.stretch_count = 1};
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_place, is_same_place);
    struct places places = {tree, list, known, hr_packed_new(sizeof(uint32_t)), 0};
    g_ptr_array_add(list, g_new0(struct place, 1));
    for (size_t i = 0; i < run->rank_count; i++)
        add_rank(&places, &run->ranks[i]);
    link_children(&places);
    struct hr_order order = {cut(&places), places.of_context, g_new(uint8_t, list->len)};
    for (guint i = 0; i < list->len; i++)
        order.stretch_of_place[i] = ((struct place *)list->pdata[i])->stretch;
    return order;
}

void hr_order_clear(struct hr_order *order) {
    hr_packed_unref(order->place_of_context);
    g_free(order->stretch_of_place);
}

uint32_t *hr_stretches_of(const struct hr_order *order, size_t rank) {
    size_t count = 0;
    uint32_t *rows =
        order->place_of_context ? hr_packed_rows(order->place_of_context, rank, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        rows[i] = order->stretch_of_place[rows[i]];
    return rows;
}
