#include "postproc/analysis/jobs/facts.h"

#include "postproc/analysis/findings/headline.h"
#include "postproc/analysis/machine/placement.h"
#include "postproc/analysis/machine/rates.h"
#include "postproc/analysis/memory/usage.h"
#include "postproc/analysis/run/rows.h"
#include "postproc/util/paths.h"

#include <math.h>

enum { COMMAND_BYTES = 200 };

static uint64_t hash_texts(const char *const *texts) {
    uint64_t hash = HR_HASH_START;
    for (; *texts; texts++)
        hash = hr_hash(hash, *texts, strlen(*texts) + 1);
    return hash;
}

static uint64_t hash_number(uint64_t hash, double number) {
    return hr_hash(hash, &number, sizeof number);
}

static double positive(double value) { return value > 0 && isfinite(value) ? value : NAN; }

/* All scripts would otherwise be one program. The caller frees it. */
static char *program_name(const struct hr_run_model *run) {
    const char *program = hr_run_program(run);
    g_auto(GStrv) words = NULL;
    if (g_str_has_prefix(program, "python") &&
        g_shell_parse_argv(run->info->command, NULL, &words, NULL))
        for (char **word = words; *word; word++)
            if (hr_is_python_file(*word))
                return g_strdup(hr_file_name(*word));
    return g_strdup(program);
}

static void describe_batch_job(const struct hr_run_model *run, struct hr_job *job) {
    HR_EACH(given, &run->profile, batch_job) {
        job->is.cluster = given->cluster;
        job->is.partition = given->partition;
        job->is.array_job = given->array_job;
        job->is.array_task = given->array_task;
        job->has.given_bytes = positive((double)given->memory_bytes);
        job->has.time_limit_s = positive(given->time_limit_s);
    }
}

static double given_cpus(const struct hr_run_model *run) {
    return run->profile.batch_job.count ? positive(run->profile.batch_job.rows->cpus) : NAN;
}

/* Those of the cpusets that confine the run to a part of their nodes. */
static double confined_cores(const struct hr_placement *placement) {
    double cores = 0;
    for (size_t i = 0; i < placement->node_count; i++) {
        const struct hr_node_placement *node = &placement->nodes[i];
        int allowed = node->allowed ? node->allowed->counts[HR_LEVEL_CORE] : 0;
        if (allowed && allowed < node->topology->counts[HR_LEVEL_CORE])
            cores += allowed;
    }
    return cores;
}

/* Slurm's CPUs are PUs on most sites. They are cores on some, and under --hint=nomultithread. The
 * TaskProlog asks which. Without it, a cpuset may show more cores than so many PUs would have. */
static double cpus_per_core(const struct hr_run_model *run, const int *counts) {
    double cpus = given_cpus(run), pus = (double)counts[HR_LEVEL_PU] / counts[HR_LEVEL_CORE];
    double of_node = run->profile.batch_job.rows->cpus_of_node;
    if (of_node > 0)
        return fmin(fmax(round(of_node / counts[HR_LEVEL_CORE]), 1), pus);
    double confined = confined_cores(hr_placement_of(run));
    /* One with more cores than the job has CPUs is not the job's own. */
    return confined > ceil(cpus / pus) && confined <= cpus ? floor(cpus / confined) : pus;
}

/* They cannot be fewer than the job kept busy. */
static double given_cores(const struct hr_run_model *run, double busy_cores) {
    double cpus = given_cpus(run);
    const int *counts = hr_node_kind_of(run).topology->counts;
    if (isnan(cpus) || counts[HR_LEVEL_CORE] == 0)
        return cpus;
    double used = fmin(busy_cores, (double)hr_placement_of(run)->cores_used);
    return fmax(ceil(cpus / cpus_per_core(run, counts)), fmin(cpus, used));
}

static void count_cores(const struct hr_run_model *run, struct hr_job_figures *has) {
    const struct hr_placement *placement = hr_placement_of(run);
    double pus = 0, own_s = 0, children_s = 0;
    for (size_t i = 0; i < placement->node_count; i++) {
        const struct hr_node_placement *node = &placement->nodes[i];
        double threads = 0, cpu_s = 0;
        for (guint j = 0; j < node->threads->len; j++) {
            const struct hr_thread_placement *placed = node->threads->pdata[j];
            threads += placed->thread->counted;
            cpu_s += fmax(hr_row_of(placed->thread).cpu_s, 0);
        }
        own_s += cpu_s;
        children_s += fmax(node->children_cpu_s, 0);
        /* Without an allocation to divide, children with profiles would be counted twice. */
        cpu_s += isnan(given_cpus(run)) ? 0 : fmax(node->children_cpu_s, 0);
        double busy = fmax(threads, round(cpu_s / run->elapsed_s));
        const int *allowed = node->allowed ? node->allowed->counts : (int[HR_LEVEL_COUNT]){0};
        has->busy_cores += fmin(busy, positive(allowed[HR_LEVEL_CORE]));
        pus += fmin(threads, positive(allowed[HR_LEVEL_PU]));
    }
    has->is_parent = run->threads_unmeasured && children_s > own_s;
    /* Where threads outnumber PUs, one can work while another waits. */
    double useful = has->efficiency * has->threads / pus;
    has->waiting_share = isnan(useful) ? NAN : 1 - fmin(useful, 1);
    /* Missing ranks had cores too, of which it is not known how they were used. */
    double seen = (double)run->rank_count / fmax(has->ranks, (double)run->rank_count);
    has->busy_cores = fmax(has->busy_cores, 1) / seen;
    has->waiting_share *= seen;
    has->given_cores = given_cores(run, has->busy_cores);
}

/* A job asks for the same memory on each node, so the fullest one says what it needs. */
static void count_memory(const struct hr_run_model *run, struct hr_job_figures *has) {
    const struct hr_memory_usage *usage = hr_memory_usage_of(run);
    for (size_t i = 0; i < run->hosts->len && !run->lacks_ranks && !has->is_parent; i++) {
        const struct hr_node_memory *node = &usage->nodes[i];
        double others = node->fullest && node->fullest->kind == HR_LIMIT_CGROUP && *run->info->job
                            ? node->fullest->others_bytes
                            : 0;
        has->peak_bytes = fmax(has->peak_bytes, has->nodes * (node->peak_bytes + others));
    }
    struct hr_node_kind kind = hr_node_kind_of(run);
    has->bytes_per_core =
        positive((double)kind.memory_bytes) / positive(kind.topology->counts[HR_LEVEL_CORE]);
}

static void identify(const struct hr_run_model *run, struct hr_job *job) {
    const struct hr_rank *first = run->ranks[0].row;
    struct hr_job_figures *has = &job->has;
    if (!isnan(has->start_s)) {
        uint64_t place = hash_texts((const char *[]){job->is.user, job->is.job, first->host,
                                                     first->program, run->info->command, NULL});
        has->run_id = hash_number(hash_number(place, first->pid), has->start_s);
    }
    /* With the owner, so that nobody's file can take hours from another's job. */
    if (*job->is.job && !isnan(has->given_cores) && !isnan(has->start_s))
        has->allocation_id = hash_number(
            hash_texts((const char *[]){job->is.user, job->is.cluster, job->is.job, NULL}),
            has->owner);
    uint64_t command = hash_texts(
        (const char *[]){job->is.user, first->program, run->info->command, run->info->name,
                         hr_node_kind_of(run).topology->machine->model_name, NULL});
    has->like_id =
        hash_number(hash_number(hash_number(command, has->ranks), has->threads), has->nodes);
}

static void time_nodes(const struct hr_run_model *run, struct hr_job *job) {
    for (size_t i = 0; i < run->rank_count && job->node_count > 0; i++) {
        struct hr_job_node *node = &job->nodes[run->ranks[i].node];
        node->host = run->ranks[i].row->host;
        if (run->loads[i].threads)
            node->work_s = fmax(node->work_s, hr_outside_mpi_s(&run->loads[i], run->elapsed_s));
    }
}

struct hr_job *hr_job_of(const struct hr_run_model *run, uint32_t owner, GStringChunk *texts) {
    bool compares_nodes =
        run->complete && run->hosts->len > 1 && !isnan(run->metrics.efficiency[HR_EFF_MPI]);
    struct hr_job *job = hr_job_new(compares_nodes ? run->hosts->len : 0);
    struct hr_headline headline = hr_headline_of(run);
    g_autofree char *program = program_name(run);
    g_autofree char *command =
        g_strdup_printf("%.*s%s", COMMAND_BYTES, run->info->command,
                        strlen(run->info->command) > COMMAND_BYTES ? "…" : "");
    job->is.user = run->info->user;
    job->is.account = run->info->account;
    job->is.job = run->info->job;
    job->is.step = run->info->step;
    job->is.program = program;
    job->is.command = command;
    HR_EACH(module, &run->profile, modules)
        if (module->is_program && strcmp(module->path, run->ranks[0].row->program) == 0)
            job->is.build_id = module->build_id;
    job->is.finding = headline.first->kind;
    job->is.finding_title = headline.first->title->str;
    job->is.advice = headline.first->advice->str;

    struct hr_job_figures *has = &job->has;
    has->owner = owner;
    has->complete = run->complete;
    has->elapsed_s = run->elapsed_s;
    has->start_s = positive(run->info->start_unix_s);
    has->end_s = has->start_s + fmax(run->total_s, run->elapsed_s);
    has->ranks = run->info->ranks;
    has->threads = (double)run->counted_threads;
    has->nodes = run->hosts->len;
    has->efficiency = run->metrics.efficiency[HR_EFF_PARALLEL];
    has->speedup = headline.speedup;
    has->saving = hr_headline_saving(&headline);
    HR_SCAN(site, run, mpi_sites)
        has->sent_bytes += fmax((double)site->bytes_sent, 0);
    describe_batch_job(run, job);
    count_cores(run, has);
    count_memory(run, has);
    identify(run, job);
    time_nodes(run, job);
    hr_job_keep_texts(job, texts);
    return job;
}
