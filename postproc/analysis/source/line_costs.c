#include "postproc/analysis/source/line_costs.h"

#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/paths/times.h"
#include "postproc/analysis/run/mpi_weight.h"
#include "postproc/analysis/run/place.h"
#include "postproc/analysis/run/rows.h"

struct costing {
    const struct hr_profile *profile;
    const struct hr_catalogue *catalogue;
    const struct hr_call_tree *tree;
    struct hr_line_costs *result;
    GHashTable *by_name;  /* Module and file name to struct hr_costed_file. */
    GHashTable *recorded; /* The same to the row of /source_files. */
    GHashTable *by_text;  /* Checksum and file name to struct hr_costed_file. */
    GPtrArray **chains;   /* For each location its lines, outermost first; NULL until needed. */
    bool *has_paths;      /* For each rank. */
    const bool *wanted;
};

static char *file_key(uint64_t module, const char *file) {
    return g_strdup_printf("%" G_GUINT64_FORMAT " %s", module, file);
}

static struct hr_costed_file *file_of(struct costing *costing, uint64_t module, const char *name) {
    g_autofree char *key = file_key(module, name);
    struct hr_costed_file *file = g_hash_table_lookup(costing->by_name, key);
    if (file)
        return file;
    const struct hr_source_file unread = {module, name, "", HR_SOURCE_UNREAD};
    const struct hr_source_file *recorded = g_hash_table_lookup(costing->recorded, key);
    recorded = recorded ? recorded : &unread;
    g_autofree char *text_key = g_strconcat(recorded->md5, " ", name, NULL);
    file = *recorded->md5 ? g_hash_table_lookup(costing->by_text, text_key) : NULL;
    if (!file) {
        file = g_new(struct hr_costed_file, 1);
        *file = (struct hr_costed_file){*recorded, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
        g_ptr_array_add(costing->result->files, file);
        g_hash_table_insert(costing->by_text, g_steal_pointer(&text_key), file);
    }
    g_hash_table_insert(costing->by_name, g_steal_pointer(&key), file);
    return file;
}

static struct hr_line_cost *line_of(struct costing *costing, uint64_t module,
                                    const struct hr_source_frame *frame) {
    if (frame->line <= 0 || !*frame->file)
        return NULL;
    struct hr_costed_file *file = file_of(costing, module, frame->file);
    struct hr_line_cost *line = g_hash_table_lookup(file->lines, GINT_TO_POINTER(frame->line));
    if (!line) {
        line = g_new(struct hr_line_cost, 1);
        *line = (struct hr_line_cost){.file = file, .line = frame->line, .routine = frame->routine};
        g_hash_table_insert(file->lines, GINT_TO_POINTER(frame->line), line);
    }
    if (costing->wanted && costing->wanted[frame->routine - costing->catalogue->routines]) {
        line->is_wanted = true;
        line->routine = frame->routine;
    }
    return line;
}

/* Never empty. A frame whose line is unknown has NULL. */
static const GPtrArray *chain_of(struct costing *costing, const struct hr_location *location) {
    GPtrArray **chain = &costing->chains[location - costing->profile->locations.rows];
    if (!*chain) {
        struct hr_source_frame frames[HR_MAX_SOURCE_FRAMES];
        size_t count = hr_source_frames_of(costing->catalogue, location->module, location, frames);
        *chain = g_ptr_array_sized_new((guint)count);
        for (size_t i = 0; i < count; i++)
            g_ptr_array_add(*chain, line_of(costing, location->module, &frames[i]));
    }
    return *chain;
}

static const GPtrArray *chain_at(struct costing *costing, uint64_t module, uint64_t offset) {
    const struct hr_location *location = hr_catalogue_location(costing->catalogue, module, offset);
    return location ? chain_of(costing, location) : NULL;
}

static struct hr_line_cost *own_line(struct costing *costing, const struct hr_location *location) {
    const GPtrArray *chain = location ? chain_of(costing, location) : NULL;
    return chain ? chain->pdata[chain->len - 1] : NULL;
}

/* The line by which other views name a call. */
static struct hr_line_cost *site_line(struct costing *costing, const struct hr_location *call) {
    if (!call)
        return NULL;
    const GPtrArray *chain = chain_of(costing, call);
    int32_t kept = hr_outside_headers(costing->profile, call).inlined_call;
    guint frames = chain->len;
    for (int32_t row = call->inlined_call; row != kept && frames > 1; frames--)
        row = costing->profile->inlined_calls.rows[row].caller;
    return chain->pdata[frames - 1];
}

static void add_samples(struct costing *costing, const struct hr_functions *functions) {
    const struct hr_profile *profile = costing->profile;
    HR_EACH(location, profile, locations) {
        double self_s = functions->locations[location - profile->locations.rows].exact_s;
        struct hr_line_cost *line = self_s > 0 ? own_line(costing, location) : NULL;
        if (line)
            line->self_s += self_s;
    }
    HR_SCAN(sample, costing->tree->run, samples) {
        if (!sample->caller_module || sample->state != HR_USEFUL)
            continue;
        struct hr_line_cost *line =
            site_line(costing, hr_catalogue_location(costing->catalogue, sample->caller_module,
                                                     sample->caller_offset));
        if (line)
            line->library_s += sample->cpu_s;
    }
}

/* A row of one rank's /contexts. Links are rows, or -1. */
struct node {
    const GPtrArray *chain;         /* NULL if it has no exact address. */
    double own_s;                   /* CPU time outside MPI that ends here. */
    double cpu_s, mpi_s, blocked_s; /* With all that lies below. */
    double mpi_weight;
    int parent, first_child, next_sibling;
};

static void enter(const struct node *node) {
    for (guint i = 0; node->chain && i < node->chain->len; i++) {
        struct hr_line_cost *line = node->chain->pdata[i];
        if (!line)
            continue;
        /* A line's own time is no callee's, even where the line has called itself. */
        line->callee_s -= i == node->chain->len - 1 ? node->own_s : 0;
        if (line->on_path++)
            continue;
        line->callee_s += node->cpu_s;
        line->mpi_s += node->mpi_s;
        line->mpi_rank_s += node->mpi_weight * node->mpi_s;
        line->blocked_s += node->blocked_s;
    }
}

static void leave(const struct node *node) {
    for (guint i = 0; node->chain && i < node->chain->len; i++)
        if (node->chain->pdata[i])
            ((struct hr_line_cost *)node->chain->pdata[i])->on_path--;
}

/* Depth first and without recursion, as a file may hold a path of any length. */
static void walk(const struct node *nodes, int root) {
    for (int at = root; at >= 0;) {
        enter(&nodes[at]);
        int next = nodes[at].first_child;
        for (; next < 0 && at >= 0; at = nodes[at].parent) {
            leave(&nodes[at]);
            next = nodes[at].next_sibling;
        }
        at = next;
    }
}

static void add_up(struct node *nodes, int count) {
    for (int i = count - 1; i >= 0; i--) { /* Children come after their parents. */
        if (nodes[i].parent < 0) {
            walk(nodes, i);
            continue;
        }
        struct node *parent = &nodes[nodes[i].parent];
        parent->cpu_s += nodes[i].cpu_s;
        parent->mpi_s += nodes[i].mpi_s;
        parent->blocked_s += nodes[i].blocked_s;
        nodes[i].next_sibling = parent->first_child;
        parent->first_child = i;
    }
}

/* For MPI time of which no more than the call site is known. */
static void add_at_site(struct costing *costing, int32_t rank, uint64_t module, uint64_t offset,
                        double time_s) {
    struct node node = {.chain = chain_at(costing, module, offset),
                        .mpi_s = time_s,
                        .mpi_weight = hr_mpi_weight(costing->tree->run, rank)};
    enter(&node);
    leave(&node);
}

static void add_path_time(struct costing *costing, const struct hr_path_time *time,
                          struct node *node) {
    /* An idle thread works for no line, wherever its last region was. */
    if (time->state == HR_MPI || time->state == HR_IDLE || time->state == HR_MPI_IDLE)
        return;
    if (time->activity != HR_IS_BLOCKED) {
        node->cpu_s = node->own_s += time->time_s;
        return;
    }
    node->blocked_s += time->time_s;
    costing->result->blocked_s += time->time_s;
    struct hr_line_cost *line = site_line(costing, hr_place_of_time(costing->tree, time).location);
    if (line)
        line->blocked_site_s += time->time_s;
}

static void add_rank_paths(struct costing *costing, const struct hr_context *contexts, int count) {
    const struct hr_run_rank *rank = hr_run_rank(costing->tree->run, contexts->rank);
    double mpi_weight = hr_mpi_weight(costing->tree->run, contexts->rank);
    g_autofree struct node *nodes = g_new(struct node, count);
    for (int i = 0; i < count; i++)
        nodes[i] =
            (struct node){.chain = contexts[i].kind == HR_CONTEXT_ADDRESS
                                       ? chain_at(costing, contexts[i].module, contexts[i].offset)
                                       : NULL,
                          .mpi_weight = mpi_weight,
                          .parent = contexts[i].parent,
                          .first_child = -1,
                          .next_sibling = -1};
    size_t time_count = 0;
    g_autofree struct hr_path_time *times = hr_path_times_of(costing->tree, rank, &time_count);
    for (size_t i = 0; i < time_count; i++)
        add_path_time(costing, &times[i], &nodes[times[i].context]);
    size_t call_count = 0;
    g_autofree struct hr_mpi_path_time *mpi_times =
        hr_mpi_path_times(costing->tree, rank, &call_count);
    for (size_t i = 0; i < call_count; i++) {
        const struct hr_mpi_path_time *time = &mpi_times[i];
        if (time->context >= 0)
            nodes[time->context].mpi_s += time->time_s;
        else
            add_at_site(costing, time->site.rank, time->site.module, time->site.offset,
                        time->time_s);
    }
    add_up(nodes, count);
    costing->has_paths[rank - costing->tree->run->ranks] = true;
}

static void add_paths(struct costing *costing) {
    const struct hr_call_tree *tree = costing->tree;
    for (size_t rank = 0; !tree->missing && rank < tree->run->rank_count; rank++) {
        size_t count = 0;
        g_autofree struct hr_context *contexts =
            hr_contexts_of(tree, &tree->run->ranks[rank], &count);
        if (contexts)
            add_rank_paths(costing, contexts, (int)count);
    }
}

static void add_mpi_sites(struct costing *costing) {
    const struct hr_run_model *run = costing->tree->run;
    HR_SCAN(site, run, mpi_sites) {
        if (!costing->has_paths[hr_run_rank(run, site->rank) - run->ranks])
            add_at_site(costing, site->rank, site->module, site->offset, site->time_s);
        struct hr_line_cost *line = site_line(
            costing, hr_catalogue_location(costing->catalogue, site->module, site->offset));
        if (line)
            line->mpi_site_s += hr_mpi_weight(run, site->rank) * site->time_s;
    }
}

static void free_file(void *data) {
    struct hr_costed_file *file = data;
    g_hash_table_unref(file->lines);
    g_free(file);
}

struct hr_line_costs hr_line_costs(const struct hr_run_model *run, const bool *wanted) {
    const struct hr_profile *profile = &run->profile;
    struct hr_line_costs result = {g_ptr_array_new_with_free_func(free_file), 0};
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) recorded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree GPtrArray **chains = g_new0(GPtrArray *, profile->locations.count);
    g_autofree bool *has_paths = g_new0(bool, run->rank_count);
    struct costing costing = {profile,
                              hr_catalogue_of(run),
                              hr_call_tree_of(run),
                              &result,
                              by_name,
                              recorded,
                              by_text,
                              chains,
                              has_paths,
                              wanted};
    HR_EACH(row, profile, source_files)
        g_hash_table_insert(recorded, file_key(row->module, row->file), row);
    add_samples(&costing, hr_functions_of(run));
    add_paths(&costing);
    if (run->timed)
        add_mpi_sites(&costing);
    for (size_t i = 0; i < profile->locations.count; i++)
        g_clear_pointer(&chains[i], g_ptr_array_unref);
    return result;
}
