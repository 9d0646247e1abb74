/* The two trees of the placement view. */
#include "postproc/util/words.h"
#include "postproc/views/report/placement.h"

enum { TEXT_ROWS = 400, MAX_TREE_ROWS = 20000, MAX_RANGES = 6 };

static const char *const level_keys[HR_LEVEL_COUNT] = {"socket", "numa", "core", "pu"};

static const char *const level_names[HR_LEVEL_COUNT] = {"socket", "NUMA domain", "core", "PU"};

struct branch {
    const char *kind;
    int index, depth;
    double cpu_s, parent_s;
    char *name;
};

/* `tree` is an array of struct branch, from the top down. */
static void add_branch(GArray *tree, struct branch branch, const char *name, ...)
    G_GNUC_PRINTF(3, 4);
static void add_branch(GArray *tree, struct branch branch, const char *name, ...) {
    va_list arguments;
    va_start(arguments, name);
    branch.name = g_strdup_vprintf(name, arguments);
    va_end(arguments);
    g_array_append_val(tree, branch);
}

static void add_thread(GArray *tree, struct hr_thread row, int depth, double cpu_s,
                       double parent_s) {
    add_branch(tree,
               (struct branch){"thread", row.thread, depth, .cpu_s = cpu_s, .parent_s = parent_s},
               "rank %d thread %d (TID %d%s)", row.rank, row.thread, row.tid,
               row.role == HR_ROLE_MPI ? ", of MPI" : "");
}

/* One node's tree being written. */
struct walk {
    GArray *tree;
    const struct hr_node_placement *node;
    const struct hr_topology_pu *pus;
    bool folds;
    double *pu_s;     /* Parallel to `pus`. */
    GArray *pu_times; /* In tree order. */
    size_t next_pu_time;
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

static void add_pu_times(struct walk *walk, const struct hr_topology_pu *pu, int depth,
                         double parent_s) {
    for (; walk->next_pu_time < walk->pu_times->len; walk->next_pu_time++) {
        const struct hr_pu_time *pu_time =
            &g_array_index(walk->pu_times, struct hr_pu_time, walk->next_pu_time);
        if (pu_time->pu != pu)
            return;
        add_thread(walk->tree, hr_row_of(pu_time->thread->thread), depth, pu_time->cpu_s, parent_s);
    }
}

static void add_folded_cores(const struct walk *walk, struct span parent, bool allowed) {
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
    add_branch(walk->tree,
               (struct branch){allowed ? "idle" : "not_allowed", (int)cores->len, 1 + HR_LEVEL_CORE,
                               .cpu_s = 0, .parent_s = parent.cpu_s},
               "%s %s (%s)", hr_show_count(cores->len, "core").text,
               allowed ? "idle" : "not allowed", list);
}

static void add_level(struct walk *walk, int level, struct span parent) {
    for (struct span part = {.end = parent.begin}; part.end < parent.end;) {
        part = span_from(walk, level, part.end, parent.end);
        if (walk->folds && level == HR_LEVEL_CORE && part.cpu_s == 0)
            continue;
        const struct hr_topology_pu *pu = &walk->pus[part.begin];
        add_branch(walk->tree,
                   (struct branch){level_keys[level], pu->index[level], 1 + level,
                                   .cpu_s = part.cpu_s, .parent_s = parent.cpu_s},
                   "%s %d%s", level_names[level], pu->index[level],
                   part.allowed ? "" : " (not allowed)");
        if (level == HR_LEVEL_PU)
            add_pu_times(walk, pu, 2 + level, part.cpu_s);
        else
            add_level(walk, level + 1, part);
    }
    if (walk->folds && level == HR_LEVEL_CORE) {
        add_folded_cores(walk, parent, true);
        add_folded_cores(walk, parent, false);
    }
}

/* PUs that the node's topology lacks hang from the node itself. */
static void add_unlisted_pus(struct walk *walk) {
    const struct hr_pu_time *pu_times = (const void *)walk->pu_times->data;
    while (walk->next_pu_time < walk->pu_times->len) {
        int32_t os_index = pu_times[walk->next_pu_time].os_index;
        size_t end = walk->next_pu_time;
        double cpu_s = 0;
        for (; end < walk->pu_times->len && pu_times[end].os_index == os_index; end++)
            cpu_s += pu_times[end].cpu_s;
        add_branch(
            walk->tree,
            (struct branch){"pu", os_index, 1, .cpu_s = cpu_s, .parent_s = walk->node->cpu_s},
            os_index < 0 ? "other PUs" : "PU %d", os_index);
        for (; walk->next_pu_time < end; walk->next_pu_time++)
            add_thread(walk->tree, hr_row_of(pu_times[walk->next_pu_time].thread->thread), 2,
                       pu_times[walk->next_pu_time].cpu_s, cpu_s);
    }
}

static void add_parts_of_node(GArray *tree, const struct hr_node_placement *node, bool folds) {
    int pu_count = node->topology ? node->topology->counts[HR_LEVEL_PU] : 0;
    double *pu_s = g_new0(double, pu_count + 1);
    g_autoptr(GArray) pu_times = g_array_new(false, false, sizeof(struct hr_pu_time));
    struct walk walk = {tree,     node, node->topology ? node->topology->pus : NULL, folds, pu_s,
                        pu_times, 0};
    for (unsigned i = 0; i < node->threads->len; i++) {
        const struct hr_thread_placement *thread = node->threads->pdata[i];
        g_array_append_vals(pu_times, thread->pu_times, thread->pu_time_count);
        for (size_t j = 0; j < thread->pu_time_count && thread->pu_times[j].pu; j++)
            pu_s[thread->pu_times[j].pu - walk.pus] += thread->pu_times[j].cpu_s;
    }
    g_array_sort(pu_times, hr_compare_pu_times);
    add_level(&walk, HR_LEVEL_SOCKET, (struct span){0, pu_count, node->cpu_s, true});
    add_unlisted_pus(&walk);
    g_free(pu_s);
}

static void add_pus_of_thread(GArray *tree, const struct hr_thread_placement *thread) {
    for (const struct hr_pu_time *pu_time = thread->pu_times;
         pu_time < thread->pu_times + thread->pu_time_count; pu_time++) {
        struct branch branch = {"pu", pu_time->os_index, 3, .cpu_s = pu_time->cpu_s,
                                .parent_s = thread->cpu_s};
        if (pu_time->pu)
            add_branch(tree, branch, "PU %d (core %d, NUMA domain %d, socket %d)",
                       pu_time->os_index, pu_time->pu->index[HR_LEVEL_CORE],
                       pu_time->pu->index[HR_LEVEL_NUMA], pu_time->pu->index[HR_LEVEL_SOCKET]);
        else
            add_branch(tree, branch, pu_time->os_index < 0 ? "other PUs" : "PU %d",
                       pu_time->os_index);
    }
}

static void add_rank(GArray *tree, const struct hr_thread_placement *threads, double node_s) {
    const struct hr_run_rank *rank = threads->thread->rank;
    double rank_s = 0;
    for (size_t slot = 0; slot < rank->thread_count; slot++)
        rank_s += threads[slot].cpu_s;
    add_branch(tree,
               (struct branch){"rank", rank->row->rank, 1, .cpu_s = rank_s, .parent_s = node_s},
               "rank %d", rank->row->rank);
    for (const struct hr_thread_placement *thread = threads; thread < threads + rank->thread_count;
         thread++)
        if (thread->thread->counted || thread->cpu_s > 0) {
            add_thread(tree, hr_row_of(thread->thread), 2, thread->cpu_s, rank_s);
            add_pus_of_thread(tree, thread);
        }
}

static void add_ranks_of_node(GArray *tree, const struct hr_node_placement *node) {
    for (unsigned i = 0; i < node->threads->len; i++) {
        const struct hr_thread_placement *thread = node->threads->pdata[i];
        if (thread->thread->slot == 0)
            add_rank(tree, thread, node->cpu_s);
    }
}

void hr_note_unlisted_nodes(struct hr_section *table, const struct hr_placement *placement,
                            size_t listed) {
    if (listed < placement->node_count)
        hr_add_note(table, "Only the first %s are listed; --all lists every one.",
                    hr_show_count(listed, "node").text);
}

static struct hr_section *add_tree(const struct hr_run_model *run,
                                   const struct hr_view_options *options, bool by_thread,
                                   struct hr_document *document) {
    const struct hr_placement *placement = hr_placement_of(run);
    g_autoptr(GArray) tree = g_array_new(FALSE, FALSE, sizeof(struct branch));
    size_t nodes = 0;
    for (; !placement->missing && nodes < placement->node_count &&
           (options->every_node || tree->len < MAX_TREE_ROWS);
         nodes++) {
        const struct hr_node_placement *node = &placement->nodes[nodes];
        add_branch(tree,
                   (struct branch){"node", (int)nodes, 0, .cpu_s = node->cpu_s,
                                   .parent_s = placement->cpu_s},
                   "%s", node->host);
        if (by_thread)
            add_ranks_of_node(tree, node);
        else
            add_parts_of_node(tree, node, !options->idle_cores);
    }
    const struct branch *branches = (void *)tree->data;
    struct hr_section *table = hr_add_table(document, by_thread ? "topology_by_thread" : "topology",
                                            by_thread ? "Time by thread" : "Time by core",
                                            "Each row is a share of its parent", tree->len);
    table->text_rows = options->idle_cores && !by_thread ? 0 : TEXT_ROWS;
    HR_ADD_COLUMN(table, "name", hr_adopt_text(document, branches[row].name), "Where", HR_KIND_TEXT,
                  "A PU has its OS index; other parts are counted from 0 in the node", 0);
    HR_ADD_COLUMN(table, "depth", branches[row].depth, "Depth", HR_KIND_DEPTH, "Level in the tree",
                  0);
    HR_ADD_COLUMN(table, "share",
                  branches[row].parent_s > 0 ? branches[row].cpu_s / branches[row].parent_s : 0,
                  "Share", HR_KIND_SHARE, "Share of the CPU time of the row's parent", HR_BAR);
    HR_ADD_COLUMN(table, "cpu_s", branches[row].cpu_s, "CPU time", HR_KIND_SECONDS,
                  "Sampled CPU time", 0);
    HR_ADD_COLUMN(
        table, "kind", branches[row].kind, "Kind", HR_KIND_TEXT,
        "node, socket, numa, core, pu, rank, thread, or idle or not_allowed for folded cores",
        HR_DETAIL);
    HR_ADD_COLUMN(table, "index", hr_known(branches[row].index), "Index", HR_KIND_ID,
                  "Its number, or for folded cores how many they are", HR_DETAIL);
    if (!placement->missing)
        hr_note_unlisted_nodes(table, placement, nodes);
    return table;
}

struct hr_section *hr_add_topology_tree(const struct hr_run_model *run,
                                        const struct hr_view_options *options,
                                        struct hr_document *document) {
    return add_tree(run, options, false, document);
}

struct hr_section *hr_add_thread_tree(const struct hr_run_model *run,
                                      const struct hr_view_options *options,
                                      struct hr_document *document) {
    return add_tree(run, options, true, document);
}
