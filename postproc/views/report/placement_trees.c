#include "postproc/views/report/placement_trees.h"

#include "postproc/util/words.h"

enum { TEXT_ROWS = 400, MAX_TREE_ROWS = 20000, MAX_RANGES = 6 };

static const char *const level_keys[HR_LEVEL_COUNT] = {"socket", "numa", "core", "pu"};
static const char *const level_names[HR_LEVEL_COUNT] = {"socket", "NUMA domain", "core", "PU"};

static const struct hr_field tree_fields[] = {
    {"name", "Where", HR_KIND_TEXT,
     "A PU has its OS index; other parts are counted from 0 in the node", 0},
    {"depth", "Depth", HR_KIND_DEPTH, "Level in the tree", 0},
    {"share", "Share", HR_KIND_SHARE, "Share of the CPU time of the row's parent", HR_BAR},
    {"cpu_s", "CPU time", HR_KIND_SECONDS, "Sampled CPU time", 0},
    {"kind", "Kind", HR_KIND_TEXT,
     "node, socket, numa, core, pu, rank, thread, or idle or not_allowed for folded cores",
     HR_DETAIL},
    {"index", "Index", HR_KIND_ID, "Its number, or for folded cores how many they are", HR_DETAIL},
    {0}};

/* Follows the row's name. */
static void finish_row(struct hr_section *tree, int depth, double cpu_s, double parent_s,
                       const char *kind, int index) {
    hr_put_integer(tree, depth);
    hr_put_number(tree, parent_s > 0 ? cpu_s / parent_s : 0);
    hr_put_number(tree, cpu_s);
    hr_put_text(tree, kind);
    hr_put_known_integer(tree, index);
}

static void put_thread(struct hr_section *tree, const struct hr_thread *row, int depth,
                       double cpu_s, double parent_s) {
    hr_put_format(tree, "rank %d thread %d (TID %d%s)", row->rank, row->thread, row->tid,
                  row->role == HR_ROLE_MPI ? ", of MPI" : "");
    finish_row(tree, depth, cpu_s, parent_s, "thread", row->thread);
}

/* One node's tree being written. */
struct walk {
    struct hr_section *tree;
    const struct hr_node_placement *node;
    const struct hr_topology_pu *pus;
    bool folds;
    double *pu_s;  /* Parallel to `pus`. */
    GArray *stays; /* In tree order. */
    size_t next_stay;
};

/* Some neighbouring PUs in tree order. */
struct span {
    int begin, end;
    double cpu_s;
    bool allowed;
};

/* The object at `level` that starts with PU `begin`. */
static struct span span_from(const struct walk *walk, int level, int begin, int limit) {
    struct span span = {begin, begin, 0, !walk->node->allowed};
    for (; span.end < limit && walk->pus[span.end].index[level] == walk->pus[begin].index[level];
         span.end++) {
        span.cpu_s += walk->pu_s[span.end];
        span.allowed = span.allowed || walk->node->allowed->has[span.end];
    }
    return span;
}

static void put_stays(struct walk *walk, const struct hr_topology_pu *pu, int depth,
                      double parent_s) {
    for (; walk->next_stay < walk->stays->len; walk->next_stay++) {
        const struct hr_stay *stay = &g_array_index(walk->stays, struct hr_stay, walk->next_stay);
        if (stay->pu != pu)
            return;
        put_thread(walk->tree, stay->thread->thread->row, depth, stay->cpu_s, parent_s);
    }
}

static void put_folded_cores(const struct walk *walk, struct span parent, bool allowed) {
    g_autoptr(GArray) cores = g_array_new(false, false, sizeof(int32_t));
    for (struct span core = {.end = parent.begin}; core.end < parent.end;) {
        core = span_from(walk, HR_LEVEL_CORE, core.end, parent.end);
        if (core.cpu_s == 0 && core.allowed == allowed)
            g_array_append_val(cores, walk->pus[core.begin].index[HR_LEVEL_CORE]);
    }
    if (cores->len == 0)
        return;
    g_autofree char *list =
        hr_show_ranges(&g_array_index(cores, int32_t, 0), cores->len, MAX_RANGES);
    hr_put_format(walk->tree, "%s %s (%s)", hr_show_count(cores->len, "core").text,
                  allowed ? "idle" : "not allowed", list);
    finish_row(walk->tree, 1 + HR_LEVEL_CORE, 0, parent.cpu_s, allowed ? "idle" : "not_allowed",
               (int)cores->len);
}

static void put_level(struct walk *walk, int level, struct span parent) {
    for (struct span part = {.end = parent.begin}; part.end < parent.end;) {
        part = span_from(walk, level, part.end, parent.end);
        if (walk->folds && level == HR_LEVEL_CORE && part.cpu_s == 0)
            continue;
        const struct hr_topology_pu *pu = &walk->pus[part.begin];
        hr_put_format(walk->tree, "%s %d%s", level_names[level], pu->index[level],
                      part.allowed ? "" : " (not allowed)");
        finish_row(walk->tree, 1 + level, part.cpu_s, parent.cpu_s, level_keys[level],
                   pu->index[level]);
        if (level == HR_LEVEL_PU)
            put_stays(walk, pu, 2 + level, part.cpu_s);
        else
            put_level(walk, level + 1, part);
    }
    if (walk->folds && level == HR_LEVEL_CORE) {
        put_folded_cores(walk, parent, true);
        put_folded_cores(walk, parent, false);
    }
}

/* PUs that the node's topology lacks hang from the node itself. */
static void put_unlisted_pus(struct walk *walk) {
    const struct hr_stay *stays = (const void *)walk->stays->data;
    while (walk->next_stay < walk->stays->len) {
        int32_t os_index = stays[walk->next_stay].os_index;
        size_t end = walk->next_stay;
        double cpu_s = 0;
        for (; end < walk->stays->len && stays[end].os_index == os_index; end++)
            cpu_s += stays[end].cpu_s;
        hr_put_format(walk->tree, os_index < 0 ? "other PUs" : "PU %d", os_index);
        finish_row(walk->tree, 1, cpu_s, walk->node->cpu_s, "pu", os_index);
        for (; walk->next_stay < end; walk->next_stay++)
            put_thread(walk->tree, stays[walk->next_stay].thread->thread->row, 2,
                       stays[walk->next_stay].cpu_s, cpu_s);
    }
}

static void put_parts_of_node(struct hr_section *tree, const struct hr_node_placement *node,
                              bool folds) {
    int pu_count = node->topology ? node->topology->counts[HR_LEVEL_PU] : 0;
    double *pu_s = g_new0(double, pu_count + 1);
    g_autoptr(GArray) stays = g_array_new(false, false, sizeof(struct hr_stay));
    struct walk walk = {tree,  node, node->topology ? node->topology->pus : NULL, folds, pu_s,
                        stays, 0};
    for (unsigned i = 0; i < node->threads->len; i++) {
        const struct hr_thread_placement *thread = node->threads->pdata[i];
        g_array_append_vals(stays, thread->stays, thread->stay_count);
        for (size_t j = 0; j < thread->stay_count && thread->stays[j].pu; j++)
            pu_s[thread->stays[j].pu - walk.pus] += thread->stays[j].cpu_s;
    }
    g_array_sort(stays, hr_compare_stays);
    put_level(&walk, HR_LEVEL_SOCKET, (struct span){0, pu_count, node->cpu_s, true});
    put_unlisted_pus(&walk);
    g_free(pu_s);
}

bool hr_has_room_for_node(const struct hr_run_model *run, struct hr_section *table, size_t node,
                          size_t max_rows) {
    if (node == run->hosts->len)
        return false;
    if (run->show_every_node || hr_row_count(table) < max_rows)
        return true;
    hr_add_note(table, "Only the first %s are listed; --all lists every one.",
                hr_show_count(node, "node").text);
    return false;
}

static void put_node(struct hr_section *tree, const struct hr_placement *placement, size_t node) {
    hr_put_text(tree, placement->nodes[node].host);
    finish_row(tree, 0, placement->nodes[node].cpu_s, placement->cpu_s, "node", (int)node);
}

void hr_add_topology_tree(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_placement *placement = hr_placement_of(run);
    struct hr_section *tree = hr_add_table(document, "topology", "Time by core",
                                           "Each row is a share of its parent", tree_fields);
    tree->text_rows = run->show_idle_cores ? 0 : TEXT_ROWS;
    for (size_t i = 0; !placement->missing && hr_has_room_for_node(run, tree, i, MAX_TREE_ROWS);
         i++) {
        put_node(tree, placement, i);
        put_parts_of_node(tree, &placement->nodes[i], !run->show_idle_cores);
    }
}

static void put_pus_of_thread(struct hr_section *tree, const struct hr_thread_placement *thread) {
    for (const struct hr_stay *stay = thread->stays; stay < thread->stays + thread->stay_count;
         stay++) {
        if (stay->pu)
            hr_put_format(tree, "PU %d (core %d, NUMA domain %d, socket %d)", stay->os_index,
                          stay->pu->index[HR_LEVEL_CORE], stay->pu->index[HR_LEVEL_NUMA],
                          stay->pu->index[HR_LEVEL_SOCKET]);
        else
            hr_put_format(tree, stay->os_index < 0 ? "other PUs" : "PU %d", stay->os_index);
        finish_row(tree, 3, stay->cpu_s, thread->cpu_s, "pu", stay->os_index);
    }
}

static void put_rank(struct hr_section *tree, const struct hr_thread_placement *threads,
                     double node_s) {
    const struct hr_run_rank *rank = threads->thread->rank;
    double rank_s = 0;
    for (size_t slot = 0; slot < rank->thread_count; slot++)
        rank_s += threads[slot].cpu_s;
    hr_put_format(tree, "rank %d", rank->row->rank);
    finish_row(tree, 1, rank_s, node_s, "rank", rank->row->rank);
    for (const struct hr_thread_placement *thread = threads; thread < threads + rank->thread_count;
         thread++)
        if (thread->thread->counted || thread->cpu_s > 0) {
            put_thread(tree, thread->thread->row, 2, thread->cpu_s, rank_s);
            put_pus_of_thread(tree, thread);
        }
}

void hr_add_thread_tree(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_placement *placement = hr_placement_of(run);
    struct hr_section *tree = hr_add_table(document, "topology_by_thread", "Time by thread",
                                           "Each row is a share of its parent", tree_fields);
    tree->text_rows = TEXT_ROWS;
    for (size_t i = 0; !placement->missing && hr_has_room_for_node(run, tree, i, MAX_TREE_ROWS);
         i++) {
        const struct hr_node_placement *node = &placement->nodes[i];
        put_node(tree, placement, i);
        for (unsigned j = 0; j < node->threads->len; j++) {
            const struct hr_thread_placement *thread = node->threads->pdata[j];
            if (thread->thread->row->thread == 0)
                put_rank(tree, thread, node->cpu_s);
        }
    }
}
