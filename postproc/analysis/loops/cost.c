/* Costs the loops that matter, as they are and after each what-if. */
#include "postproc/analysis/loops/analysis.h"
#include "postproc/analysis/loops/haste.h"
#include "postproc/isa/cpu.h"
#include "postproc/isa/mca.h"

#include <math.h>

enum {
    MAX_COSTED_LOOPS = 200,
    MAX_BODY = 5000,    /* Instructions. A longer body would take seconds. */
    HIGH_EFFORT = 4000, /* Filling the pipeline adds about 2% to the cycles, */
    LOW_EFFORT = 600,   /* or about 10%. */
    AS_IT_IS = HR_WHAT_IF_COUNT
};
static const double LEAST_IMPORTANCE = 0.001, HIGH_IMPORTANCE = 0.02;

/* Smaller gains are within what the simulation's length changes. */
static const double LEAST_RATIO = 1.03;

/* A unit that is busy for less than this share of the cycles is not what holds the loop up. */
static const double SATURATED = 0.85;

struct variant {
    const struct hr_mca_job *job; /* NULL if the what-if changes nothing. */
    int iterations;
};

struct costing {
    struct hr_loop_study *study;
    struct variant variants[HR_MAX_COSTED_PATHS][HR_WHAT_IF_COUNT + 1];
};

struct queue {
    GPtrArray *jobs;
    GHashTable *by_assembly;
};

/* Takes the assembly over. Equal bodies share a job. */
static const struct hr_mca_job *enqueue(struct queue *queue, char *assembly, int effort,
                                        bool explain) {
    struct hr_mca_job *job = g_hash_table_lookup(queue->by_assembly, assembly);
    if (job) {
        g_free(assembly);
    } else {
        job = g_new0(struct hr_mca_job, 1);
        job->assembly = assembly;
        g_ptr_array_add(queue->jobs, job);
        g_hash_table_insert(queue->by_assembly, assembly, job);
    }
    job->effort = MAX(job->effort, effort);
    job->explain |= explain;
    return job;
}

static void enqueue_loop(struct queue *queue, struct costing *costing, int vector_bits) {
    const struct hr_loop_study *study = costing->study;
    for (int path = 0; path < study->body_count; path++) {
        const struct hr_body *body = study->bodies[path];
        int effort = study->importance * study->time_shares[path] >= HIGH_IMPORTANCE ? HIGH_EFFORT
                                                                                     : LOW_EFFORT;
        if (body->count > MAX_BODY || body->count == body->figures.calls)
            continue;
        costing->variants[path][AS_IT_IS] =
            (struct variant){enqueue(queue, hr_body_assembly(body), effort, path == 0), 1};
        for (enum hr_what_if what_if = 0; what_if < HR_WHAT_IF_COUNT; what_if++) {
            if (hr_is_in_haste() && what_if != HR_FULLY_VECTORISED)
                continue;
            struct variant *variant = &costing->variants[path][what_if];
            char *assembly = hr_body_what_if(body, what_if, vector_bits, &variant->iterations);
            variant->job = assembly ? enqueue(queue, assembly, effort, false) : NULL;
        }
    }
}

/* No CPU takes more than one backward branch in a cycle, which LLVM's models leave out. */
static double cycles_of(const struct variant *variant) {
    if (!variant->job || isnan(variant->job->cycles))
        return NAN;
    return fmax(variant->job->cycles, 1) / variant->iterations;
}

static double ratio_of(const struct costing *costing, enum hr_what_if what_if) {
    double time = 0;
    for (int path = 0; path < costing->study->body_count; path++) {
        const struct variant *variants = costing->variants[path];
        if (path == 0 && variants[what_if].job && isnan(cycles_of(&variants[what_if])))
            return NAN;
        double ratio = cycles_of(&variants[AS_IT_IS]) / cycles_of(&variants[what_if]);
        time += costing->study->time_shares[path] / (ratio >= LEAST_RATIO ? ratio : 1);
    }
    return time < 1 - 1e-9 ? 1 / time : 1;
}

static double mean_cycles(const struct costing *costing) {
    double time = 0, iterations = 0;
    for (int path = 0; path < costing->study->body_count; path++) {
        double cycles = cycles_of(&costing->variants[path][AS_IT_IS]);
        if (isnan(cycles))
            continue;
        time += costing->study->time_shares[path];
        iterations += costing->study->time_shares[path] / cycles;
    }
    return time / iterations;
}

enum load { ACCESSES, DIVISION, FP, SHUFFLES, INTEGER, LOAD_COUNT };

static enum load load_of(const struct hr_instruction *instruction) {
    if (instruction->work == HR_WORK_FP_DIVIDE || instruction->work == HR_WORK_FP_ROOT ||
        instruction->work == HR_WORK_INTEGER_DIVIDE)
        return DIVISION;
    if (instruction->flops)
        return FP;
    if (instruction->memory_bytes && (instruction->combine == HR_COPY || instruction->gathers))
        return ACCESSES;
    return instruction->work >= HR_WORK_MOVE ? SHUFFLES : INTEGER;
}

/* Names the work that keeps the busiest unit busy. */
static const char *busiest_work(const struct hr_body *body, const struct hr_mca_job *job) {
    static const char *const names[] = {"loads, stores", "division", "FP arithmetic",
                                        "shuffles, logic", "integer work"};
    double cycles[LOAD_COUNT] = {0};
    bool only_with_memory = true;
    for (int step = 0, line = 0; step < body->count; step++) {
        const struct hr_instruction *instruction = body->steps[step].instruction;
        if (!hr_is_costed(instruction))
            continue;
        only_with_memory &= instruction->memory_bytes || job->line_cycles[line] == 0;
        cycles[load_of(instruction)] += job->line_cycles[line++];
    }
    enum load most = ACCESSES;
    for (enum load load = 0; load < LOAD_COUNT; load++)
        if (cycles[load] > cycles[most])
            most = load;
    return names[only_with_memory && cycles[ACCESSES] > 0 ? ACCESSES : most];
}

static const char *bottleneck_of(const struct costing *costing) {
    const struct hr_mca_job *job = costing->variants[0][AS_IT_IS].job;
    if (job->cycles < 1)
        return "loop branch";
    if (fmax(job->resource_cycles, job->dispatch_cycles) < SATURATED * job->cycles)
        return "dependencies";
    if (job->dispatch_cycles > job->resource_cycles)
        return "front end";
    return busiest_work(costing->study->bodies[0], job);
}

static void read_costs(const struct costing *costing, GStringChunk *text) {
    struct hr_loop *loop = &costing->study->loop;
    if (isnan(cycles_of(&costing->variants[0][AS_IT_IS])))
        return;
    loop->cycles = mean_cycles(costing);
    loop->bottleneck = bottleneck_of(costing);
    const struct hr_mca_job *job = costing->variants[0][AS_IT_IS].job;
    loop->busiest_unit = g_string_chunk_insert_const(text, job->resource);
    loop->busiest_unit_share = fmin(job->resource_cycles / fmax(job->cycles, 1), 1);
    for (enum hr_what_if what_if = 0; what_if < HR_WHAT_IF_COUNT; what_if++) {
        loop->ratio[what_if] = ratio_of(costing, what_if);
        if (loop->ratio[what_if] > 1)
            loop->gain[what_if] = loop->coverage * (1 - 1 / loop->ratio[what_if]);
    }
}

static int compare_importance(gconstpointer left, gconstpointer right) {
    double a = ((const struct costing *)left)->study->importance;
    double b = ((const struct costing *)right)->study->importance;
    return (a < b) - (a > b);
}

G_GNUC_PRINTF(3, 4)
static void add_sentence(struct hr_loops *result, const char **text, const char *format, ...) {
    g_autoptr(GString) longer = g_string_new(*text);
    g_string_append(longer, *text ? " " : "");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(longer, format, arguments);
    va_end(arguments);
    *text = g_string_chunk_insert(result->text, longer->str);
}

static bool choose_model(const char *program, const struct hr_machine *machine,
                         struct hr_loops *result) {
    bool exact = false;
    g_auto(GStrv) models = hr_isa_models(machine, &exact);
    struct hr_error error = {"it has no model"};
    for (char **model = models; *model; model++, exact = false) {
        if (!hr_mca_knows(program, *model, &error))
            continue;
        result->model = g_string_chunk_insert(result->text, *model);
        result->model_is_other_vendors =
            strcmp(machine->vendor, "AuthenticAMD") == 0 && !g_str_has_prefix(*model, "znver");
        if (!exact)
            add_sentence(result, &result->assumed,
                         "There is no model of this CPU (%s) in %s, so that of %s is assumed.",
                         *machine->model_name ? machine->model_name : "unknown", program, *model);
        return true;
    }
    add_sentence(result, &result->missing, "%s does not work: %s", program, error.message);
    return false;
}

static void cost_with(const char *program, const struct hr_machine *machine,
                      struct hr_loop_study *studies, size_t count, struct hr_loops *result) {
    g_autoptr(GArray) costings = g_array_new(FALSE, FALSE, sizeof(struct costing));
    for (size_t i = 0; i < count; i++)
        if (studies[i].importance >= LEAST_IMPORTANCE)
            g_array_append_vals(costings, &(struct costing){.study = &studies[i]}, 1);
    g_array_sort(costings, compare_importance);
    g_array_set_size(costings, MIN(costings->len, MAX_COSTED_LOOPS));
    struct queue queue = {g_ptr_array_new_with_free_func((GDestroyNotify)hr_mca_job_free),
                          g_hash_table_new(g_str_hash, g_str_equal)};
    for (guint i = 0; i < costings->len; i++)
        enqueue_loop(&queue, &g_array_index(costings, struct costing, i),
                     result->machine_vector_bits);
    result->left_to_report = !hr_has_time_to_simulate(hr_mca_instructions(queue.jobs));
    if (!result->left_to_report && choose_model(program, machine, result)) {
        hr_mca_run(program, result->model, queue.jobs);
        for (guint i = 0; i < costings->len; i++)
            read_costs(&g_array_index(costings, struct costing, i), result->text);
    }
    g_hash_table_unref(queue.by_assembly);
    g_ptr_array_unref(queue.jobs);
}

/* Notes what was built for narrower vectors than the machine has, or needs wider ones. */
static void compare_targets(struct hr_loop_study *study, int machine_bits) {
    int target_bits = 0;
    for (int i = 0; i < study->bodies[0]->count; i++) {
        const struct hr_instruction *instruction = study->bodies[0]->steps[i].instruction;
        target_bits = MAX(target_bits, instruction->target_bits);
        study->loop.has_fixed_work |=
            instruction->vector_form == HR_FORM_ONLY_IN_512 && machine_bits < 512;
    }
    /* Code for AVX-512 has the shorter encodings of AVX wherever they will do. */
    if (target_bits == 128 && machine_bits > 128)
        study->loop.needs |= HR_NEEDS_WIDER_TARGET;
}

static const struct hr_machine *first_machine(const struct hr_profile *profile) {
    HR_EACH(machine, profile, machines)
        if (!profile->nodes.count || machine->machine == profile->nodes.rows->machine)
            return machine;
    static const struct hr_machine unknown = {.vendor = "", .model_name = "", .vector_isa = ""};
    return &unknown;
}

void hr_cost_loops(const struct hr_profile *profile, struct hr_loop_study *studies, size_t count,
                   struct hr_loops *result) {
    const struct hr_machine *machine = first_machine(profile);
    result->machine_vector_bits = hr_isa_vector_bits(machine);
    result->machine_fuses = hr_isa_named(machine->vector_isa) >= HR_ISA_AVX2;
    if (!result->machine_vector_bits) {
        result->machine_vector_bits = 128;
        add_sentence(result, &result->assumed,
                     "The profile does not give the CPU's vector width, so 128 bits are assumed.");
    }
    HR_EACH(other, profile, machines)
        if (other->family != machine->family || other->model != machine->model) {
            add_sentence(result, &result->assumed,
                         "The nodes have different CPUs, and all are taken to be like the first.");
            break;
        }
    for (size_t i = 0; i < count; i++)
        compare_targets(&studies[i], result->machine_vector_bits);
    g_autofree char *program = count ? hr_mca_find() : NULL;
    if (count && !program)
        result->missing = "llvm-mca is not on the PATH, so loops have no cycles or gains. Install "
                          "LLVM (Debian: llvm) and report again; the run need not be repeated.";
    if (program)
        cost_with(program, machine, studies, count, result);
}
