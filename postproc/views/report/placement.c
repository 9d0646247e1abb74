/* Where threads ran, where they were allowed to, and what was wrong with that. */
#include "postproc/views/report/placement_trees.h"
#include "postproc/views/report/views.h"

#include <math.h>

/* Idle PUs cost a profile nothing, so their rows could outgrow it by far. */
enum { MAX_PU_ROWS = 250000 };

static const char no_statistics[] = "the kernel keeps no scheduler statistics for threads.";

static const struct hr_field placement_fields[] = {
    {"affinity_stability", "Affinity stability", HR_KIND_SHARE,
     "Share of threads' time on their most used PU", 0},
    {"migrations", "Migrations", HR_KIND_COUNT, "Moves of counted threads from one PU to another",
     0},
    {"cores_used", "Cores used", HR_KIND_COUNT, "Those busy for a tenth of the run or more", 0},
    {"cores_free", "Cores free", HR_KIND_COUNT, "The others that the job was allowed", 0},
    {0}};

static void add_summary(const struct hr_placement *placement, struct hr_document *document) {
    struct hr_section *record = hr_add_record(
        document, "placement", "Placement", "How threads were spread over cores", placement_fields);
    bool cores_known = placement->cores_used + placement->cores_free > 0;
    hr_put_number(record, placement->stability);
    hr_put_known_integer(record, placement->migrations);
    hr_put_known_integer(record, cores_known ? (int64_t)placement->cores_used : -1);
    hr_put_known_integer(record, cores_known ? (int64_t)placement->cores_free : -1);
    hr_explain_null(record, "migrations", no_statistics);
    hr_explain_null(record, NULL,
                    placement->missing ? placement->missing
                                       : "the profile lacks the nodes' topology.");
    if (cores_known && placement->problem_count == 0)
        hr_add_note(record, "No threads share a core, are unbound or span NUMA domains.");
}

static const struct hr_field problem_fields[] = {
    {"title", "Problem", HR_KIND_TEXT, "What is wrong", 0},
    {"speedup", "Speedup", HR_KIND_SPEEDUP, "If the worst hit thread had never waited for a PU",
     HR_ESTIMATE},
    {"evidence", "Evidence", HR_KIND_TEXT, "What was measured", 0},
    {"advice", "Advice", HR_KIND_TEXT, "What to change", 0},
    {"kind", "Kind", HR_KIND_TEXT, "shared_core, oversubscribed, displaced, unbound or spans_numa",
     HR_DETAIL},
    {"threads", "Threads", HR_KIND_COUNT, "Counted threads that it affects", HR_DETAIL},
    {"cost_s", "Cost", HR_KIND_SECONDS, "The longest that one of them was ready but not running",
     HR_DETAIL},
    {0}};

static void add_problems(const struct hr_placement *placement, struct hr_document *document) {
    struct hr_section *cards = hr_add_table(document, "placement_problems", "Placement problems",
                                            "What is wrong with where threads ran", problem_fields);
    cards->shape = HR_CARDS;
    for (size_t i = 0; i < placement->problem_count; i++) {
        const struct hr_misplacement *problem = &placement->problems[i];
        hr_put_text(cards, problem->title);
        hr_put_number(cards, problem->speedup);
        hr_put_text(cards, problem->evidence);
        hr_put_text(cards, problem->advice);
        hr_put_text(cards, problem->key);
        hr_put_integer(cards, (int64_t)problem->threads);
        hr_put_number(cards, problem->cost_s);
    }
}

static const struct hr_field node_fields[] = {
    {"host", "Node", HR_KIND_TEXT, "Its name", 0},
    {"cores", "Cores", HR_KIND_COUNT, "In the machine", 0},
    {"pus", "PUs", HR_KIND_COUNT, "In the machine", 0},
    {"allowed", "Allowed PUs", HR_KIND_TEXT, "Those that the job's cpuset allows", 0},
    {"cores_allowed", "Allowed cores", HR_KIND_COUNT, "Cores with an allowed PU", 0},
    {"cores_used", "Used", HR_KIND_COUNT, "Cores busy for a tenth of the run or more", 0},
    {"cores_free", "Free", HR_KIND_COUNT, "The other allowed cores", 0},
    {0}};

static void add_nodes(const struct hr_placement *placement, struct hr_document *document) {
    struct hr_section *table =
        hr_add_table(document, "node_placement", "Nodes",
                     "What each has, and what the job was allowed", node_fields);
    table->text_rows = 16;
    for (const struct hr_node_placement *node = placement->nodes;
         node < placement->nodes + placement->node_count; node++) {
        bool known = node->topology && node->topology->counts[HR_LEVEL_PU] > 0;
        hr_put_text(table, node->host);
        hr_put_known_integer(table, known ? node->topology->counts[HR_LEVEL_CORE] : -1);
        hr_put_known_integer(table, known ? node->topology->counts[HR_LEVEL_PU] : -1);
        hr_put_known_text(table, node->row ? node->row->allowed : "");
        hr_put_known_integer(table, node->allowed ? node->allowed->counts[HR_LEVEL_CORE] : -1);
        hr_put_known_integer(table, node->cores_used);
        hr_put_known_integer(table, node->cores_free);
    }
    hr_explain_null(table, NULL, "the profile lacks the node's topology, or its samples.");
}

static const struct hr_field thread_fields[] = {
    {"rank", "Rank", HR_KIND_ID, "Rank in MPI_COMM_WORLD", 0},
    {"thread", "Thread", HR_KIND_ID, "0 is the main thread", 0},
    {"host", "Node", HR_KIND_TEXT, "Where it ran", HR_OPTIONAL},
    {"binding", "Binding", HR_KIND_TEXT, "PUs that it was last allowed on", 0},
    {"affinity_stability", "Stability", HR_KIND_SHARE, "Share of its time on its most used PU", 0},
    {"migrations", "Migrations", HR_KIND_COUNT, "Moves from one PU to another", 0},
    {"runnable_s", "Waited for a PU", HR_KIND_SECONDS,
     "Time ready to run while another task had its PU", 0},
    {"rank_binding", "Rank's binding", HR_KIND_TEXT, "PUs that its process was started on",
     HR_OPTIONAL},
    {0}};

static void add_threads(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_placement *placement = hr_placement_of(run);
    struct hr_section *table = hr_add_table(document, "thread_placement", "Bindings",
                                            "For each counted thread", thread_fields);
    table->text_rows = 32;
    for (size_t i = 0; i < run->thread_count; i++) {
        const struct hr_run_thread *thread = &run->threads[i];
        if (!thread->counted)
            continue;
        hr_put_integer(table, thread->row->rank);
        hr_put_integer(table, thread->row->thread);
        hr_put_text(table, thread->rank->row->host);
        hr_put_known_text(table, thread->row->binding);
        hr_put_number(table, placement->threads[i].stability);
        hr_put_known_integer(table, thread->row->migrations);
        hr_put_number(table, thread->row->runnable_s);
        hr_put_known_text(table, thread->rank->row->binding);
    }
    hr_explain_null(table, "affinity_stability", "the thread has no samples.");
    hr_explain_null(table, "migrations", no_statistics);
    hr_explain_null(table, "runnable_s", no_statistics);
}

static const struct hr_field pu_fields[] = {
    {"host", "Node", HR_KIND_TEXT, "Its name", 0},
    {"socket", "Socket", HR_KIND_ID, "Counted from 0 in the node", 0},
    {"numa", "NUMA domain", HR_KIND_ID, "Counted from 0 in the node", 0},
    {"core", "Core", HR_KIND_ID, "Counted from 0 in the node", 0},
    {"pu", "PU", HR_KIND_ID, "OS index", 0},
    {"busy", "Busy", HR_KIND_SHARE, "The job's sampled CPU time there, over the elapsed time", 0},
    {"threads", "Threads", HR_KIND_COUNT, "Counted threads with a sample there", 0},
    {"allowed", "Allowed", HR_KIND_FLAG, "Whether the job's cpuset allows it", 0},
    {0}};

static void put_pus(struct hr_section *table, const struct hr_node_placement *node,
                    double elapsed_s) {
    const struct hr_topology *topology = node->topology;
    struct {
        double cpu_s;
        int threads;
    } *uses = g_malloc0_n(topology->counts[HR_LEVEL_PU] + 1, sizeof *uses);
    for (unsigned i = 0; i < node->threads->len; i++) {
        const struct hr_thread_placement *thread = node->threads->pdata[i];
        for (size_t j = 0; j < thread->stay_count && thread->stays[j].pu; j++) {
            uses[thread->stays[j].pu - topology->pus].cpu_s += thread->stays[j].cpu_s;
            uses[thread->stays[j].pu - topology->pus].threads += thread->thread->counted;
        }
    }
    for (int pu = 0; pu < topology->counts[HR_LEVEL_PU]; pu++) {
        hr_put_text(table, node->host);
        for (int level = 0; level < HR_LEVEL_COUNT; level++)
            hr_put_known_integer(table, topology->pus[pu].index[level]);
        hr_put_number(table, node->cpu_s > 0 ? uses[pu].cpu_s / elapsed_s : NAN);
        hr_put_known_integer(table, node->cpu_s > 0 ? uses[pu].threads : -1);
        hr_put_known_integer(table, node->allowed ? node->allowed->has[pu] : -1);
    }
    g_free(uses);
}

static void add_pus(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_placement *placement = hr_placement_of(run);
    struct hr_section *table = hr_add_table(document, "pus", "Processing units",
                                            "Every PU of every node, idle or not", pu_fields);
    table->data_only = true;
    for (size_t i = 0; hr_has_room_for_node(run, table, i, MAX_PU_ROWS); i++)
        if (placement->nodes[i].topology)
            put_pus(table, &placement->nodes[i], run->elapsed_s);
    hr_explain_null(table, "busy", "the node has no samples.");
}

void hr_view_placement(const struct hr_run_model *run, struct hr_document *document) {
    if (document->sections->len == 0)
        document->csv_table = "thread_placement";
    add_summary(hr_placement_of(run), document);
    add_problems(hr_placement_of(run), document);
    add_nodes(hr_placement_of(run), document);
    add_threads(run, document);
    hr_add_topology_tree(run, document);
    hr_add_thread_tree(run, document);
    add_pus(run, document);
}
