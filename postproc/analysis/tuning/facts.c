#include "postproc/analysis/tuning/facts.h"

#include "postproc/analysis/findings/findings.h"
#include "postproc/analysis/machine/placement.h"
#include "postproc/analysis/memory/remedies.h"
#include "postproc/analysis/run/rows.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

#define USES "uses:"
/* Of the sampled time. */
static const double NOTICEABLE = 0.03;
/* Far more than a TLB covers with small pages. */
static const int64_t LARGE_BYTES = 64 << 20;

/* The kinds of finding that a setting could have a bearing on. */
static const char kinds[] =
    "allocator, blas_kernels, blas_threads, cpu_quota, displaced, file_io, first_touch, gpu_wait, "
    "locks, memory_bound, memory_growth, mpi_io, network, openmp_overhead, oversubscribed, "
    "page_faults, polling, rank_imbalance, serial_code, serialisation, shared_core, slow_library, "
    "spans_numa, system_calls, thread_imbalance, unbound";

static const char *kind_of(const struct hr_finding *finding) {
    return finding->variant ? finding->variant : finding->kind;
}

static const struct hr_finding *finding_of(const struct hr_run_model *run, const char *kind) {
    const GPtrArray *findings = run ? hr_findings_of(run) : NULL;
    for (guint i = 0; findings && i < findings->len; i++)
        if (g_str_equal(kind_of(findings->pdata[i]), kind))
            return findings->pdata[i];
    return NULL;
}

char *hr_advised_value(const struct hr_run_model *run, const char *variable) {
    const GPtrArray *findings = run ? hr_findings_of(run) : NULL;
    g_autofree char *start = g_strconcat(variable, "=", NULL);
    for (guint i = 0; findings && i < findings->len; i++) {
        const struct hr_finding *finding = findings->pdata[i];
        if (g_str_has_prefix(finding->setting, start))
            return g_strdup(finding->setting + strlen(start));
    }
    return NULL;
}

int hr_threads_of_a_rank(const struct hr_run_model *run) {
    size_t most = 0;
    for (size_t i = 0; run && i < run->rank_count; i++)
        most = MAX(most, run->ranks[i].counted_threads);
    return (int)most;
}

/* The first rank's binding, shared among the ranks of its node that have the same. */
int hr_cores_of_a_rank(const struct hr_run_model *run) {
    if (!run || run->rank_count == 0)
        return 0;
    const struct hr_run_rank *first = run->ranks;
    const struct hr_topology *topology = hr_placement_of(run)->nodes[first->node].topology;
    int cores = topology ? hr_pu_set(topology, first->row->binding)->counts[HR_LEVEL_CORE] : 0;
    int sharers = 1;
    for (const struct hr_run_rank *rank = first + 1; rank < first + run->rank_count; rank++)
        sharers +=
            rank->node == first->node && g_str_equal(rank->row->binding, first->row->binding);
    return cores ? MAX(cores / sharers, 1) : 0;
}

bool hr_runs_library(const struct hr_run_model *run, const char *path) {
    for (size_t i = 0; run && i < run->profile.modules.count; i++) {
        g_autofree char *real = realpath(run->profile.modules.rows[i].path, NULL);
        if (g_strcmp0(real, path) == 0)
            return true;
    }
    return false;
}

static bool uses_library(const struct hr_run_model *run, const char *pattern) {
    const struct hr_catalogue *catalogue = hr_catalogue_of(run);
    for (size_t i = 0; i < catalogue->library_count; i++)
        if (fnmatch(pattern, catalogue->libraries[i].name, 0) == 0)
            return true;
    return false;
}

static bool spends_time_in(const struct hr_run_model *run, const char *library_pattern) {
    const struct hr_catalogue *catalogue = hr_catalogue_of(run);
    g_autofree bool *counts = g_new(bool, catalogue->library_count);
    for (size_t i = 0; i < catalogue->library_count; i++)
        counts[i] =
            g_regex_match_simple(library_pattern, catalogue->libraries[i].name, G_REGEX_RAW, 0);
    double inside_s = 0, all_s = 0;
    HR_SCAN(sample, run, samples) {
        all_s += sample->cpu_s;
        if (counts[hr_library_at(catalogue, sample->module) - catalogue->libraries])
            inside_s += sample->cpu_s;
    }
    return inside_s > NOTICEABLE * all_s;
}

/* Not one with 64-bit integers, whose callers would get wrong results from any other. */
static bool has_blas(const struct hr_run_model *run) {
    return spends_time_in(
        run, "^lib(?!.*64)(c?blas|gslcblas|lapack|openblas|blis|flexiblas|[st]?atlas)");
}

static bool has_threaded_blas(const struct hr_run_model *run) {
    return spends_time_in(run, "^lib.*(openblas|blis|mkl_)");
}

static bool holds_text(GMappedFile *file, const char *text) {
    gsize size = g_mapped_file_get_length(file);
    return size && memmem(g_mapped_file_get_contents(file), size, text, strlen(text));
}

/* Such a loop asks for its chunks through GOMP_loop_*runtime_next, or through an entry point of
 * libomp that all dynamic schedules share. A file that cannot be read may have one. */
static bool has_runtime_schedule(const struct hr_run_model *run) {
    const struct hr_catalogue *catalogue = hr_catalogue_of(run);
    for (size_t i = 0; i < catalogue->library_count; i++) {
        const struct hr_library *library = &catalogue->libraries[i];
        if (*library->path != '/' || library->category == HR_CATEGORY_OPENMP ||
            library->category == HR_CATEGORY_OTHER)
            continue;
        g_autoptr(GMappedFile) file = g_mapped_file_new(library->path, false, NULL);
        if (!file || holds_text(file, "_runtime_next") || holds_text(file, "__kmpc_dispatch_next"))
            return true;
    }
    return false;
}

static bool has_threads(const struct hr_run_model *run) { return hr_threads_of_a_rank(run) > 1; }
static bool has_openmp(const struct hr_run_model *run) { return run->profile.regions.count > 0; }
static bool has_mpi(const struct hr_run_model *run) { return run->uses_mpi; }
static bool has_srun(const struct hr_run_model *run) { return *run->info->step; }

static bool has_open_mpi(const struct hr_run_model *run) {
    return !has_srun(run) && strstr(run->info->mpi_library, "Open MPI");
}

static bool has_mpich(const struct hr_run_model *run) {
    return !has_srun(run) && strstr(run->info->mpi_library, "MPICH");
}

static bool has_spare_cores(const struct hr_run_model *run) {
    return hr_cores_of_a_rank(run) > hr_threads_of_a_rank(run);
}

static bool has_large_memory(const struct hr_run_model *run) {
    return run->rank_count > 0 && run->ranks[0].row->peak_memory_bytes >= LARGE_BYTES;
}

static bool has_huge_pages_on_request(const struct hr_run_model *run) {
    return run->profile.machines.count > 0 &&
           g_str_equal(run->profile.machines.rows[0].huge_pages, "madvise");
}

static bool has_no_profile(const struct hr_run_model *run) { return !run; }

static const struct {
    const char *name;
    bool (*holds)(const struct hr_run_model *run);
    bool without_profile;
} traits[] = {{"blas", has_blas, true},
              {"glibc_malloc", hr_uses_glibc_malloc, true},
              {"huge_pages_on_request", has_huge_pages_on_request, true},
              {"large_memory", has_large_memory, false},
              {"mpi", has_mpi, false},
              {"mpich", has_mpich, false},
              {"no_profile", has_no_profile, true},
              {"open_mpi", has_open_mpi, false},
              {"openmp", has_openmp, false},
              {"runtime_schedule", has_runtime_schedule, false},
              {"spare_cores", has_spare_cores, false},
              {"srun", has_srun, false},
              {"threaded_blas", has_threaded_blas, false},
              {"threads", has_threads, false}};

bool hr_check_fact_name(const char *name, struct hr_error *error) {
    g_autoptr(GString) names = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(traits); i++) {
        if (g_str_equal(traits[i].name, name))
            return true;
        g_string_append_printf(names, "%s, ", traits[i].name);
    }
    g_auto(GStrv) findings = g_strsplit(kinds, ", ", -1);
    return g_strv_contains((const char *const *)findings, name) || g_str_has_prefix(name, USES) ||
           hr_fail(error, "there is no fact \"%.100s\"; choose from %s" USES "LIBRARY, %s", name,
                   names->str, kinds);
}

bool hr_fact_holds(const struct hr_run_model *run, const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(traits); i++)
        if (g_str_equal(traits[i].name, name))
            return run ? traits[i].holds(run) : traits[i].without_profile;
    if (g_str_has_prefix(name, USES))
        return run && uses_library(run, name + strlen(USES));
    return finding_of(run, name);
}

bool hr_needs_are_met(const struct hr_run_model *run, const struct hr_candidate *candidate) {
    for (char **need = candidate->needs; *need; need++)
        if (!hr_fact_holds(run, *need))
            return false;
    return true;
}

bool hr_suggest(const struct hr_run_model *run, struct hr_candidate *candidate) {
    for (char **kind = candidate->cures; *kind && !candidate->reason; kind++) {
        const struct hr_finding *finding = finding_of(run, *kind);
        if (hr_fact_holds(run, *kind))
            candidate->reason = g_strdup(*kind);
        if (finding) {
            candidate->predicted = finding->speedup;
            candidate->predicted_low = finding->speedup_low;
            candidate->predicted_high = finding->speedup_high;
        }
    }
    /* What is only assumed of a program without a profile is no reason. */
    for (char **fact = candidate->when; *fact && !candidate->reason; fact++)
        if (run ? hr_fact_holds(run, *fact) : g_str_equal(*fact, "no_profile"))
            candidate->reason = g_strdup(*fact);
    return candidate->reason || (!*candidate->cures && !*candidate->when);
}
