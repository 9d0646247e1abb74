#include "postproc/isa/mca.h"

#include "postproc/isa/isa.h"
#include "postproc/isa/mca_memo.h"
#include "postproc/util/paths.h"
#include "runtime/format/publish.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OLDEST_LLVM = 13, /* The first whose JSON lists regions. */
    NEWEST_LLVM = 40,
    MAX_PROCESSES = 4,   /* A login node is shared. */
    BATCH_EFFORT = 60000 /* Simulating this takes several times as long as starting llvm-mca. */
};

struct tool {
    const char *program, *model;
};

/* Jobs for one call, whose options hold for all of them. */
struct batch {
    struct hr_mca_job **jobs;
    size_t count;
};

static gint hindered_calls;

bool hr_mca_was_hindered(void) { return g_atomic_int_get(&hindered_calls) > 0; }

void hr_mca_job_free(struct hr_mca_job *job) {
    g_free(job->assembly);
    g_free(job->resource);
    g_free(job->line_cycles);
    g_free(job);
}

char *hr_mca_find(void) {
    char *program = g_find_program_in_path("llvm-mca");
    for (int version = NEWEST_LLVM; !program && version >= OLDEST_LLVM; version--) {
        g_autofree char *name = g_strdup_printf("llvm-mca-%d", version);
        program = g_find_program_in_path(name);
    }
    g_autofree char *packaged = hr_installed_path("lib/headroom/llvm-mca");
    return program ? program : g_find_program_in_path(packaged);
}

static size_t lines_in(const char *text) {
    size_t lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

/* One of few values, so that few calls are needed. */
static int iterations_for(const struct hr_mca_job *job) {
    size_t lines = lines_in(job->assembly);
    int iterations = 8;
    while (iterations < 512 && 2 * lines * (size_t)iterations < (size_t)job->effort)
        iterations *= 4;
    return iterations;
}

size_t hr_mca_instructions(const GPtrArray *jobs) {
    size_t instructions = 0;
    for (guint i = 0; i < jobs->len; i++) {
        const struct hr_mca_job *job = jobs->pdata[i];
        instructions += lines_in(job->assembly) * (size_t)iterations_for(job);
    }
    return instructions;
}

/* The analysis for a job's closing line is killed if it is late, and must leave nothing behind. */
static void prepare_child(gpointer input) {
    dup2(*(int *)input, STDIN_FILENO);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* The caller frees both results. The report is NULL if the call failed. */
static json_t *call(const struct tool *tool, const char *input, int iterations, bool explain,
                    char **complaints) {
    g_autofree char *output = NULL;
    g_autoptr(GError) failure = NULL;
    /* The child's standard streams are replaced before it gets this. */
    int descriptor = hr_above_standard_streams(memfd_create("headroom", MFD_CLOEXEC));
    g_autofree char *triple = g_strconcat("-mtriple=", hr_isa_triple, NULL);
    g_autofree char *model = g_strconcat("-mcpu=", tool->model, NULL);
    g_autofree char *repeats = g_strdup_printf("-iterations=%d", iterations);
    const char *pressure = explain ? "-resource-pressure=true" : "-resource-pressure=false";
    const char *words[] = {tool->program, triple,  model,
                           repeats,       "-json", "-instruction-info=false",
                           pressure,      "-",     NULL};
    int status = -1;
    if (descriptor >= 0 && hr_write_at(descriptor, input, strlen(input), 0))
        g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_CLOEXEC_PIPES, prepare_child, &descriptor,
                     &output, complaints, &status, &failure);
    else
        *complaints = g_strdup(g_strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    /* It exits with 1 on code that it cannot take. A single pass only asks whether it works. */
    if (iterations > 1 && !(WIFEXITED(status) && WEXITSTATUS(status) <= 1))
        g_atomic_int_inc(&hindered_calls);
    if (!*complaints)
        *complaints = g_strdup(failure ? failure->message : "");
    return status == 0 ? json_loads(output, JSON_ALLOW_NUL, NULL) : NULL;
}

bool hr_mca_knows(const char *program, const char *model, struct hr_error *error) {
    json_auto_t *recalled = hr_recall_mca(model); /* Empty, or holds why not. */
    if (recalled)
        return json_array_size(recalled) == 0 ||
               hr_fail(error, "%s", json_string_value(json_array_get(recalled, 0)));
    g_autoptr(GString) input = g_string_new(hr_isa_preamble);
    hr_isa_write_clear(input, HR_FIRST_VECTOR);
    g_autofree char *complaints = NULL;
    json_t *report = call(&(struct tool){program, model}, input->str, 1, false, &complaints);
    bool lacks_model = strstr(complaints, "not a recognized processor");
    bool knows = json_array_size(json_object_get(report, "CodeRegions")) == 1 && !lacks_model;
    json_decref(report);
    if (knows) {
        hr_remember_mca(model, json_array());
        return true;
    }
    const char *cause = *complaints ? complaints : "its output is not that of LLVM 13 or later";
    hr_fail(error, "%.*s", (int)strcspn(cause, "\n"), cause);
    if (lacks_model)
        hr_remember_mca(model, json_pack("[s]", error->message));
    return false;
}

static double number_in(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

/* The row after the last instruction's holds the totals. */
static void read_pressure(struct hr_mca_job *job, const json_t *region, const json_t *resources) {
    json_t *rows =
        json_object_get(json_object_get(region, "ResourcePressureView"), "ResourcePressureInfo");
    double lines = (double)lines_in(job->assembly), busiest = -1;
    size_t index;
    json_t *row;
    json_array_foreach(rows, index, row) {
        if (number_in(row, "InstructionIndex") == lines &&
            number_in(row, "ResourceUsage") > job->resource_cycles) {
            job->resource_cycles = number_in(row, "ResourceUsage");
            busiest = number_in(row, "ResourceIndex");
        }
    }
    job->line_cycles = g_new0(double, (size_t)lines);
    json_array_foreach(rows, index, row) {
        double line = number_in(row, "InstructionIndex");
        if (line >= 0 && line < lines && number_in(row, "ResourceIndex") == busiest)
            job->line_cycles[(size_t)line] = number_in(row, "ResourceUsage");
    }
    const char *name =
        busiest < 0 ? NULL : json_string_value(json_array_get(resources, (size_t)busiest));
    job->resource = name ? g_strndup(name, strcspn(name, ".")) : g_strdup("");
}

static void read_region(struct hr_mca_job *job, const json_t *region, const json_t *resources) {
    const json_t *summary = json_object_get(region, "SummaryView");
    double iterations = number_in(summary, "Iterations");
    /* Some versions skip a line that they cannot read, and go on. */
    if (iterations < 1 ||
        json_array_size(json_object_get(region, "Instructions")) != lines_in(job->assembly))
        return;
    job->cycles = number_in(summary, "TotalCycles") / iterations;
    job->dispatch_cycles =
        number_in(summary, "TotaluOps") / iterations / number_in(summary, "DispatchWidth");
    if (job->explain)
        read_pressure(job, region, resources);
}

static bool try_batch(const struct tool *tool, struct batch batch) {
    g_autoptr(GString) input = g_string_new(hr_isa_preamble);
    for (size_t i = 0; i < batch.count; i++)
        g_string_append_printf(input, "# LLVM-MCA-BEGIN\n%s# LLVM-MCA-END\n",
                               batch.jobs[i]->assembly);
    g_autofree char *complaints = NULL;
    json_t *report =
        call(tool, input->str, iterations_for(batch.jobs[0]), batch.jobs[0]->explain, &complaints);
    if (*complaints)
        g_debug("llvm-mca: %s", complaints);
    const json_t *regions = json_object_get(report, "CodeRegions");
    bool whole = json_array_size(regions) == batch.count;
    for (size_t i = 0; whole && i < batch.count; i++)
        read_region(batch.jobs[i], json_array_get(regions, i),
                    json_object_get(json_object_get(report, "TargetInfo"), "Resources"));
    json_decref(report);
    return whole;
}

/* One instruction that the model lacks fails the whole call, so halving finds the job with it. */
static void run_batch(const struct tool *tool, struct batch batch) {
    if (try_batch(tool, batch) || batch.count == 1)
        return;
    size_t half = batch.count / 2;
    run_batch(tool, (struct batch){batch.jobs, half});
    run_batch(tool, (struct batch){batch.jobs + half, batch.count - half});
}

static void run_in_pool(gpointer batch, gpointer tool) {
    run_batch(tool, *(struct batch *)batch);
    g_free(batch);
}

static int compare_options(gconstpointer left, gconstpointer right) {
    const struct hr_mca_job *a = *(struct hr_mca_job *const *)left;
    const struct hr_mca_job *b = *(struct hr_mca_job *const *)right;
    return a->explain != b->explain ? a->explain - b->explain
                                    : iterations_for(a) - iterations_for(b);
}

static void simulate(const char *program, const char *model, GPtrArray *jobs) {
    struct tool tool = {program, model};
    GThreadPool *pool = g_thread_pool_new(
        run_in_pool, &tool, (int)MIN(g_get_num_processors(), MAX_PROCESSES), FALSE, NULL);
    g_ptr_array_sort(jobs, compare_options);
    struct hr_mca_job **all = (struct hr_mca_job **)jobs->pdata;
    for (size_t first = 0, end = 0; first < jobs->len; first = end) {
        for (size_t effort = 0; end < jobs->len && effort < BATCH_EFFORT &&
                                compare_options(&all[first], &all[end]) == 0;
             end++) {
            all[end]->cycles = NAN;
            effort += lines_in(all[end]->assembly) * (size_t)iterations_for(all[end]);
        }
        struct batch batch = {all + first, end - first};
        g_thread_pool_push(pool, g_memdup2(&batch, sizeof batch), NULL);
    }
    g_thread_pool_free(pool, FALSE, TRUE);
}

static char *question_of(const char *model, const struct hr_mca_job *job) {
    return g_strdup_printf("%s %d %d\n%s", model, iterations_for(job), job->explain, job->assembly);
}

/* Empty for a job that the model cannot run. */
static json_t *answer_of(const struct hr_mca_job *job) {
    if (isnan(job->cycles))
        return json_array();
    json_t *lines = json_array();
    for (size_t i = 0, count = job->line_cycles ? lines_in(job->assembly) : 0; i < count; i++)
        json_array_append_new(lines, json_real(job->line_cycles[i]));
    return json_pack("[ffs?fo]", job->cycles, job->dispatch_cycles, job->resource,
                     job->resource_cycles, lines);
}

static bool recall(const char *model, struct hr_mca_job *job) {
    g_autofree char *question = question_of(model, job);
    json_auto_t *answer = hr_recall_mca(question);
    json_t *resource = NULL, *lines = NULL;
    job->cycles = NAN;
    if (answer &&
        json_unpack(answer, "[ffofo]", &job->cycles, &job->dispatch_cycles, &resource,
                    &job->resource_cycles, &lines) == 0 &&
        job->explain) {
        job->resource = g_strdup(json_string_value(resource));
        job->line_cycles = g_new(double, json_array_size(lines));
        for (size_t i = 0; i < json_array_size(lines); i++)
            job->line_cycles[i] = json_number_value(json_array_get(lines, i));
    }
    return answer != NULL;
}

void hr_mca_run(const char *program, const char *model, GPtrArray *jobs) {
    g_autoptr(GPtrArray) new_jobs = g_ptr_array_new();
    for (guint i = 0; i < jobs->len; i++)
        if (!recall(model, jobs->pdata[i]))
            g_ptr_array_add(new_jobs, jobs->pdata[i]);
    if (new_jobs->len > 0)
        simulate(program, model, new_jobs);
    for (guint i = 0; i < new_jobs->len && !hr_mca_was_hindered(); i++) {
        g_autofree char *question = question_of(model, new_jobs->pdata[i]);
        hr_remember_mca(question, answer_of(new_jobs->pdata[i]));
    }
}
