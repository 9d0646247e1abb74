#include "runtime/format/batch_job.h"

#include "runtime/format/user.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Slurm numbers the batch script and other special steps from just under 2^32. */
enum { MOST = INT32_MAX };
enum { PLAIN = -1, MOST_COMPONENTS = 1024 };

/* Moves past the number, and gives -1 if there is none. */
static int64_t read_number(const char **text, int64_t most) {
    if (!isdigit((unsigned char)**text))
        return -1;
    char *end;
    int64_t number = strtoll(*text, &end, 10);
    *text = end;
    return number <= most ? number : -1;
}

static int64_t variable(const char *name, int64_t most) {
    const char *text = getenv(name);
    int64_t number = text ? read_number(&text, most) : -1;
    return text && !*text ? number : -1;
}

static int64_t product(int64_t left, int64_t right) {
    return left > 0 && right > 0 && left <= MOST / right ? left * right : -1;
}

struct per_node {
    int64_t nodes, total; /* -1 if unknown. */
    bool is_even;
};

/* Reads a list such as 72(x2),36. */
static struct per_node per_node(const char *name) {
    static const struct per_node unknown = {-1, -1, false};
    struct per_node sum = {0, 0, true};
    const char *text = getenv(name);
    for (int64_t first = 0; text; text++) {
        int64_t each = read_number(&text, MOST), nodes = 1;
        if (strncmp(text, "(x", 2) == 0) {
            text += 2;
            nodes = read_number(&text, MOST);
            if (*text++ != ')')
                break;
        }
        int64_t part = product(each, nodes);
        if (part < 0 || sum.total + part > MOST)
            break;
        first = first ? first : each;
        sum = (struct per_node){sum.nodes + nodes, sum.total + part, sum.is_even && each == first};
        if (*text != ',')
            return *text ? unknown : sum;
    }
    return unknown;
}

struct name {
    char text[64];
};

/* The variable for one component of a heterogeneous job, or the plain one. */
static struct name name_for(int64_t component, const char *plain) {
    struct name name;
    if (component == PLAIN)
        snprintf(name.text, sizeof name.text, "%s", plain);
    else
        snprintf(name.text, sizeof name.text, "%s_HET_GROUP_%d", plain, (int)component);
    return name;
}

int hr_job_components(void) {
    int64_t count = variable("SLURM_HET_SIZE", MOST_COMPONENTS);
    /* A job that was submitted from a heterogeneous one inherits its variables. */
    bool is_ours = !getenv("SLURM_JOB_ID_HET_GROUP_0");
    for (int64_t i = 0; i < count; i++)
        is_ours |= variable(name_for(i, "SLURM_JOB_ID").text, INT64_MAX) ==
                   variable("SLURM_JOB_ID", INT64_MAX);
    return count > 1 && is_ours ? (int)count : 1;
}

/* Slurm gives mebibytes, and 0 for all of a node's. A job that was submitted from another may have
 * inherited the one variable and been given the other, and then neither can be believed. */
static int64_t memory_bytes(int64_t component, int64_t nodes, int64_t cpus) {
    /* In a heterogeneous job, the plain variables are the first component's on every node. */
    if (component == PLAIN && hr_job_components() > 1)
        return -1;
    int64_t of_node = variable(name_for(component, "SLURM_MEM_PER_NODE").text, MOST);
    int64_t of_cpu = variable(name_for(component, "SLURM_MEM_PER_CPU").text, MOST);
    if (of_node >= 0 && of_cpu >= 0)
        return -1;
    int64_t each = of_cpu >= 0 ? of_cpu : of_node, count = of_cpu >= 0 ? cpus : nodes;
    return each > 0 && count > 0 && each <= (INT64_MAX >> 20) / count ? each * count << 20 : -1;
}

static int64_t sum_of(int64_t left, int64_t right, int64_t most) {
    return left >= 0 && right >= 0 && left <= most - right ? left + right : -1;
}

/* The job's steps share all its components, though each is told the CPUs of only its own. */
static void describe_resources(struct hr_batch_job *job, struct per_node told) {
    job->nodes = (int32_t)told.nodes;
    job->cpus = (int32_t)told.total;
    job->memory_bytes = memory_bytes(PLAIN, told.nodes, told.total);
    int components = hr_job_components();
    if (components == 1 || !getenv("SLURM_JOB_CPUS_PER_NODE_HET_GROUP_0"))
        return;
    job->memory_bytes = job->nodes = job->cpus = 0;
    for (int i = 0; i < components; i++) {
        struct per_node cpus = per_node(name_for(i, "SLURM_JOB_CPUS_PER_NODE").text);
        job->nodes = (int32_t)sum_of(job->nodes, cpus.nodes, MOST);
        job->cpus = (int32_t)sum_of(job->cpus, cpus.total, MOST);
        job->memory_bytes =
            sum_of(job->memory_bytes, memory_bytes(i, cpus.nodes, cpus.total), INT64_MAX);
    }
}

/* -1 where unknown. */
struct grant {
    int64_t start, end, mebibytes, cpus, cpus_of_node;
};

/* The TaskProlog gives the job's id and then those, with colons between. Its variable may be that
 * of the job that submitted this one. */
static struct grant asked_of_slurm(void) {
    const char *text = getenv("HEADROOM_JOB");
    int64_t fields[6] = {-1, -1, -1, -1, -1, -1};
    for (size_t i = 0; text && i < sizeof fields / sizeof *fields; i++) {
        fields[i] = read_number(&text, INT64_MAX >> 20);
        text = strchr(text, ':');
        text = text ? text + 1 : NULL;
    }
    bool is_ours = fields[0] >= 0 && fields[0] == variable("SLURM_JOB_ID", INT64_MAX);
    return is_ours ? (struct grant){fields[1], fields[2], fields[3], fields[4], fields[5]}
                   : (struct grant){-1, -1, -1, -1, -1};
}

static void describe_times(struct hr_batch_job *job, struct grant asked) {
    /* Slurm has a job without a limit end in a year. */
    const int64_t year_s = INT64_C(365) * 24 * 3600;
    int64_t start = asked.start > 0 ? asked.start : variable("SLURM_JOB_START_TIME", INT64_MAX);
    int64_t end = asked.start > 0 ? asked.end : variable("SLURM_JOB_END_TIME", INT64_MAX);
    job->start_unix_s = start > 0 ? (double)start : NAN;
    job->time_limit_s =
        start > 0 && end > start && end - start < year_s ? (double)(end - start) : NAN;
}

/* A task is told only of the step's CPUs on its own node. */
static int64_t cpus_of_step(struct per_node tasks, struct per_node job) {
    int64_t here = variable("SLURM_CPUS_ON_NODE", MOST);
    if (tasks.nodes == 1 || (tasks.is_even && job.is_even))
        return product(here, tasks.nodes);
    int64_t for_each_task = variable("SLURM_CPUS_PER_TASK", MOST);
    return product(tasks.total, for_each_task > 0 ? for_each_task : 1) == job.total ? job.total
                                                                                    : -1;
}

/* mpirun starts its daemons in a step, which says nothing of the ranks under them. */
static bool is_started_by_srun(void) {
    return variable("SLURM_STEP_ID", MOST) >= 0 && !getenv("OMPI_COMM_WORLD_LOCAL_RANK") &&
           !getenv("MPI_LOCALRANKID");
}

static void describe_step(struct hr_batch_job *job, struct per_node jobs_cpus) {
    job->step_memory_bytes = job->step_nodes = job->step_tasks = job->step_cpus = -1;
    if (!is_started_by_srun())
        return;
    struct per_node tasks = per_node("SLURM_STEP_TASKS_PER_NODE");
    job->step_nodes = (int32_t)tasks.nodes;
    job->step_tasks = (int32_t)tasks.total;
    job->step_cpus = (int32_t)cpus_of_step(tasks, jobs_cpus);
    job->step_memory_bytes = job->step_cpus > 0 && job->step_cpus == job->cpus
                                 ? job->memory_bytes
                                 : memory_bytes(PLAIN, job->step_nodes, job->step_cpus);
}

void hr_describe_batch_job(struct hr_profile *profile, struct hr_run *run) {
    char user[HR_USER_BYTES];
    run->user = hr_profile_text(profile, hr_user_name(user));
    run->account = hr_profile_text(profile, getenv("SLURM_JOB_ACCOUNT"));
    run->job = hr_profile_text(profile, getenv("SLURM_JOB_ID"));
    run->step = hr_profile_text(profile, getenv("SLURM_STEP_ID"));
    struct hr_batch_job *job = *run->job ? HR_ADD(profile, batch_job) : NULL;
    if (!job)
        return;
    job->cluster = hr_profile_text(profile, getenv("SLURM_CLUSTER_NAME"));
    job->partition = hr_profile_text(profile, getenv("SLURM_JOB_PARTITION"));
    job->array_job = hr_profile_text(profile, getenv("SLURM_ARRAY_JOB_ID"));
    job->array_task = hr_profile_text(profile, getenv("SLURM_ARRAY_TASK_ID"));
    /* Not SLURM_JOB_NUM_NODES, which srun may set to the step's. */
    struct per_node cpus = per_node("SLURM_JOB_CPUS_PER_NODE");
    describe_resources(job, cpus);
    struct grant asked = asked_of_slurm();
    if (asked.mebibytes > 0)
        job->memory_bytes = asked.mebibytes << 20;
    describe_times(job, asked);
    describe_step(job, cpus);
    /* Under --hint=nomultithread, the variables leave out the PUs that the job holds unused. */
    bool has_cpus = asked.cpus > 0 && asked.cpus <= MOST;
    if (has_cpus)
        job->cpus = (int32_t)asked.cpus;
    job->cpus_of_node = has_cpus && asked.cpus_of_node <= MOST ? (int32_t)asked.cpus_of_node : -1;
}
