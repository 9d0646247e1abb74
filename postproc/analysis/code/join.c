#include "postproc/analysis/code/join.h"

#include "postproc/util/sums.h"
#include "postproc/util/words.h"

#include <math.h>

const char hr_no_counts_because[] =
    "that needs exact counts: run `headroom count` on the same build, and give its profile to "
    "`headroom report --counts`";

struct joined {
    struct hr_run_model *other; /* NULL if the counts are the run's own. */
    struct hr_exact_counts *counts;
    char *doubt;
    bool other_work;
};

static void free_joined(gpointer data) {
    struct joined *joined = data;
    hr_counts_free(joined->counts);
    g_clear_pointer(&joined->other, hr_run_free);
    g_free(joined->doubt);
    g_free(joined);
}

static void *own_counts(const struct hr_run_model *run) {
    struct joined *joined = g_new0(struct joined, 1);
    if (run->profile.executions.count)
        joined->counts = hr_counts_new(&run->profile, &run->profile);
    return joined;
}

static const struct joined *joined_to(const struct hr_run_model *run) {
    return hr_run_cached(run, "counts", own_counts, free_joined);
}

const struct hr_run_model *hr_counted_run(const struct hr_run_model *run) {
    return joined_to(run)->other ? joined_to(run)->other : run;
}

const struct hr_exact_counts *hr_run_counts(const struct hr_run_model *run) {
    return joined_to(run)->counts;
}

const char *hr_run_counts_doubt(const struct hr_run_model *run) { return joined_to(run)->doubt; }

bool hr_counts_fit_times(const struct hr_run_model *run) { return !joined_to(run)->other_work; }

/* What follows the program in a command line, without quotes. The caller frees it. */
static char *arguments_of(const char *command) {
    g_auto(GStrv) words = NULL;
    return g_shell_parse_argv(command, NULL, &words, NULL) ? g_strjoinv(" ", words + 1)
                                                           : g_strdup(command);
}

static void compare_runs(const struct hr_run_model *run, struct joined *joined) {
    const struct hr_run *other = joined->other->info;
    g_autofree char *timed = arguments_of(run->info->command);
    g_autofree char *counted = arguments_of(other->command);
    joined->other_work = true;
    if (!joined->other->complete || !run->complete) {
        joined->doubt = g_strdup("The timed or the counted run did not reach its end, so there are "
                                 "no rates or times for each call.");
    } else if (strcmp(timed, counted) != 0) {
        joined->doubt = g_strdup_printf("The counts are of `%s`, and the timed run had other "
                                        "arguments, so there are no rates or times for each call.",
                                        other->command);
    } else {
        joined->other_work = false;
        if (other->ranks != run->info->ranks)
            joined->doubt = g_strdup_printf(
                "The counts are of %s. Rates and times for each call hold only if those did the "
                "same work in all.",
                hr_show_count((size_t)other->ranks, "rank").text);
    }
}

static bool read_joined(const struct hr_run_model *run, const char *path, struct joined *joined,
                        struct hr_error *error) {
    if (!run->timed)
        return hr_fail(error, "%s is a count profile: name the timed one, and this after --counts",
                       run->path);
    joined->other = hr_run_load(path, HR_READ_ALL, error);
    if (!joined->other)
        return false;
    joined->other->user_code = run->user_code;
    if (!joined->other->profile.calls.count)
        return hr_fail(error, "%s holds no counts; `headroom count` makes such a profile", path);
    joined->counts = hr_counts_new(&run->profile, &joined->other->profile);
    HR_EACH(module, &run->profile, modules)
        if (module->is_program && !hr_counts_module(joined->counts, module->module))
            return hr_fail(error, "%s is not of the build of %s that was timed; count that build",
                           path, module->path);
    compare_runs(run, joined);
    return true;
}

bool hr_run_join_counts(struct hr_run_model *run, const char *path, struct hr_error *error) {
    struct joined *joined = g_new0(struct joined, 1);
    g_datalist_set_data_full(&run->cache, "counts", joined, free_joined);
    return read_joined(run, path, joined, error);
}

static const struct hr_routine_counts UNKNOWN = {-1, NAN, NAN};

/* An array parallel to the routines of the run's catalogue. */
static void *count_routines(const struct hr_run_model *run) {
    const struct hr_catalogue *catalogue = hr_catalogue_of(run);
    struct hr_routine_counts *all = g_new(struct hr_routine_counts, catalogue->routine_count);
    for (size_t i = 0; i < catalogue->routine_count; i++)
        all[i] = UNKNOWN;
    HR_EACH(row, &run->profile, calls) {
        int64_t *calls =
            &all[hr_compiled_routine_at(catalogue, row->module, row->offset) - catalogue->routines]
                 .calls;
        if (row->calls >= 0)
            *calls = hr_saturating_add(MAX(*calls, 0), row->calls);
    }
    HR_EACH(function, &run->profile, functions) {
        struct hr_routine_counts *sum =
            &all[catalogue->routine_of_function[function - run->profile.functions.rows]];
        struct hr_work_done done = hr_counts_work(hr_run_counts(run), function->module,
                                                  function->offset, (uint64_t)function->size_bytes);
        sum->instructions = done.instructions + (isnan(sum->instructions) ? 0 : sum->instructions);
        sum->flops = done.flops + (isnan(sum->flops) ? 0 : sum->flops);
    }
    return all;
}

struct hr_routine_counts hr_counts_of_routine(const struct hr_run_model *run,
                                              const struct hr_routine *routine) {
    const struct hr_run_model *counted = hr_counted_run(run);
    if (!counted->profile.calls.count || routine->only_inlined)
        return UNKNOWN;
    if (counted != run) {
        /* What MPI and the system's libraries do depends on timing, which counting changes. */
        bool repeats = routine->function && (routine->category == HR_CATEGORY_USER ||
                                             routine->category == HR_CATEGORY_MATHS);
        const struct hr_module *module =
            repeats ? hr_counts_module(hr_run_counts(run), routine->function->module) : NULL;
        if (!module)
            return UNKNOWN;
        routine = hr_compiled_routine_at(hr_catalogue_of(counted), module->module,
                                         routine->function->offset);
        if (!routine->function)
            return UNKNOWN;
    }
    const struct hr_routine_counts *all =
        hr_run_cached(counted, "routine counts", count_routines, g_free);
    return all[routine - hr_catalogue_of(counted)->routines];
}
