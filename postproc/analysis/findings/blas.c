/* Findings on a BLAS that is slower than it need be: a plain one, and OpenBLAS with kernels for
 * another CPU. docs/libraries.md has the measurements behind the factors. */
#include "postproc/analysis/libraries/blas.h"
#include "postproc/analysis/code/build.h"
#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/code/packages.h"
#include "postproc/analysis/findings/memory_gain.h"
#include "postproc/analysis/run/rows.h"

#include <fnmatch.h>
#include <math.h>

/* Of the threads' time. With less, a finding without a number is not worth reading. */
static const double NOTICEABLE = 0.1;
/* A likely speedup from which one that cannot be promised still ranks among the measured. */
static const double WORTH_TRYING = 1.1;
/* A routine with less of its time in innermost loops works on tiny matrices. */
static const double SMALL = 0.8;
/* A gain whose low end is under this is not promised. */
static const double SURE = 1.15;

enum end { LOW, LIKELY, HIGH, END_COUNT };

/* How many times faster code would be. */
struct gain {
    double factor[END_COUNT];
    bool is_aside; /* The finding is not about this code, which may yet gain from the fix. */
};

/* Where the library takes most of the time, the speedup hangs on the few samples outside it. So the
 * ends of the range move by two standard errors of its share. */
static void widen_for_sampling(const struct hr_run_model *run, double all_s, double *saved_s) {
    double share = fmin(hr_share_of_threads(run, all_s), 1);
    double error = 2 * sqrt((1 - share) * run->sample_weight_s / all_s);
    for (size_t i = 0; error > 0 && i < run->thread_count; i++) {
        saved_s[LOW * run->thread_count + i] *= fmax(1 - error, 0);
        saved_s[HIGH * run->thread_count + i] *= fmin(1 + error, 1 / share);
    }
}

/* Adds the finding, unless it is too small to mention. `gains` is parallel to /functions, with
 * zeros for those that stay as they are. */
static struct hr_finding *add_gains(struct hr_finder *finder, const struct gain *gains,
                                    const char *title) {
    const struct hr_run_model *run = finder->run;
    const struct hr_catalogue *catalogue = hr_catalogue_of(finder->measured);
    g_autofree double *saved_s = g_new0(double, END_COUNT * run->thread_count);
    double all_s = 0, unsure_s = 0;
    HR_SCAN(sample, run, samples) {
        const struct hr_location *location =
            hr_catalogue_location(catalogue, sample->module, sample->offset);
        if (!location || location->function < 0 || sample->state != HR_USEFUL ||
            hr_is_in_kernel(sample) || !(gains[location->function].factor[HIGH] > 1))
            continue;
        const double *factor = gains[location->function].factor;
        size_t thread = (size_t)(hr_run_thread(run, sample->rank, sample->thread) - run->threads);
        for (int end = 0; end < END_COUNT; end++)
            saved_s[end * run->thread_count + thread] += sample->cpu_s * (1 - 1 / factor[end]);
        if (gains[location->function].is_aside)
            continue;
        all_s += sample->cpu_s;
        unsure_s += factor[LOW] >= SURE ? 0 : sample->cpu_s;
    }
    double share = hr_share_of_threads(run, all_s);
    widen_for_sampling(run, all_s, saved_s);
    struct hr_finding *finding =
        unsure_s < all_s / 2 ? hr_add_work_finding(finder, "slow_library", "functions",
                                                   saved_s + LIKELY * run->thread_count, title)
                             : NULL;
    if (!finding && !(share >= NOTICEABLE))
        return NULL;
    if (!finding) {
        double likely = hr_speedup_without_work(run, saved_s + LIKELY * run->thread_count);
        finding = hr_add_finding(finder, "slow_library", "functions",
                                 likely >= WORTH_TRYING ? HR_TIER_MEASURED : HR_TIER_CHECK, title);
        finding->weight = likely;
    }
    finding->speedup_low = fmax(hr_speedup_without_work(run, saved_s + LOW * run->thread_count), 1);
    finding->speedup_high = hr_speedup_without_work(run, saved_s + HIGH * run->thread_count);
    return finding;
}

/* The smaller the matrices are, the more of a routine's time goes on checking arguments and
 * starting loops. */
static double share_in_loops(const struct hr_blas_routine *routine, double checks_share) {
    return routine->known_s > 0 ? routine->loops_s / routine->known_s * (1 - checks_share) : 0;
}

/* On wide matrices. A vector holds twice as many floats. A plain sum of real numbers waits for each
 * addition, where code for complex ones already does two things at once. */
static struct gain gain_on_wide(const struct hr_blas_routine *routine, double in_loops,
                                bool has_avx512) {
    static const struct gain on_middling = {.factor = {1.2, 5, 16}},
                             on_large = {.factor = {2, 9, 28}},
                             if_vectorised = {.factor = {1.2, 3, 10}};
    static const double LARGE = 0.9;
    if (routine->vector_s > routine->loops_s / 2)
        return if_vectorised;
    struct gain gain = in_loops < LARGE ? on_middling : on_large;
    static const char types[] = "sdcz";
    static const double by_type[] = {2, 1, 1.5, 0.75}, if_sums[] = {3, 1.8, 1.8, 0.8};
    size_t type = (size_t)(strchr(types, routine->type) - types);
    double sums = routine->sums_s / routine->loops_s;
    double times = 1 / (sums / if_sums[type] + (1 - sums) / by_type[type]);
    gain.factor[LIKELY] *= times * (has_avx512 ? 1.4 : 1);
    gain.factor[HIGH] *= times;
    return gain;
}

static int samples_with_width(const struct hr_blas_routine *routine) {
    int samples = 0;
    for (int width = 0; width < HR_BLAS_WIDTH_COUNT; width++)
        samples += routine->widths[width];
    return samples;
}

/* The mean over the widths that were seen. With none seen, the matrices may be thin. */
static struct gain gain_on_matrices(const struct hr_blas_routine *routine, struct gain wide) {
    struct gain gain = wide;
    const struct gain at_most[] = {[HR_BLAS_THIN] = {.factor = {1, 1.3, 8}},
                                   [HR_BLAS_NARROW] = {.factor = {1.3, 3.3, 14}},
                                   [HR_BLAS_MODERATE] = {.factor = {2, 5.5, 20}},
                                   [HR_BLAS_WIDE] = wide};
    int samples = samples_with_width(routine);
    gain.factor[LOW] = 1;
    for (int end = 0; samples && end < END_COUNT; end++) {
        double left = 0;
        for (int width = 0; width < HR_BLAS_WIDTH_COUNT; width++)
            left += routine->widths[width] / fmin(at_most[width].factor[end], wide.factor[end]);
        gain.factor[end] = samples / left;
    }
    return gain;
}

static struct gain gain_of_plain(const struct hr_blas_routine *routine, double in_loops,
                                 bool has_avx512) {
    static const struct gain on_vectors = {.factor = {1, 1, 6}}, on_small = {.factor = {1, 1, 15}},
                             on_one_matrix = {.factor = {1, 1.5, 9}};
    if (routine->level == 1)
        return on_vectors;
    if (in_loops < SMALL)
        return on_small;
    return routine->level == 2
               ? on_one_matrix
               : gain_on_matrices(routine, gain_on_wide(routine, in_loops, has_avx512));
}

/* What a routine works on, which decides how sure its gain is. */
enum operands { WIDE, THIN, TINY, UNSEEN, VECTORS, OPERANDS_COUNT };

static enum operands operands_of(const struct hr_blas_routine *routine, double in_loops) {
    int samples = samples_with_width(routine);
    if (routine->level < 3)
        return VECTORS;
    if (in_loops < SMALL)
        return TINY;
    return !samples ? UNSEEN : 2 * routine->widths[HR_BLAS_THIN] > samples ? THIN : WIDE;
}

/* A tuned BLAS has more to set up in each call, and copies matrices before it multiplies them. */
static double added_at_worst_s(const double *operands_s) {
    return 2 * operands_s[TINY] + operands_s[VECTORS] +
           0.5 * (operands_s[THIN] + operands_s[UNSEEN]);
}

static const char *reason_for_range(const double *operands_s) {
    static const char *const reasons[] = {
        [WIDE] =
            "A tuned one is many times faster on matrices, by a factor that depends on their sizes",
        [THIN] = "Most products have a side of only one or two, where a tuned one gains only if "
                 "they fit in the cache",
        [TINY] = "The matrices seem small, and on those a tuned one may even be slower",
        [UNSEEN] = "A tuned one is many times faster on matrices, unless they are thin. The "
                   "profile does not show their shapes",
        [VECTORS] = "Much of that is on vectors, where a tuned one gains only if the data fits in "
                    "the cache"};
    enum operands most = WIDE;
    for (enum operands operands = WIDE; operands < OPERANDS_COUNT; operands++)
        most = operands_s[operands] > operands_s[most] ? operands : most;
    return reasons[most];
}

static void advise_on_switch(const struct hr_run_model *run, const struct hr_library *library,
                             GString *advice) {
    enum hr_packager packager = hr_packager_of(run, library);
    bool is_apart = !library->is_program && strstr(library->name, "blas");
    if (strstr(library->name, "flexiblas"))
        hr_add_sentence(advice, "Choose another of those that `flexiblas list` names, and put its "
                                "name in the variable FLEXIBLAS.");
    else if (strstr(library->name, "gslcblas"))
        hr_add_sentence(advice, "Link with -lopenblas in place of -lgslcblas, or without a rebuild "
                                "add libopenblas.so.0 to LD_PRELOAD.");
    else if (packager == HR_CONDA)
        hr_add_sentence(advice, "Switch to OpenBLAS: conda install \"libblas=*=*openblas\".");
    else if (packager == HR_SPACK)
        hr_add_sentence(advice, "Install the program again with ^openblas in its Spack spec.");
    else if (packager == HR_PIP)
        hr_add_sentence(advice, "Install that package from a wheel, which brings OpenBLAS (pip "
                                "install --force-reinstall --only-binary :all: NAME).");
    else if (is_apart && packager == HR_DEBIAN)
        hr_add_sentence(
            advice,
            "Install OpenBLAS (apt install libopenblas0), which takes its place with "
            "no rebuild. Without root, put a folder that has OpenBLAS's %s first in "
            "LD_LIBRARY_PATH. Profile again, as one that is older than the CPU needs a setting.",
            library->name);
    else if (is_apart)
        hr_add_sentence(advice,
                        "Link with -lopenblas in place of -lblas, or use MKL or BLIS. To try "
                        "it with no rebuild, add libopenblas.so.0 to LD_PRELOAD.");
    else
        hr_add_sentence(advice, "If those routines take the standard arguments, leave them out of "
                                "the build, and link with -lopenblas, or with MKL or BLIS.");
    if (run->counted_threads > 1)
        hr_add_sentence(advice,
                        "Also set OPENBLAS_NUM_THREADS=1, as the program has %s of its own.",
                        run->rank_count > 1 ? "ranks" : "threads");
}

static void find_plain(struct hr_finder *finder) {
    /* A tuned library brings its own LAPACK, with faster builds of dlasr, dlaswp and their like. */
    static const struct gain of_lapack = {.factor = {1, 1, 2}, .is_aside = true};
    const struct hr_run_model *run = finder->measured;
    const struct hr_blas *blas = hr_blas_of(run);
    size_t count = run->profile.functions.count, top = 0;
    double all_s = 0, operands_s[OPERANDS_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        all_s += blas->routines[i].cpu_s;
        top = blas->routines[i].cpu_s > blas->routines[top].cpu_s ? i : top;
    }
    if (!(all_s > 0))
        return;
    bool has_avx512 = hr_isa_named(hr_build_of(run)->target.vector_isa) == HR_ISA_AVX512;
    g_autofree struct gain *gains = g_new0(struct gain, count);
    for (size_t i = 0; i < count; i++) {
        const struct hr_blas_routine *routine = &blas->routines[i];
        double in_loops = share_in_loops(routine, blas->letters_s / (blas->letters_s + all_s));
        if (routine->level)
            gains[i] = gain_of_plain(routine, in_loops, has_avx512);
        else if (fnmatch("[sdcz]la*_", run->profile.functions.rows[i].symbol, 0) == 0)
            gains[i] = of_lapack;
        operands_s[operands_of(routine, in_loops)] += routine->cpu_s;
    }
    struct hr_finding *finding =
        add_gains(finder, gains, "Linear algebra runs on an untuned reference BLAS");
    if (!finding)
        return;
    const struct hr_catalogue *catalogue = hr_catalogue_of(run);
    const struct hr_routine *routine = &catalogue->routines[catalogue->routine_of_function[top]];
    g_free(hr_locate_finding_in(finding, routine));
    double share = fmin(hr_share_of_threads(finder->run, all_s), 1);
    if (finding->speedup_low < HR_WORTH_MENTIONING && isnan(finding->speedup))
        finding->speedup_low = 1 / (1 + share * added_at_worst_s(operands_s) / all_s);
    hr_explain_share(finder, finding, share, "in the BLAS", hr_whole_of_threads(finder->run));
    hr_add_sentence(finding->evidence,
                    "The BLAS in %s works in plain loops, and takes %s of the threads' time, most "
                    "in %s.",
                    routine->library->name, HR_PERCENT(share), routine->name);
    hr_tell_range(finder, finding, reason_for_range(operands_s));
    advise_on_switch(run, routine->library, finding->advice);
}

/* OpenBLAS ends the name of each kernel with the CPU that it is for. */
static enum hr_vector_units units_of_kernel(const char *symbol) {
    static const char *const cores[] = {
        [HR_ISA_SSE2] = " PRESCOTT KATMAI CORE2 PENRYN DUNNINGTON NEHALEM ATOM OPTERON BARCELONA ",
        [HR_ISA_AVX] = " SANDYBRIDGE ",
        [HR_ISA_AVX2] = " HASWELL ZEN "};
    if (!g_pattern_match_simple("?gemm_kernel*_*", symbol) &&
        !g_pattern_match_simple("?trmm_kernel*_*", symbol))
        return HR_ISA_UNKNOWN;
    g_autofree char *word = g_strdup_printf(" %s ", strrchr(symbol, '_') + 1);
    for (enum hr_vector_units units = HR_ISA_SSE2; units <= HR_ISA_AVX2; units++)
        if (strstr(cores[units], word))
            return units;
    return HR_ISA_UNKNOWN;
}

static void find_wrong_kernels(struct hr_finder *finder) {
    /* Some CPUs with AVX-512 do no more in a cycle with it than without. */
    static const struct gain from[] = {[HR_ISA_SSE2] = {.factor = {2, 3.5, 8}},
                                       [HR_ISA_AVX] = {.factor = {1, 1.5, 4}},
                                       [HR_ISA_AVX2] = {.factor = {1, 1.2, 2}}};
    const struct hr_run_model *run = finder->measured;
    const struct hr_functions *times = hr_functions_of(run);
    enum hr_vector_units machine = hr_isa_named(hr_build_of(run)->target.vector_isa);
    g_autofree struct gain *gains = g_new0(struct gain, run->profile.functions.count + 1);
    const struct hr_routine *top = NULL;
    double all_s = 0;
    for (const struct hr_function_time *row = times->rows; row < times->rows + times->count;
         row++) {
        const struct hr_function *function = row->routine->function;
        enum hr_vector_units units =
            function && !row->routine->only_inlined ? units_of_kernel(function->symbol) : 0;
        if (!units || units >= machine || machine < HR_ISA_AVX2)
            continue;
        gains[function - run->profile.functions.rows] = from[units];
        top = top ? top : row->routine;
        all_s += row->useful_s;
    }
    struct hr_finding *finding =
        top ? add_gains(finder, gains, "OpenBLAS uses routines for an older CPU") : NULL;
    if (!finding)
        return;
    g_free(hr_locate_finding_in(finding, top));
    double share = fmin(hr_share_of_threads(finder->run, all_s), 1);
    hr_explain_share(finder, finding, share, "in such routines", hr_whole_of_threads(finder->run));
    hr_add_sentence(finding->evidence,
                    "%s and its like take %s of the threads' time, and do not use this CPU's %s.",
                    top->name, HR_PERCENT(share), machine == HR_ISA_AVX512 ? "AVX-512" : "AVX2");
    hr_tell_range(finder, finding, "CPUs differ in what wider vectors give");
    finding->variant = "blas_kernels";
    g_snprintf(finding->setting, sizeof finding->setting, "OPENBLAS_CORETYPE=%s",
               machine == HR_ISA_AVX512 ? "SkylakeX" : "Haswell");
    hr_add_sentence(finding->advice, "Set %s on these nodes%s.", finding->setting,
                    hr_run_setting(run, "OPENBLAS_CORETYPE")
                        ? ", in place of its present value"
                        : ", or install a newer OpenBLAS, which knows their CPU");
}

void hr_find_slow_blas(struct hr_finder *finder) {
    find_plain(finder);
    find_wrong_kernels(finder);
}
