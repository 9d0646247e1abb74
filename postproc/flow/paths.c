/* The ways round a loop. With each inner loop as one step, and the edges back to the header cut,
 * a loop's blocks form a graph without cycles. */
#include "postproc/flow/flow.h"

#include <math.h>

enum { BACK_TO_HEADER = -1 };

/* Far below any weight that a sample or a count gives, so that it only breaks ties. */
static const double WEIGHT_OF_LENGTH = 1e-12;

struct step {
    GArray *next; /* Distinct blocks that stand for steps; NULL until the walk comes here. */
    guint followed;
    double paths, weight; /* From here back to the header. */
    int heaviest_next;
};

struct walk {
    const struct hr_flow *flow;
    int loop;
    const double *weights;
    struct step *steps; /* For each block of the loop. */
};

static struct step *step_of(const struct walk *walk, int block) {
    const GArray *blocks = walk->flow->loops[walk->loop].blocks;
    guint low = 0, high = blocks->len - 1;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(blocks, int, middle) < block)
            low = middle + 1;
        else
            high = middle;
    }
    return &walk->steps[low];
}

/* The block itself, or the header of the loop just inside ours that holds it. */
static int stand_in(const struct walk *walk, int block) {
    const struct hr_flow *flow = walk->flow;
    for (int inner = flow->blocks[block].loop; inner != walk->loop;
         inner = flow->loops[inner].parent)
        block = flow->loops[inner].header;
    return block;
}

static void add_successors(const struct walk *walk, int block, int step, GArray *next) {
    const struct hr_flow *flow = walk->flow;
    for (int i = 0; i < flow->blocks[block].edge_count; i++) {
        int to = flow->edges[flow->blocks[block].first_edge + i];
        if (!hr_flow_loop_holds(flow, walk->loop, to))
            continue;
        to = to == flow->loops[walk->loop].header ? BACK_TO_HEADER : stand_in(walk, to);
        bool known = to == step;
        for (guint other = 0; other < next->len && !known; other++)
            known = g_array_index(next, int, other) == to;
        if (!known)
            g_array_append_val(next, to);
    }
}

static void open_step(const struct walk *walk, int block) {
    GArray *next = g_array_new(FALSE, FALSE, sizeof(int));
    int holder = walk->flow->blocks[block].loop;
    *step_of(walk, block) = (struct step){next, 0, 0, -INFINITY, BACK_TO_HEADER};
    if (holder == walk->loop) {
        add_successors(walk, block, block, next);
        return;
    }
    const GArray *inner = walk->flow->loops[holder].blocks;
    for (guint i = 0; i < inner->len; i++)
        add_successors(walk, g_array_index(inner, int, i), block, next);
}

static double weight_of(const struct walk *walk, int block) {
    const struct hr_block *own = &walk->flow->blocks[block];
    if (!walk->weights)
        return 0;
    return walk->weights[block] - WEIGHT_OF_LENGTH * own->count;
}

static void close_step(const struct walk *walk, int block) {
    struct step *step = step_of(walk, block);
    double heaviest = -INFINITY;
    for (guint i = 0; i < step->next->len; i++) {
        int to = g_array_index(step->next, int, i);
        double weight = to == BACK_TO_HEADER ? 0 : step_of(walk, to)->weight;
        step->paths += to == BACK_TO_HEADER ? 1 : step_of(walk, to)->paths;
        if (weight > heaviest) {
            heaviest = weight;
            step->heaviest_next = to;
        }
    }
    step->paths = fmin(step->paths, HR_MAX_PATHS);
    step->weight = heaviest + weight_of(walk, block);
}

static struct walk walk_loop(const struct hr_flow *flow, int loop, const double *weights) {
    struct walk walk = {flow, loop, weights, g_new0(struct step, flow->loops[loop].blocks->len)};
    g_autoptr(GArray) trail = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_append_val(trail, flow->loops[loop].header);
    open_step(&walk, flow->loops[loop].header);
    while (trail->len) {
        int block = g_array_index(trail, int, trail->len - 1);
        struct step *step = step_of(&walk, block);
        if (step->followed == step->next->len) {
            close_step(&walk, block);
            g_array_set_size(trail, trail->len - 1);
            continue;
        }
        int to = g_array_index(step->next, int, step->followed++);
        if (to != BACK_TO_HEADER && !step_of(&walk, to)->next) {
            open_step(&walk, to);
            g_array_append_val(trail, to);
        }
    }
    for (guint i = 0; i < flow->loops[loop].blocks->len; i++)
        g_clear_pointer(&walk.steps[i].next, g_array_unref);
    return walk;
}

double hr_flow_count_paths(const struct hr_flow *flow, int loop) {
    struct walk walk = walk_loop(flow, loop, NULL);
    double paths = step_of(&walk, flow->loops[loop].header)->paths;
    g_free(walk.steps);
    return paths;
}

GArray *hr_flow_heaviest_path(const struct hr_flow *flow, int loop, const double *block_weights) {
    struct walk walk = walk_loop(flow, loop, block_weights);
    GArray *path = g_array_new(FALSE, FALSE, sizeof(int));
    for (int block = flow->loops[loop].header; block != BACK_TO_HEADER;
         block = step_of(&walk, block)->heaviest_next)
        g_array_append_val(path, block);
    g_free(walk.steps);
    return path;
}
