/* Where threads ran, where they were allowed to, and what was wrong with that. */
#include "postproc/views/report/placement.h"

#include "postproc/analysis/machine/misplacement.h"

#include <math.h>

/* Idle PUs cost a profile nothing, so their rows could outgrow it by far. */
enum { MAX_PU_ROWS = 250000 };

static const char no_statistics[] = "the kernel keeps no scheduler statistics for threads.";

static bool knows_cores(const struct hr_placement *placement) {
    return placement->cores_used + placement->cores_free > 0;
}

void hr_add_placement_columns(struct hr_section *section, const struct hr_placement *placements) {
    HR_ADD_COLUMN(section, "affinity_stability", placements[row].stability, "Affinity stability",
                  HR_KIND_SHARE, "Share of threads' time on their most used PU", 0);
    HR_ADD_COLUMN(section, "migrations", hr_known(placements[row].migrations), "Migrations",
                  HR_KIND_COUNT, "Moves of counted threads from one PU to another", 0);
    HR_ADD_COLUMN(section, "cores_used",
                  knows_cores(&placements[row]) ? (double)placements[row].cores_used : NAN,
                  "Cores used", HR_KIND_COUNT, "Those busy for a tenth of the run or more", 0);
    HR_ADD_COLUMN(section, "cores_free",
                  knows_cores(&placements[row]) ? (double)placements[row].cores_free : NAN,
                  "Cores free", HR_KIND_COUNT, "The others that the job was allowed", 0);
    const char *missing = section->row_count ? placements->missing : NULL;
    const char *why = missing ? missing : "the profile lacks the nodes' topology.";
    hr_explain_null(section, "affinity_stability", why);
    hr_explain_null(section, "migrations", no_statistics);
    hr_explain_null(section, "cores_used", why);
    hr_explain_null(section, "cores_free", why);
}

static void add_summary(const struct hr_placement *placement, struct hr_document *document) {
    struct hr_section *record =
        hr_add_record(document, "placement", "Placement", "How threads were spread over cores");
    hr_add_placement_columns(record, placement);
    double remote_share = NAN;
    for (size_t i = 0; i < placement->problem_count; i++)
        remote_share = fmax(remote_share, placement->problems[i].remote_share);
    HR_ADD_COLUMN(record, "remote_share", remote_share, "Outside the main domain", HR_KIND_SHARE,
                  "Of the time of a rank that spans NUMA domains", 0);
    if (knows_cores(placement) && placement->problem_count == 0)
        hr_add_note(record, "No threads share a core, are unbound or span NUMA domains.");
}

static void add_problems(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_placement *placement = hr_placement_of(run);
    const struct hr_misplacement *problems = placement->problems;
    struct hr_section *cards =
        hr_add_table(document, "placement_problems", "Placement problems",
                     "What is wrong with where threads ran", placement->problem_count);
    cards->shape = HR_CARDS;
    HR_ADD_COLUMN(cards, "title", problems[row].title, "Problem", HR_KIND_TEXT, "What is wrong", 0);
    HR_ADD_COLUMN(cards, "speedup",
                  run->complete ? hr_cost_of_problem(run, &problems[row]).speedup : NAN, "Speedup",
                  HR_KIND_SPEEDUP, "If the worst hit thread had never waited for a PU",
                  HR_ESTIMATE);
    HR_ADD_COLUMN(cards, "evidence", problems[row].evidence, "Evidence", HR_KIND_TEXT,
                  "What was measured", 0);
    HR_ADD_COLUMN(cards, "advice", problems[row].advice, "Advice", HR_KIND_TEXT, "What to change",
                  0);
    HR_ADD_COLUMN(cards, "kind", problems[row].key, "Kind", HR_KIND_TEXT,
                  "shared_core, oversubscribed, displaced, unbound or spans_numa", HR_DETAIL);
    HR_ADD_COLUMN(cards, "threads", problems[row].threads, "Threads", HR_KIND_COUNT,
                  "Counted threads that it affects", HR_DETAIL);
    HR_ADD_COLUMN(cards, "cost_s", problems[row].cost_s, "Cost", HR_KIND_SECONDS,
                  "The longest that one of them was ready but not running", HR_DETAIL);
}

static int64_t count_of(const struct hr_topology *topology, enum hr_level level) {
    return topology && topology->counts[HR_LEVEL_PU] > 0 ? topology->counts[level]
                                                         : HR_NULL_INTEGER;
}

static void add_nodes(const struct hr_placement *placement, struct hr_document *document) {
    const struct hr_node_placement *nodes = placement->nodes;
    struct hr_section *table =
        hr_add_table(document, "node_placement", "Nodes",
                     "What each has, and what the job was allowed", placement->node_count);
    table->text_rows = 16;
    HR_ADD_COLUMN(table, "host", nodes[row].host, "Node", HR_KIND_TEXT, "Its name", 0);
    HR_ADD_COLUMN(table, "cores", count_of(nodes[row].topology, HR_LEVEL_CORE), "Cores",
                  HR_KIND_COUNT, "In the machine", 0);
    HR_ADD_COLUMN(table, "pus", count_of(nodes[row].topology, HR_LEVEL_PU), "PUs", HR_KIND_COUNT,
                  "In the machine", 0);
    HR_ADD_COLUMN(table, "allowed", nodes[row].row ? hr_known_text(nodes[row].row->allowed) : NULL,
                  "Allowed PUs", HR_KIND_TEXT, "Those that the job's cpuset allows", 0);
    HR_ADD_COLUMN(table, "cores_allowed",
                  nodes[row].allowed ? nodes[row].allowed->counts[HR_LEVEL_CORE] : HR_NULL_INTEGER,
                  "Allowed cores", HR_KIND_COUNT, "Cores with an allowed PU", 0);
    HR_ADD_COLUMN(table, "cores_used", hr_known(nodes[row].cores_used), "Used", HR_KIND_COUNT,
                  "Cores busy for a tenth of the run or more", 0);
    HR_ADD_COLUMN(table, "cores_free", hr_known(nodes[row].cores_free), "Free", HR_KIND_COUNT,
                  "The other allowed cores", 0);
    hr_explain_null(table, NULL, "the profile lacks the node's topology, or its samples.");
}

static void add_threads(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_placement *placement = hr_placement_of(run);
    g_autoptr(GPtrArray) counted = g_ptr_array_new();
    for (size_t i = 0; i < run->thread_count; i++)
        if (run->threads[i].counted)
            g_ptr_array_add(counted, &run->threads[i]);
    const struct hr_run_thread **threads = (void *)counted->pdata;
    struct hr_section *table = hr_add_table(document, "thread_placement", "Bindings",
                                            "For each counted thread", counted->len);
    table->text_rows = 32;
    table->abridging.in_json = true;
    HR_ADD_COLUMN(table, "rank", threads[row]->rank->row->rank, "Rank", HR_KIND_ID,
                  "Rank in MPI_COMM_WORLD", 0);
    HR_ADD_COLUMN(table, "thread", threads[row]->slot, "Thread", HR_KIND_ID, "0 is the main thread",
                  0);
    HR_ADD_COLUMN(table, "host", threads[row]->rank->row->host, "Node", HR_KIND_TEXT,
                  "Where it ran", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "binding", hr_known_text(hr_row_of(threads[row]).binding), "Binding",
                  HR_KIND_TEXT, "PUs that it was last allowed on", 0);
    HR_ADD_COLUMN(table, "affinity_stability",
                  placement->threads[threads[row] - run->threads].stability, "Stability",
                  HR_KIND_SHARE, "Share of its time on its most used PU", 0);
    HR_ADD_COLUMN(table, "migrations", hr_known(hr_row_of(threads[row]).migrations), "Migrations",
                  HR_KIND_COUNT, "Moves from one PU to another", 0);
    HR_ADD_COLUMN(table, "runnable_s", hr_row_of(threads[row]).runnable_s, "Waited for a PU",
                  HR_KIND_SECONDS, "Time ready to run while another task had its PU", 0);
    HR_ADD_COLUMN(table, "rank_binding", hr_known_text(threads[row]->rank->row->binding),
                  "Rank's binding", HR_KIND_TEXT, "PUs that its process was started on",
                  HR_OPTIONAL);
    hr_explain_null(table, "affinity_stability", "the thread has no samples.");
    hr_explain_null(table, "migrations", no_statistics);
    hr_explain_null(table, "runnable_s", no_statistics);
}

struct pu_use {
    const struct hr_node_placement *node;
    const int32_t *index; /* By enum hr_level. */
    int64_t allowed;
    double cpu_s;
    int threads;
};

static void list_pus(GArray *list, const struct hr_node_placement *node) {
    const struct hr_topology *topology = node->topology;
    size_t first = list->len;
    for (int pu = 0; pu < topology->counts[HR_LEVEL_PU]; pu++) {
        struct pu_use use = {node, topology->pus[pu].index,
                             .allowed = node->allowed ? node->allowed->has[pu] : HR_NULL_INTEGER};
        g_array_append_val(list, use);
    }
    for (unsigned i = 0; i < node->threads->len; i++) {
        const struct hr_thread_placement *thread = node->threads->pdata[i];
        for (size_t j = 0; j < thread->pu_time_count && thread->pu_times[j].pu; j++) {
            struct pu_use *use = &g_array_index(list, struct pu_use,
                                                first + (thread->pu_times[j].pu - topology->pus));
            use->cpu_s += thread->pu_times[j].cpu_s;
            use->threads += thread->thread->counted;
        }
    }
}

static void add_pus(const struct hr_run_model *run, const struct hr_view_options *options,
                    struct hr_document *document) {
    const struct hr_placement *placement = hr_placement_of(run);
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(struct pu_use));
    size_t nodes = 0;
    for (; nodes < placement->node_count && (options->every_node || list->len < MAX_PU_ROWS);
         nodes++)
        if (placement->nodes[nodes].topology)
            list_pus(list, &placement->nodes[nodes]);
    const struct pu_use *uses = (void *)list->data;
    struct hr_section *table = hr_add_table(document, "pus", "Processing units",
                                            "Every PU of every node, idle or not", list->len);
    table->data_only = true;
    table->abridging.group = "host";
    HR_ADD_COLUMN(table, "host", uses[row].node->host, "Node", HR_KIND_TEXT, "Its name", 0);
    HR_ADD_COLUMN(table, "socket", hr_known(uses[row].index[HR_LEVEL_SOCKET]), "Socket", HR_KIND_ID,
                  "Counted from 0 in the node", 0);
    HR_ADD_COLUMN(table, "numa", hr_known(uses[row].index[HR_LEVEL_NUMA]), "NUMA domain",
                  HR_KIND_ID, "Counted from 0 in the node", 0);
    HR_ADD_COLUMN(table, "core", hr_known(uses[row].index[HR_LEVEL_CORE]), "Core", HR_KIND_ID,
                  "Counted from 0 in the node", 0);
    HR_ADD_COLUMN(table, "pu", hr_known(uses[row].index[HR_LEVEL_PU]), "PU", HR_KIND_ID, "OS index",
                  0);
    /* The kernel's clocks are read just outside the window, which shows in a very short one. */
    HR_ADD_COLUMN(
        table, "busy", uses[row].node->cpu_s > 0 ? fmin(uses[row].cpu_s / run->elapsed_s, 1) : NAN,
        "Busy", HR_KIND_SHARE, "The job's sampled CPU time there, over the elapsed time", 0);
    HR_ADD_COLUMN(table, "threads", uses[row].node->cpu_s > 0 ? uses[row].threads : HR_NULL_INTEGER,
                  "Threads", HR_KIND_COUNT, "Counted threads with a sample there", 0);
    HR_ADD_COLUMN(table, "allowed", uses[row].allowed, "Allowed", HR_KIND_FLAG,
                  "Whether the job's cpuset allows it", 0);
    hr_explain_null(table, "busy", "the node has no samples.");
    hr_note_unlisted_nodes(table, placement, nodes);
}

void hr_view_placement(const struct hr_run_model *run, const struct hr_view_options *options,
                       struct hr_document *document) {
    add_summary(hr_placement_of(run), document);
    add_problems(run, document);
    add_nodes(hr_placement_of(run), document);
    add_threads(run, document);
    hr_add_topology_tree(run, options, document);
    hr_add_thread_tree(run, options, document);
    add_pus(run, options, document);
}
