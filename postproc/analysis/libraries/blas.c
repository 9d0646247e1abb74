/* A tuned BLAS does its arithmetic in kernels with names of their own, and its dgemm only checks
 * the arguments. So a dgemm that has the loops in itself is a plain one, whatever file holds it. */
#include "postproc/analysis/libraries/blas.h"

#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/libraries/blas_shapes.h"
#include "postproc/analysis/libraries/sampled_code.h"
#include "postproc/symbols/blas_names.h"

#include <fnmatch.h>

static enum hr_blas_kind tuned_kind(const char *name) {
    static const struct {
        const char *pattern;
        enum hr_blas_kind kind;
    } marks[] = {{"lib*openblas*", HR_BLAS_OPENBLAS},
                 {"[sdcz]gemm_kernel*", HR_BLAS_OPENBLAS},
                 {"blas_memory_alloc", HR_BLAS_OPENBLAS},
                 {"blas_thread_server", HR_BLAS_OPENBLAS},
                 {"exec_blas*", HR_BLAS_OPENBLAS},
                 {"libblis*", HR_BLAS_BLIS},
                 {"bli_*", HR_BLAS_BLIS},
                 {"libmkl_*", HR_BLAS_MKL},
                 {"mkl_blas_*", HR_BLAS_MKL},
                 {"lib*atlas*", HR_BLAS_ATLAS},
                 {"ATL_*", HR_BLAS_ATLAS}};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (fnmatch(marks[i].pattern, name, 0) == 0)
            return marks[i].kind;
    return HR_BLAS_NONE;
}

static enum hr_blas_kind *kind_at(const struct hr_catalogue *catalogue, const struct hr_blas *blas,
                                  uint64_t module) {
    return &blas->kinds[hr_library_at(catalogue, module) - catalogue->libraries];
}

static void mark_tuned(const struct hr_catalogue *catalogue, struct hr_blas *blas) {
    for (size_t i = 0; i < catalogue->library_count; i++)
        /* Debian's BLIS is a libblas.so.3 without any of its own symbols. */
        blas->kinds[i] = g_pattern_match_simple("*/blis*/libblas*", catalogue->libraries[i].path)
                             ? HR_BLAS_BLIS
                             : tuned_kind(catalogue->libraries[i].name);
    HR_EACH(function, catalogue->profile, functions) {
        enum hr_blas_kind *kind = kind_at(catalogue, blas, function->module);
        if (!*kind && !strchr(function->symbol, '@')) /* A stub leads to another library. */
            *kind = tuned_kind(function->symbol);
    }
}

static void add_times(const struct hr_run_model *run, struct hr_blas *blas) {
    const struct hr_profile *profile = &run->profile;
    const struct hr_functions *functions = hr_functions_of(run);
    HR_EACH(location, profile, locations) {
        const struct hr_location_time *time =
            &functions->locations[location - profile->locations.rows];
        if (location->function < 0 || !(time->cpu_s > time->kernel_s))
            continue;
        if (g_str_has_prefix(profile->functions.rows[location->function].symbol, "lsame_"))
            blas->letters_s += time->cpu_s;
        struct hr_blas_routine *routine = &blas->routines[location->function];
        if (!routine->level)
            continue;
        struct hr_surroundings code = hr_surroundings_of(run, location);
        routine->cpu_s += time->cpu_s - time->kernel_s;
        double exact_s = MIN(time->exact_s, time->cpu_s - time->kernel_s);
        routine->known_s += code.is_known ? exact_s : 0;
        routine->loops_s += code.in_kernel ? exact_s : 0;
        routine->sums_s += code.in_kernel && !code.stores ? exact_s : 0;
        routine->vector_s += code.in_kernel && code.vector_bits >= 256 ? exact_s : 0;
    }
}

/* A program's own ddot may take other arguments. It also gains as much from flags as from a
 * library, so it is left to the findings on loops. */
static int level_of(const struct hr_catalogue *catalogue, const struct hr_function *function) {
    int level = hr_blas_level(function->symbol);
    bool is_own =
        *function->file && hr_library_at(catalogue, function->module)->category == HR_CATEGORY_USER;
    return level == 1 && is_own ? 0 : level;
}

static void *analyse(const struct hr_run_model *run) {
    const struct hr_catalogue *catalogue = hr_catalogue_of(run);
    const struct hr_function *functions = run->profile.functions.rows;
    size_t count = run->profile.functions.count;
    struct hr_blas *blas = g_new0(struct hr_blas, 1);
    blas->routines = g_new0(struct hr_blas_routine, count + 1);
    blas->kinds = g_new0(enum hr_blas_kind, catalogue->library_count);
    mark_tuned(catalogue, blas);
    for (size_t i = 0; i < count; i++)
        if (!*kind_at(catalogue, blas, functions[i].module))
            blas->routines[i] =
                (struct hr_blas_routine){.level = level_of(catalogue, &functions[i]),
                                         .type = *hr_blas_unprefixed(functions[i].symbol)};
    add_times(run, blas);
    for (size_t i = 0; i < count; i++)
        if (blas->routines[i].loops_s > 0)
            *kind_at(catalogue, blas, functions[i].module) = HR_BLAS_PLAIN;
    for (size_t i = 0; i < count; i++)
        if (*kind_at(catalogue, blas, functions[i].module) != HR_BLAS_PLAIN)
            blas->routines[i] = (struct hr_blas_routine){0};
    hr_find_blas_widths(&run->profile, blas->routines);
    return blas;
}

static void free_blas(void *data) {
    struct hr_blas *blas = data;
    g_free(blas->routines);
    g_free(blas->kinds);
    g_free(blas);
}

const struct hr_blas *hr_blas_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "blas", analyse, free_blas);
}

enum hr_blas_kind hr_blas_kind_of(const struct hr_run_model *run, uint64_t module) {
    return *kind_at(hr_catalogue_of(run), hr_blas_of(run), module);
}
