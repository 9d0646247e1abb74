#include "postproc/analysis/paths/site_callers.h"

#include "postproc/analysis/paths/times.h"
#include "postproc/analysis/run/mpi_weight.h"

#include <math.h>

enum { MAX_LEVELS = 8 };
/* A path with less of its site's time does not make the site a wrapper. */
static const double NOTICEABLE = 0.01;

/* The calls in user code that lead to a site, from the inside out. */
struct chain {
    struct hr_context calls[MAX_LEVELS];
    size_t length;
};

struct site {
    struct hr_group_key key;
    int64_t index;
};

/* A function that holds sites. One that several places call is a wrapper for all of them. */
struct holder {
    struct hr_group_key key;
    struct chain first;
    size_t shared; /* How many levels all its paths have in common. */
    bool is_seen, is_in_library, has_several;
};

/* A row of `calls` by its address, or of `lines` by its place in the source. */
struct call {
    struct hr_group_key key;
    struct hr_context own;
    const struct hr_context *first; /* The `own` of the first that was seen on the same line. */
};

struct pass {
    const struct hr_call_tree *tree;
    struct hr_groups *sites, *holders, *callers, *calls, *lines;
};

static bool is_user_code(const struct pass *pass, uint64_t module) {
    return hr_library_at(pass->tree->callees.catalogue, module)->category == HR_CATEGORY_USER;
}

static struct chain chain_of(const struct pass *pass, const struct hr_context *contexts,
                             const struct hr_mpi_path_time *call) {
    struct chain chain = {0};
    for (int32_t row = call->context; row >= 0 && chain.length < MAX_LEVELS;) {
        const struct hr_context *frame = &contexts[row];
        bool is_site = frame->module == call->site.module &&
                       (frame->offset == call->site.offset || row == call->context);
        if (!is_site && is_user_code(pass, frame->module))
            chain.calls[chain.length++] = *frame;
        row = frame->parent;
    }
    return chain;
}

static const struct hr_context *find_first_on_line(struct pass *pass,
                                                   const struct hr_context *context) {
    const struct hr_catalogue *catalogue = pass->tree->callees.catalogue;
    struct hr_source_frame frames[HR_MAX_SOURCE_FRAMES];
    size_t count = hr_source_frames_of(
        catalogue, context->module,
        hr_catalogue_location(catalogue, context->module, context->offset), frames);
    if (frames[count - 1].line <= 0)
        return context;
    uint64_t hash = 0; /* Of the lines through which it was inlined, too. */
    for (size_t i = 0; i < count; i++)
        hash = (hash * 1000003 + (uintptr_t)frames[i].routine) * 1000003 + (uint64_t)frames[i].line;
    struct call *line = hr_group_row(
        pass->lines, (struct hr_group_key){context->module, hash, frames[count - 1].line});
    return line->first = line->first ? line->first : context;
}

/* Compilers copy calls, as when they unroll a loop. One stands for all copies. */
static const struct hr_context *first_on_line(struct pass *pass, const struct hr_context *context) {
    if (context->kind != HR_CONTEXT_ADDRESS)
        return context;
    struct call *call =
        hr_group_row(pass->calls, (struct hr_group_key){context->module, context->offset, 0});
    if (!call->first) {
        call->own = *context;
        call->first = find_first_on_line(pass, &call->own);
    }
    return call->first;
}

/* A rare call that was moved to the start of its function may be any other. */
static bool differ(struct pass *pass, const struct hr_context *a, const struct hr_context *b) {
    return a->kind == HR_CONTEXT_ADDRESS && b->kind == HR_CONTEXT_ADDRESS &&
           (a->module != b->module || a->offset != b->offset) &&
           first_on_line(pass, a) != first_on_line(pass, b);
}

static void compare_path(struct pass *pass, struct holder *holder, const struct chain *chain,
                         const struct hr_mpi_path_time *call) {
    if (!(call->time_s >= NOTICEABLE * call->site.time_s))
        return;
    if (!holder->is_seen)
        *holder =
            (struct holder){holder->key, .first = *chain, .shared = MAX_LEVELS, .is_seen = true,
                            .is_in_library = !is_user_code(pass, call->site.module)};
    for (size_t i = 0; i < MIN(holder->shared, MIN(chain->length, holder->first.length)); i++)
        if (differ(pass, &chain->calls[i], &holder->first.calls[i])) {
            holder->shared = i;
            holder->has_several = true;
        }
}

static void add_path(struct pass *pass, struct holder *holder, const struct chain *chain,
                     const struct hr_mpi_path_time *call) {
    if (!holder->is_in_library && !holder->has_several)
        return;
    struct site *site =
        hr_group_row(pass->sites, (struct hr_group_key){call->site.module, call->site.offset,
                                                        call->site.function});
    site->index = site->index ? site->index : pass->sites->rows->len;
    const struct hr_context *frame = first_on_line(
        pass, &chain->calls[holder->is_in_library ? 0 : MIN(holder->shared, chain->length - 1)]);
    struct hr_site_caller *caller = hr_group_row(
        pass->callers, (struct hr_group_key){frame->module, frame->offset, site->index});
    caller->site = site->key;
    caller->time_s += call->time_s;
    caller->rank_s += hr_mpi_weight(pass->tree->run, call->site.rank) * call->time_s;
    const struct hr_call_site *row = &call->site;
    const struct hr_mpi_function *function = hr_run_mpi_function(pass->tree->run, row->function);
    if (strcmp(function->kind, "io") == 0)
        return;
    double transfer_share = row->transfer_s >= row->time_s ? 1 : row->transfer_s / row->time_s;
    caller->transfer_s += call->time_s * transfer_share;
    caller->waiting_s += call->time_s * (1 - transfer_share);
}

static void each_path(struct pass *pass,
                      void (*visit)(struct pass *, struct holder *, const struct chain *,
                                    const struct hr_mpi_path_time *)) {
    const struct hr_run_model *run = pass->tree->run;
    for (const struct hr_run_rank *rank = run->ranks; rank < run->ranks + run->rank_count; rank++) {
        size_t count = 0;
        g_autofree struct hr_context *contexts = hr_contexts_of(pass->tree, rank, &count);
        size_t call_count = 0;
        g_autofree struct hr_mpi_path_time *calls =
            hr_mpi_path_times(pass->tree, rank, &call_count);
        for (size_t i = 0; i < call_count; i++) {
            const struct hr_mpi_path_time *call = &calls[i];
            const struct hr_routine *routine = hr_compiled_routine_at(
                pass->tree->callees.catalogue, call->site.module, call->site.offset);
            struct hr_group_key key = {(uintptr_t)routine,
                                       routine->function ? 0 : call->site.offset, 0};
            struct chain chain = chain_of(pass, contexts, call);
            if (chain.length > 0)
                visit(pass, hr_group_row(pass->holders, key), &chain, call);
        }
    }
}

static void *find_callers(const struct hr_run_model *run) {
    g_autoptr(hr_groups) sites = hr_groups_new(sizeof(struct site));
    g_autoptr(hr_groups) holders = hr_groups_new(sizeof(struct holder));
    g_autoptr(hr_groups) calls = hr_groups_new(sizeof(struct call));
    g_autoptr(hr_groups) lines = hr_groups_new(sizeof(struct call));
    struct hr_groups *callers = hr_groups_new(sizeof(struct hr_site_caller));
    if (run->profile.mpi_paths.count == 0)
        return callers;
    struct pass pass = {hr_call_tree_of(run), sites, holders, callers, calls, lines};
    each_path(&pass, compare_path);
    each_path(&pass, add_path);
    hr_groups_sort(callers, offsetof(struct hr_site_caller, time_s));
    return callers;
}

const struct hr_groups *hr_site_callers_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "site callers", find_callers, (GDestroyNotify)hr_groups_free);
}

const struct hr_site_caller *hr_main_site_caller(const struct hr_run_model *run,
                                                 struct hr_group_key site, size_t member_offset) {
    const GPtrArray *callers = hr_site_callers_of(run)->rows;
    const struct hr_site_caller *largest = NULL;
    double most_s = 0;
    for (guint i = 0; i < callers->len; i++) {
        const struct hr_site_caller *caller = callers->pdata[i];
        double time_s = G_STRUCT_MEMBER(double, caller, member_offset);
        if (memcmp(&caller->site, &site, sizeof site) == 0 && time_s > most_s) {
            largest = caller;
            most_s = time_s;
        }
    }
    return largest;
}
