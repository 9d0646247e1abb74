#include "postproc/analysis/memory/allocating_lines.h"

enum { NAMED_LINES = 6, MOST_HELPERS = 2 };

/* A routine's lines that reach an allocator most directly. */
struct lines {
    size_t helpers; /* The inlined functions in between. */
    GArray *places; /* struct hr_source_place, by line */
};

static int compare_lines(const void *left, const void *right) {
    const struct hr_source_place *a = left, *b = right;
    return (a->line > b->line) - (a->line < b->line);
}

static void free_lines(void *pointer) {
    struct lines *lines = pointer;
    g_array_unref(lines->places);
    g_free(lines);
}

static void add_frame(GHashTable *index, const struct hr_source_frame *frame, size_t helpers) {
    struct hr_source_place place = hr_place_in_routine(frame->routine, frame->file, frame->line);
    if (!place.file || place.line <= 0 || hr_is_system_header(place.file))
        return;
    struct lines *lines = g_hash_table_lookup(index, frame->routine);
    if (!lines) {
        lines = g_new(struct lines, 1);
        *lines = (struct lines){helpers, g_array_new(false, false, sizeof place)};
        g_hash_table_insert(index, (void *)frame->routine, lines);
    }
    if (helpers > lines->helpers)
        return;
    GArray *places = helpers < lines->helpers ? g_array_set_size(lines->places, 0) : lines->places;
    lines->helpers = helpers;
    if (!g_array_binary_search(places, &place, compare_lines, NULL))
        g_array_sort(g_array_append_val(places, place), compare_lines);
}

/* From each routine to its struct lines. */
static void *new_index(const struct hr_run_model *run) {
    GHashTable *index = g_hash_table_new_full(NULL, NULL, NULL, free_lines);
    HR_EACH(allocation, &run->profile, allocations) {
        if (allocation->function < 0)
            continue;
        const struct hr_function *function = &run->profile.functions.rows[allocation->function];
        struct hr_location location = {function->module,
                                       function->offset,
                                       .function = allocation->function,
                                       .line = allocation->line,
                                       .file = allocation->file,
                                       .inlined_call = allocation->inlined_call};
        struct hr_source_frame frames[HR_MAX_SOURCE_FRAMES];
        size_t count =
            hr_source_frames_of(hr_catalogue_of(run), function->module, &location, frames);
        for (size_t helpers = 0; helpers < count && helpers <= MOST_HELPERS; helpers++)
            add_frame(index, &frames[count - 1 - helpers], helpers);
    }
    return index;
}

static bool is_on_path(const struct hr_call_tree *tree, uint32_t node,
                       const struct hr_routine *routine) {
    while (node != HR_CALL_ROOT && tree->nodes[node].routine != routine)
        node = tree->nodes[node].parent;
    return node != HR_CALL_ROOT;
}

/* The nearest function that both uses and frees the memory. It is seldom allocated further out. */
static uint32_t find_owner(const struct hr_call_tree *tree, uint32_t node, uint32_t freeing) {
    while (node != HR_CALL_ROOT && (tree->nodes[node].routine->category != HR_CATEGORY_USER ||
                                    hr_is_system_header(tree->nodes[node].routine->file) ||
                                    !is_on_path(tree, freeing, tree->nodes[node].routine)))
        node = tree->nodes[node].parent;
    return node;
}

/* From a node outwards, up to but not including `end`. */
static const GArray *search_path(const struct hr_run_model *run, uint32_t node, uint32_t end) {
    const struct hr_call_node *nodes = hr_call_tree_of(run)->nodes;
    GHashTable *index =
        hr_run_cached(run, "allocating lines", new_index, (GDestroyNotify)g_hash_table_unref);
    for (; node != end; node = nodes[node].parent) {
        const struct lines *lines = g_hash_table_lookup(index, nodes[node].routine);
        if (lines)
            return lines->places;
    }
    return NULL;
}

static char *list_lines(const GArray *places) {
    const struct hr_source_place *place = (const void *)places->data;
    GString *list = g_string_new(NULL);
    g_autofree char *first = hr_source_place_text(place);
    g_string_append(list, first);
    if (places->len > NAMED_LINES) {
        g_string_append_printf(list, " or one of %u more lines there", places->len - 1);
        return g_string_free(list, false);
    }
    if (places->len > 1)
        g_string_append_printf(list, " or line%s", places->len > 2 ? "s" : "");
    for (unsigned i = 1; i < places->len; i++)
        g_string_append_printf(list, "%s %d", i > 1 ? "," : "", place[i].line);
    return g_string_free(list, false);
}

/* A constructor, or an expression with a temporary array, allocates where it touches. */
static bool has_line(const GArray *places, const struct hr_source_place *line) {
    return places &&
           g_strcmp0(g_array_index(places, struct hr_source_place, 0).file, line->file) == 0 &&
           g_array_binary_search((GArray *)places, line, compare_lines, NULL);
}

char *hr_allocating_lines(const struct hr_run_model *run, const struct hr_memory_line *touching,
                          const struct hr_memory_line *freeing) {
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    if (touching->fills_container)
        return hr_source_place_text(&touching->place);
    uint32_t owner = freeing ? find_owner(tree, touching->node, freeing->node) : HR_CALL_ROOT;
    const GArray *places =
        owner == HR_CALL_ROOT ? NULL : search_path(run, owner, tree->nodes[owner].parent);
    const GArray *nearer = search_path(run, touching->node, owner);
    if (has_line(places, &touching->place) || has_line(nearer, &touching->place))
        return hr_source_place_text(&touching->place);
    /* One of very many lines would be a poor guess. */
    if (!places || (nearer && places->len > NAMED_LINES))
        places = nearer;
    return places ? list_lines(places) : NULL;
}
