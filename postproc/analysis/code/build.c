#include "postproc/analysis/code/build.h"

#include "postproc/analysis/code/functions.h"

#include <math.h>

/* Fills in the time and library of one element for each row of /sources. */
static void add_samples(const struct hr_functions *functions, struct hr_source_build *sources) {
    const struct hr_profile *profile = functions->catalogue->profile;
    HR_EACH(location, profile, locations) {
        int source =
            location->function < 0 ? -1 : profile->functions.rows[location->function].source;
        const struct hr_library *library = hr_library_at(functions->catalogue, location->module);
        if (source >= 0 && library->category == HR_CATEGORY_USER) {
            sources[source].library = library;
            const struct hr_location_time *time =
                &functions->locations[location - profile->locations.rows];
            sources[source].cpu_s += time->cpu_s;
            sources[source].instructions_s += time->cpu_s - time->kernel_s;
        }
    }
}

static void score(struct hr_build *build) {
    double passed_s = 0, all_s = 0;
    for (const struct hr_source_build *source = build->sources;
         source < build->sources + build->count; source++) {
        double passed = 0, known = 0;
        for (int check = 0; check < HR_CHECK_COUNT; check++) {
            enum hr_check_verdict verdict = source->flags.verdicts[check];
            passed += verdict == HR_VERDICT_PASSED;
            known += verdict != HR_VERDICT_UNKNOWN;
            build->failing[check] += verdict == HR_VERDICT_FAILED ? source->coverage : 0;
            build->unknown[check] += verdict == HR_VERDICT_UNKNOWN ? source->coverage : 0;
        }
        passed_s += source->cpu_s * passed / known; /* Debug information is always known. */
        all_s += source->cpu_s;
    }
    build->score = all_s > 0 ? passed_s / all_s : NAN;
}

static int compare_sources(const void *left, const void *right) {
    const struct hr_source_build *a = left, *b = right;
    return a->cpu_s != b->cpu_s ? (a->cpu_s > b->cpu_s ? -1 : 1) : strcmp(a->file, b->file);
}

static void *analyse(const struct hr_run_model *run) {
    const struct hr_functions *functions = hr_functions_of(run);
    const struct hr_profile *profile = &run->profile;
    struct hr_build *build = g_new0(struct hr_build, 1);
    build->target = hr_target_of(profile);
    build->sources = g_new0(struct hr_source_build, profile->sources.count + 1);
    add_samples(functions, build->sources);
    for (size_t i = 0; i < profile->sources.count; i++) {
        struct hr_source_build source = build->sources[i];
        if (source.cpu_s <= 0)
            continue;
        source.row = (int32_t)i;
        source.file = profile->sources.rows[i].file;
        source.coverage = source.cpu_s / functions->cpu_s;
        source.flags =
            hr_flags_read(profile->sources.rows[i].producer, *source.file, &build->target);
        build->sources[build->count++] = source;
    }
    qsort(build->sources, build->count, sizeof *build->sources, compare_sources);
    score(build);
    return build;
}

static void free_build(void *data) {
    struct hr_build *build = data;
    for (size_t i = 0; i < build->count; i++)
        hr_flags_clear(&build->sources[i].flags);
    g_free(build->sources);
    g_free(build);
}

const struct hr_build *hr_build_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "build", analyse, free_build);
}

const struct hr_source_build *hr_build_of_function(const struct hr_run_model *run,
                                                   const struct hr_function *function) {
    const struct hr_build *build = hr_build_of(run);
    for (size_t i = 0; i < build->count; i++)
        if (build->sources[i].row == function->source)
            return &build->sources[i];
    return NULL;
}
