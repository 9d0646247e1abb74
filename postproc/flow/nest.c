/* Finds nested loops: each strongly connected set of blocks is one, and those that remain in it
 * without its header are its inner loops. Unlike dominators, this also finds the loops with several
 * entries that jump threading leaves. Nothing recurses, since a function may be huge. */
#include "postproc/flow/flow.h"

/* Tarjan's algorithm, over the blocks of one loop without its header. */
struct search {
    struct hr_flow *flow;
    GArray *loops;
    int within, header; /* HR_NO_LOOP and -1 for the whole function. */
    struct mark {
        int number, lowest, next_edge; /* `number` is 0 until the block is seen. */
        bool open;
    } * marks;
    int seen;
    GArray *trail, *open; /* Stacks of blocks. */
};

static int top(const GArray *stack) { return g_array_index(stack, int, stack->len - 1); }

static int compare_ints(gconstpointer a, gconstpointer b) {
    return *(const int *)a - *(const int *)b;
}

static bool leads_to_itself(const struct hr_flow *flow, int block) {
    for (int i = 0; i < flow->blocks[block].edge_count; i++)
        if (flow->edges[flow->blocks[block].first_edge + i] == block)
            return true;
    return false;
}

/* A compiler may send an outer loop straight to the top of its inner one, as gcc can with the
 * chunks of an OpenMP loop. To tell them apart, the outer loop starts where the inner one ends. */
static void rotate_past_inner_loop(const struct hr_flow *flow, struct hr_flow_loop *loop) {
    const struct hr_block *top = &flow->blocks[loop->header];
    if (loop->blocks->len == 1 || top->edge_count != 2 || !leads_to_itself(flow, loop->header))
        return;
    const int *next = &flow->edges[top->first_edge];
    loop->header = next[0] == loop->header ? next[1] : next[0];
    loop->is_rotated = true;
}

static void close_component(struct search *search, int root) {
    struct hr_flow *flow = search->flow;
    guint start = search->open->len;
    do
        search->marks[g_array_index(search->open, int, --start)].open = false;
    while (g_array_index(search->open, int, start) != root);
    guint count = search->open->len - start;
    if (count > 1 || leads_to_itself(flow, root)) {
        struct hr_flow_loop loop = {root, search->within, .depth = 1,
                                    .blocks = g_array_new(FALSE, FALSE, sizeof(int))};
        g_array_append_vals(loop.blocks, &g_array_index(search->open, int, start), count);
        g_array_sort(loop.blocks, compare_ints);
        rotate_past_inner_loop(flow, &loop);
        for (guint i = 0; i < count; i++)
            flow->blocks[g_array_index(loop.blocks, int, i)].loop = (int)search->loops->len;
        if (loop.parent != HR_NO_LOOP) {
            struct hr_flow_loop *parent =
                &g_array_index(search->loops, struct hr_flow_loop, loop.parent);
            parent->has_inner = true;
            loop.depth = parent->depth + 1;
        }
        g_array_append_val(search->loops, loop);
    }
    g_array_set_size(search->open, start);
}

static void enter(struct search *search, int block) {
    search->seen++;
    search->marks[block] = (struct mark){search->seen, search->seen, 0, true};
    if (search->within == HR_NO_LOOP)
        search->flow->blocks[block].order = search->seen;
    g_array_append_val(search->trail, block);
    g_array_append_val(search->open, block);
}

static void leave(struct search *search, int block) {
    struct mark *mark = &search->marks[block];
    g_array_set_size(search->trail, search->trail->len - 1);
    if (search->trail->len) {
        struct mark *before = &search->marks[top(search->trail)];
        before->lowest = MIN(before->lowest, mark->lowest);
    }
    if (mark->lowest == mark->number && block != search->header)
        close_component(search, block);
}

static void search_from(struct search *search, int start) {
    const struct hr_flow *flow = search->flow;
    enter(search, start);
    while (search->trail->len) {
        int block = top(search->trail);
        struct mark *mark = &search->marks[block];
        if (mark->next_edge == flow->blocks[block].edge_count) {
            leave(search, block);
            continue;
        }
        int next = flow->edges[flow->blocks[block].first_edge + mark->next_edge++];
        if (next == search->header || flow->blocks[next].loop != search->within)
            continue;
        if (!search->marks[next].number)
            enter(search, next);
        else if (search->marks[next].open)
            mark->lowest = MIN(mark->lowest, search->marks[next].number);
    }
    g_array_set_size(search->open, 0);
}

void hr_flow_find_loops(struct hr_flow *flow) {
    if (flow->block_count == 0)
        return;
    struct mark *marks = g_new0(struct mark, flow->block_count);
    g_autoptr(GArray) trail = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(int));
    GArray *loops = g_array_new(FALSE, FALSE, sizeof(struct hr_flow_loop));
    struct search search = {flow, loops, HR_NO_LOOP, -1, marks, 0, trail, open};
    search_from(&search, 0);
    for (search.within = 0; search.within < (int)loops->len; search.within++) {
        struct hr_flow_loop loop = g_array_index(loops, struct hr_flow_loop, search.within);
        if (loop.depth == HR_MAX_LOOP_DEPTH)
            continue;
        for (guint i = 0; i < loop.blocks->len; i++)
            marks[g_array_index(loop.blocks, int, i)] = (struct mark){0};
        search.header = loop.header;
        search_from(&search, loop.header);
    }
    g_free(marks);
    flow->loop_count = (int)loops->len;
    flow->loops = (struct hr_flow_loop *)g_array_free(loops, FALSE);
}
