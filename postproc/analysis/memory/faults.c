#include "postproc/analysis/memory/faults.h"

#include "postproc/analysis/memory/usage.h"
#include "postproc/analysis/paths/gpu.h"
#include "postproc/analysis/paths/times.h"
#include "postproc/analysis/run/rows.h"
#include "postproc/analysis/system/stays.h"
#include "postproc/symbols/allocations.h"
#include "postproc/util/paths.h"

#include <math.h>

/* Faults count as repeated only if the kernel's counts leave room for this share of them. */
static const double LEAST_REPEATED = 0.1;

struct tally {
    const struct hr_run_model *run;
    const struct hr_call_tree *tree;
    struct hr_page_faults *faults;
    GHashTable *mapping_calls; /* From the number of each to its name. */
    GHashTable *touchers;      /* Routines that are on the path of some page fault. */
    uint8_t *roles;            /* For each node, that of the outermost allocator on its path. */
    /* Of the rank that is being summed. */
    const struct hr_run_rank *rank;
    bool may_repeat;
};

double hr_memory_costs_sum(const struct hr_memory_costs *costs) {
    double sum = 0;
    for (int cost = 0; cost < HR_MEMORY_COST_COUNT; cost++)
        sum += costs->cost_s[cost];
    return sum;
}

static void keep_top(const struct hr_memory_line *line, enum hr_memory_cost cost,
                     const struct hr_memory_line **top) {
    if (line->costs.cost_s[cost] > (*top ? (*top)->costs.cost_s[cost] : 0))
        *top = line;
}

const struct hr_memory_line *hr_top_memory_line(const struct hr_page_faults *faults,
                                                enum hr_memory_cost cost,
                                                enum hr_memory_deed deed) {
    const struct hr_memory_line *top = NULL;
    for (size_t i = 0; i < faults->lines->rows->len; i++) {
        const struct hr_memory_line *line = faults->lines->rows->pdata[i];
        if (line->deed == deed)
            keep_top(line, cost, &top);
    }
    return top;
}

struct hr_memory_site hr_top_memory_site(const struct hr_page_faults *faults,
                                         enum hr_memory_cost cost) {
    g_autoptr(GHashTable) sites = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    struct hr_memory_site top = {0};
    for (size_t i = 0; i < faults->lines->rows->len; i++) {
        const struct hr_memory_line *line = faults->lines->rows->pdata[i];
        struct hr_memory_site *site = g_hash_table_lookup(sites, line->place.function);
        if (!site) {
            site = g_new0(struct hr_memory_site, 1);
            g_hash_table_insert(sites, (void *)line->place.function, site);
        }
        site->time_s += line->costs.cost_s[cost];
        keep_top(line, cost, &site->top);
        keep_top(line, cost, &site->by_deed[line->deed]);
        if (site->time_s > top.time_s)
            top = *site;
    }
    return top;
}

double hr_fault_count(const struct hr_run_model *run, size_t rank) {
    const struct hr_rank_memory *memory = &hr_memory_usage_of(run)->ranks[rank];
    g_autofree struct hr_memory_bin *bins = hr_bins_of(memory);
    double count = memory->bin_count ? 0 : NAN;
    for (size_t bin = 0; bin < memory->bin_count; bin++)
        count += (double)bins[bin].faults;
    return count;
}

/* A sample is judged by the kernel's peak for the process, which can stem from its launcher. */
static bool may_repeat(const struct hr_rank_memory *rank) {
    g_autofree struct hr_memory_bin *bins = hr_bins_of(rank);
    double peak = 0, faults = 0, repeated = 0;
    for (size_t i = 0; rank->row && rank->row->page_bytes > 0 && i < rank->bin_count; i++) {
        const struct hr_memory_bin *bin = &bins[i];
        double new_pages = fmax((double)bin->most_bytes - peak, 0) / (double)rank->row->page_bytes;
        faults += (double)bin->faults;
        repeated += fmax((double)bin->faults - new_pages, 0);
        peak = fmax(peak, (double)bin->most_bytes);
    }
    return repeated >= LEAST_REPEATED * faults;
}

struct hr_source_place hr_place_in_routine(const struct hr_routine *routine, const char *file,
                                           int line) {
    return (struct hr_source_place){.module = routine->library->name,
                                    .function = *routine->parent ? routine->parent : routine->name,
                                    .file = *file ? file : NULL,
                                    .line = line};
}

static const char *symbol_of(const struct hr_routine *routine) {
    return routine->function && routine->function->symbol ? routine->function->symbol : "";
}

static uint8_t *find_roles(const struct hr_call_tree *tree) {
    uint8_t *roles = g_new0(uint8_t, tree->node_count);
    for (size_t node = HR_CALL_ROOT + 1; node < tree->node_count; node++) {
        const struct hr_routine *routine = tree->nodes[node].routine;
        roles[node] = roles[tree->nodes[node].parent];
        if (roles[node] == HR_NO_ALLOCATOR)
            roles[node] =
                hr_allocator_role_of(*symbol_of(routine) ? symbol_of(routine) : routine->name);
    }
    return roles;
}

static void find_touchers(struct tally *tally) {
    const struct hr_call_node *nodes = tally->tree->nodes;
    g_autofree bool *seen = g_new0(bool, tally->tree->node_count);
    HR_SCAN(row, tally->run, path_times) {
        uint32_t node = row->activity == HR_FAULTS && row->state == HR_USEFUL
                            ? hr_place_of_time(tally->tree, row).node
                            : HR_CALL_ROOT;
        if (tally->roles[node] != HR_NO_ALLOCATOR)
            continue;
        for (; node != HR_CALL_ROOT && !seen[node]; node = nodes[node].parent) {
            seen[node] = true;
            g_hash_table_add(tally->touchers, (void *)nodes[node].routine);
        }
    }
}

/* The line that calls the place's function, if that is known. */
static struct hr_path_place caller_of(const struct tally *tally, const struct hr_path_time *row,
                                      struct hr_path_place place) {
    struct hr_source_frame frames[HR_MAX_SOURCE_FRAMES];
    size_t count = hr_source_frames_of(tally->tree->callees.catalogue, place.location->module,
                                       place.location, frames);
    if (count > 1) {
        place.user = frames[count - 2].routine;
        place.file = frames[count - 2].file;
        place.line = frames[count - 2].line;
        return place;
    }
    struct hr_path_place caller = place;
    bool was_met = false; /* Frames of a library or of its templates may come first. */
    for (int32_t context = row->context;
         context >= 0 && !(was_met && caller.location != place.location);
         context = hr_parent_of_context(tally->tree, tally->rank, context)) {
        caller = hr_place_of_context(tally->tree, row->rank, context);
        was_met |= caller.location == place.location;
    }
    return caller;
}

/* The one line in a program's own wrapper of malloc or free says nothing, but its caller does. */
static struct hr_path_place past_wrapper(const struct tally *tally, const struct hr_path_time *row,
                                         struct hr_path_place place) {
    if (!place.location || g_hash_table_contains(tally->touchers, place.user))
        return place;
    struct hr_path_place caller = caller_of(tally, row, place);
    caller.node = place.node;
    return caller.location && g_hash_table_contains(tally->touchers, caller.user) ? caller : place;
}

/* A container's constructor, or its growth, that was not inlined. */
static bool fills_container(const struct hr_call_tree *tree, uint32_t node,
                            const struct hr_routine *user) {
    for (; node != HR_CALL_ROOT && tree->nodes[node].routine != user;
         node = tree->nodes[node].parent) {
        const char *name = tree->nodes[node].routine->name;
        if (strstr(name, "::vector<") &&
            (strstr(name, ">::vector(") || strstr(name, ">::_M_default_append") ||
             strstr(name, ">::_M_realloc_") || strstr(name, ">::__append")))
            return true;
    }
    return false;
}

/* A function that ends in a call of free has left the stack by then, so the path has its name but
 * only its caller's line. */
static const struct hr_routine *tail_caller(const struct tally *tally, struct hr_path_place place) {
    const struct hr_call_node *nodes = tally->tree->nodes;
    const struct hr_routine *routine =
        nodes[nodes[hr_library_entry(tally->tree, place.node)].parent].routine;
    int32_t callee = place.location ? place.location->callee : -1;
    bool has_left = callee >= 0 && routine != place.user && !hr_is_system_header(routine->file) &&
                    routine->function == &tally->run->profile.functions.rows[callee];
    return has_left && g_hash_table_contains(tally->touchers, routine) ? routine : NULL;
}

static void add_to_line(struct tally *tally, const struct hr_stay *stay, enum hr_memory_deed deed,
                        enum hr_memory_cost cost) {
    struct hr_path_place place = hr_place_of_stay(tally->run, stay);
    const struct hr_routine *ended = deed == HR_LINE_FREES ? tail_caller(tally, place) : NULL;
    if (ended)
        place = (struct hr_path_place){place.node, ended, .file = ended->file};
    else if (deed != HR_LINE_TOUCHES)
        place = past_wrapper(tally, &stay->row, place);
    const struct hr_routine *routine =
        place.user ? place.user : tally->tree->nodes[place.node].routine;
    struct hr_group_key key = {(uintptr_t)routine, g_str_hash(place.file),
                               (int64_t)place.line * HR_DEED_COUNT + deed};
    struct hr_memory_line *line = hr_group_row(tally->faults->lines, key);
    line->costs.cost_s[cost] += stay->time_s;
    line->fills_container |= fills_container(tally->tree, place.node, routine);
    if (line->place.function && stay->time_s <= line->node_s)
        return;
    line->deed = deed;
    line->ends_routine = ended != NULL;
    line->routine = routine;
    line->node = place.node;
    line->node_s = stay->time_s;
    line->place = hr_place_in_routine(routine, place.file, place.line);
    if (!place.line && place.location && routine->function &&
        place.location->offset >= routine->function->offset) {
        line->place.offset = place.location->offset;
        line->place.offset_in_function = place.location->offset - routine->function->offset;
    }
}

static bool passes_through(const struct hr_call_tree *tree, uint32_t node, const char *prefix) {
    while (node != HR_CALL_ROOT && !g_str_has_prefix(tree->nodes[node].routine->name, prefix))
        node = tree->nodes[node].parent;
    return node != HR_CALL_ROOT;
}

/* An older free leaves the stack before it unmaps, so only the call itself can tell. */
static bool calls_kernel_itself(const struct hr_profile *profile, const struct hr_path_place *place,
                                const char *call) {
    int32_t callee = place->location ? place->location->callee : -1;
    return callee >= 0 && g_str_has_prefix(profile->functions.rows[callee].symbol, call);
}

/* The interpreter's own frames are not in a path, so its calls seem to come from a line of Python.
 */
static bool is_interpreters(const struct hr_call_tree *tree, const struct hr_path_place *place) {
    const struct hr_routine *caller = tree->nodes[tree->nodes[place->node].parent].routine;
    return hr_is_python_file(caller->library->name);
}

static enum hr_memory_deed add_mapping(struct tally *tally, const struct hr_stay *stay,
                                       const struct hr_path_place *place, const char *call) {
    struct hr_page_faults *faults = tally->faults;
    bool by_allocator = tally->roles[place->node] != HR_NO_ALLOCATOR || g_str_equal(call, "brk");
    if (by_allocator)
        faults->by_allocator_s += stay->time_s;
    else if (calls_kernel_itself(&tally->run->profile, place, call))
        faults->by_program_s += stay->time_s;
    else if (is_interpreters(tally->tree, place))
        faults->by_python_s += stay->time_s;
    if (passes_through(tally->tree, place->node, "malloc_trim"))
        faults->trimming_s += stay->time_s;
    if (stay->row.thread != 0 && g_str_equal(call, "munmap"))
        faults->workers_unmap_s += stay->time_s;
    return g_str_equal(call, "munmap") || g_str_equal(call, "madvise") ? HR_LINE_FREES
                                                                       : HR_LINE_MAPS;
}

static void add_bulk_writes(struct tally *tally, const struct hr_stay *stay, uint32_t node) {
    const char *name = tally->tree->nodes[node].routine->name;
    if (!strstr(name, "memset") && !strstr(name, "memcpy") && !strstr(name, "memmove"))
        return;
    if (stay->row.activity == HR_COMPUTES)
        tally->faults->bulk_computing_s += stay->time_s;
    else if (stay->row.activity == HR_FAULTS && stay->row.repeated && tally->may_repeat)
        tally->faults->bulk_refaults_s += stay->time_s;
}

static void add_stay(struct tally *tally, const struct hr_stay *stay) {
    const struct hr_path_time *row = &stay->row;
    const char *call = g_hash_table_lookup(tally->mapping_calls, GINT_TO_POINTER(row->system_call));
    struct hr_path_place place = hr_place_of_time(tally->tree, row);
    enum hr_allocator_role role = tally->roles[place.node];
    enum hr_memory_deed deed = HR_LINE_TOUCHES;
    enum hr_memory_cost cost = HR_ALLOCATOR;
    add_bulk_writes(tally, stay, place.node);
    if (row->activity == HR_FAULTS) {
        bool repeats = row->repeated && tally->may_repeat;
        cost = repeats ? HR_REFAULTS : HR_FIRST_TOUCH;
    } else if (row->activity == HR_CALLS_SYSTEM && call) {
        cost = HR_MAPPING;
        deed = add_mapping(tally, stay, &place, call);
    } else if (row->activity != HR_COMPUTES || role == HR_NO_ALLOCATOR) {
        return;
    }
    if (role != HR_NO_ALLOCATOR)
        deed = role == HR_ALLOCATES ? HR_LINE_ALLOCATES : HR_LINE_FREES;
    hr_add_to_threads(tally->run, stay, stay->time_s, tally->faults->thread_s[cost]);
    tally->faults->all.cost_s[cost] += stay->time_s;
    add_to_line(tally, stay, deed, cost);
}

static int more_costly_first(const void *left, const void *right) {
    double a = hr_memory_costs_sum(&(*(struct hr_memory_line *const *)left)->costs);
    double b = hr_memory_costs_sum(&(*(struct hr_memory_line *const *)right)->costs);
    return (a < b) - (a > b);
}

static void add_rank(struct tally *tally, size_t index) {
    const struct hr_run_model *run = tally->run;
    tally->rank = &run->ranks[index];
    tally->may_repeat = may_repeat(&hr_memory_usage_of(run)->ranks[index]);
    size_t count = 0;
    g_autofree struct hr_path_time *rows = hr_path_times_of(tally->tree, tally->rank, &count);
    for (const struct hr_path_time *row = rows; row < rows + count; row++) {
        if (row->state != HR_USEFUL || row->activity == HR_IS_BLOCKED || !(row->time_s > 0))
            continue;
        struct hr_stay stay = hr_stay_of_row(run, tally->rank, row);
        if (stay.counted && stay.time_s > 0 && !hr_is_under_gpu(run, row))
            add_stay(tally, &stay);
    }
}

static void add_rows(const struct hr_run_model *run, struct hr_page_faults *faults) {
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    g_autoptr(GHashTable) calls = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) touchers = g_hash_table_new(NULL, NULL);
    g_autofree uint8_t *roles = find_roles(tree);
    struct tally tally = {run, tree, faults, calls, touchers, .roles = roles};
    HR_EACH(call, &run->profile, system_calls)
        if (call->family == HR_CALL_MEMORY && call->number >= 0)
            g_hash_table_insert(calls, GINT_TO_POINTER(call->number), (void *)call->name);
    find_touchers(&tally);
    for (size_t rank = 0; rank < run->rank_count; rank++)
        add_rank(&tally, rank);
    g_ptr_array_sort(faults->lines->rows, more_costly_first);
}

static void *new_faults(const struct hr_run_model *run) {
    struct hr_page_faults *faults = g_new0(struct hr_page_faults, 1);
    for (int cost = 0; cost < HR_MEMORY_COST_COUNT; cost++)
        faults->thread_s[cost] = g_new0(double, run->thread_count);
    faults->lines = hr_groups_new(sizeof(struct hr_memory_line));
    faults->missing = hr_why_no_activities(run);
    if (!faults->missing)
        faults->missing = hr_call_tree_of(run)->missing;
    if (!faults->missing)
        add_rows(run, faults);
    for (int cost = 0; faults->missing && cost < HR_MEMORY_COST_COUNT; cost++)
        faults->all.cost_s[cost] = NAN;
    return faults;
}

static void free_faults(void *pointer) {
    struct hr_page_faults *faults = pointer;
    for (int cost = 0; cost < HR_MEMORY_COST_COUNT; cost++)
        g_free(faults->thread_s[cost]);
    hr_groups_free(faults->lines);
    g_free(faults);
}

const struct hr_page_faults *hr_page_faults_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "page faults", new_faults, free_faults);
}
