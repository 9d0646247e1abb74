#include "postproc/analysis/code/tally.h"

#include "postproc/analysis/run/flops.h"
#include "postproc/analysis/run/rows.h"
#include "postproc/util/sums.h"

#include <math.h>

/* The largest and the sum of some threads' or ranks' useful time in one routine. */
struct spread {
    double sum_s, max_s;
    int rank, thread;
};

/* What is known of a routine on the thread and the rank at hand, and over the ranks so far. */
struct partial {
    double thread_s, thread_useful_s;
    struct spread threads, ranks;
    double spare_samples; /* What rounding has left of the parts of shared samples. */
};

struct counter_ids {
    int cycles, instructions; /* -1 where there is none. */
    struct hr_flop_presets flops;
};

struct pass {
    const struct hr_run_model *run;
    const struct hr_catalogue *catalogue;
    const struct hr_row_name *names;
    struct hr_tally tally;
    struct partial *partials;
    GArray *on_thread, *on_rank; /* The routines whose partial sums are not zero. */
    struct counter_ids counters;
    uint8_t *counted_by_thread; /* A bit for each counter that a thread has. */
};

static int counter_id(const struct hr_profile *profile, const char *name) {
    HR_EACH(counter, profile, counters)
        if (strcmp(counter->name, name) == 0)
            return counter->counter;
    return -1;
}

static struct counter_ids find_counters(const struct hr_profile *profile) {
    return (struct counter_ids){counter_id(profile, "PAPI_TOT_CYC"),
                                counter_id(profile, "PAPI_TOT_INS"), hr_flop_presets_of(profile)};
}

static double count_of(const struct hr_sample *sample, int counter, unsigned counted) {
    return counter >= 0 && (counted >> counter & 1) ? sample->counts[counter] : NAN;
}

static double flops_of(const struct hr_sample *sample, unsigned counters) {
    double flops = counters ? 0 : NAN;
    for (; counters; counters &= counters - 1)
        flops += sample->counts[__builtin_ctz(counters)];
    return flops;
}

static void add_counters(const struct pass *pass, const struct hr_sample *sample, unsigned counted,
                         struct hr_routine_tally *sums) {
    double cycles = count_of(sample, pass->counters.cycles, counted);
    double instructions = count_of(sample, pass->counters.instructions, counted);
    double flops = flops_of(sample, hr_flop_counters(pass->counters.flops, counted));
    if (!isnan(cycles + instructions)) {
        sums->cycles += cycles;
        sums->instructions += instructions;
    }
    if (!isnan(flops)) {
        sums->flops += flops;
        sums->flops_s += sample->cpu_s;
    }
}

/* A memcpy or sched_yield inside MPI is the cost of MPI. */
static enum hr_category category_in_state(enum hr_category category, int state) {
    if (category == HR_CATEGORY_USER || category == HR_CATEGORY_OTHER)
        return category;
    if (state == HR_MPI)
        return HR_CATEGORY_MPI;
    return state == HR_OMP_IMBALANCE || state == HR_OMP_OVERHEAD ? HR_CATEGORY_OPENMP : category;
}

/* Calls for files and memory have categories of their own. */
static enum hr_category category_of(const struct hr_sample *sample, enum hr_category of_code) {
    bool is_named = sample->activity == HR_CALLS_SYSTEM && of_code != HR_CATEGORY_USER;
    return category_in_state(hr_is_in_kernel(sample) && !is_named ? HR_CATEGORY_SYSTEM : of_code,
                             sample->state);
}

static void add_to_location(struct hr_location_time *time, const struct hr_sample *sample) {
    time->cpu_s += sample->cpu_s;
    time->kernel_s += hr_is_in_kernel(sample) ? sample->cpu_s : 0;
    if (!sample->folded) {
        time->exact_s += sample->cpu_s;
        time->exact_samples = hr_saturating_add(time->exact_samples, sample->samples);
    }
}

static void add_to_row(struct pass *pass, uint32_t index, const struct hr_sample *sample,
                       unsigned counted) {
    struct hr_routine_tally *sums = &pass->tally.routines[index];
    struct partial *partial = &pass->partials[index];
    if (partial->thread_s == 0)
        g_array_append_val(pass->on_thread, index);
    partial->thread_s += sample->cpu_s;
    partial->thread_useful_s += sample->state == HR_USEFUL ? sample->cpu_s : 0;
    sums->time.samples = hr_saturating_add(sums->time.samples, sample->samples);
    sums->time.system_s += sample->activity < 0 ? NAN : hr_is_in_kernel(sample) ? sample->cpu_s : 0;
    if (counted)
        add_counters(pass, sample, counted, sums);
}

static void add_to_compiled(struct pass *pass, uint32_t index, const struct hr_sample *sample) {
    struct hr_function_time *code = &pass->tally.routines[index].time;
    code->compiled_s += sample->cpu_s;
    code->compiled_samples = hr_saturating_add(code->compiled_samples, sample->samples);
}

static void add_part(struct pass *pass, struct hr_name_part part, struct hr_sample sample,
                     unsigned counted) {
    double *spare = &pass->partials[part.id].spare_samples;
    *spare += part.share * (double)sample.samples;
    sample.samples = llround(CLAMP(*spare, 0, 1e18));
    *spare -= (double)sample.samples;
    sample.cpu_s *= part.share;
    for (size_t i = 0; i < HR_MAX_COUNTERS; i++)
        sample.counts[i] *= (float)part.share;
    if (sample.cpu_s > 0)
        add_to_row(pass, part.id, &sample, counted);
    add_to_compiled(pass, part.id, &sample);
}

static void add_sample(struct pass *pass, const struct hr_sample *sample, unsigned counted) {
    const struct hr_location *location =
        hr_catalogue_location(pass->catalogue, sample->module, sample->offset);
    if (location)
        add_to_location(&pass->tally.locations[location - pass->run->profile.locations.rows],
                        sample);
    const struct hr_routine *routine = hr_routine_of(pass->catalogue, sample->module, location);
    uint32_t index = routine - pass->catalogue->routines;
    const struct hr_routine *compiled =
        hr_compiled_routine_of(pass->catalogue, sample->module, location);
    const GArray *parts = pass->names[index].parts;
    if (!parts) {
        add_to_row(pass, index, sample, counted);
        add_to_compiled(pass, compiled - pass->catalogue->routines, sample);
    }
    for (guint i = 0; parts && i < parts->len; i++)
        add_part(pass, g_array_index(parts, struct hr_name_part, i), *sample, counted);
    pass->tally.category_s[category_of(sample, routine->category)] += sample->cpu_s;
}

static void add_moment(struct hr_moments *moments, double value) {
    moments->sum += value;
    moments->squares += value * value;
}

static void add_to_spread(struct spread *spread, double seconds, int rank, int thread) {
    if (seconds > spread->max_s)
        *spread = (struct spread){spread->sum_s, seconds, rank, thread};
    spread->sum_s += seconds;
}

static void end_thread(struct pass *pass, const struct hr_run_thread *thread, double thread_s) {
    pass->tally.cpu_s += thread_s;
    pass->tally.profiled_s = fmax(pass->tally.profiled_s, thread_s);
    pass->tally.sampled_threads += thread->counted && thread_s > 0;
    for (unsigned i = 0; i < pass->on_thread->len; i++) {
        uint32_t index = g_array_index(pass->on_thread, uint32_t, i);
        struct hr_routine_tally *sums = &pass->tally.routines[index];
        struct partial *partial = &pass->partials[index];
        sums->time.cpu_s += partial->thread_s;
        sums->time.useful_s += partial->thread_useful_s;
        sums->time.max_thread_s = fmax(sums->time.max_thread_s, partial->thread_s);
        sums->time.threads++;
        if (thread->counted) {
            add_moment(&sums->shares, partial->thread_s / thread_s);
            add_moment(&sums->times, partial->thread_s);
        }
        if (thread->counted && partial->thread_useful_s > 0) {
            if (partial->threads.sum_s == 0)
                g_array_append_val(pass->on_rank, index);
            add_to_spread(&partial->threads, partial->thread_useful_s, thread->rank->row->rank,
                          thread->slot);
        }
        partial->thread_s = partial->thread_useful_s = 0;
    }
    g_array_set_size(pass->on_thread, 0);
}

/* Among n equal workers, chance alone puts the largest count of samples about sqrt(2 ln n) standard
 * deviations above the mean. One more is asked for. */
static struct hr_excess excess_of(const struct spread *spread, size_t count, double sample_s) {
    double seconds = spread->max_s - spread->sum_s / (double)count;
    if (seconds <= 1e-9 * spread->max_s)
        return (struct hr_excess){0, -1, -1, false};
    double noise_s = sqrt(spread->max_s * sample_s * (1 - 1 / (double)count));
    return (struct hr_excess){seconds, spread->rank, spread->thread,
                              seconds > (1 + sqrt(2 * log((double)count))) * noise_s};
}

static double seconds_per_sample(const struct hr_run_model *run,
                                 const struct hr_function_time *time) {
    return hr_noise_weight_s(run, time->cpu_s / (double)MAX(time->samples, 1));
}

static void end_rank(struct pass *pass, const struct hr_run_rank *rank) {
    for (unsigned i = 0; i < pass->on_rank->len; i++) {
        uint32_t index = g_array_index(pass->on_rank, uint32_t, i);
        struct hr_function_time *time = &pass->tally.routines[index].time;
        struct spread *threads = &pass->partials[index].threads;
        struct hr_excess excess =
            excess_of(threads, rank->counted_threads, seconds_per_sample(rank->run, time));
        if (excess.seconds > time->over_threads.seconds)
            time->over_threads = excess;
        add_to_spread(&pass->partials[index].ranks, threads->max_s, threads->rank, threads->thread);
        *threads = (struct spread){0};
    }
    g_array_set_size(pass->on_rank, 0);
}

/* A rank's rows come in any order, so those of each thread are first chained together. */
static void add_rank(struct pass *pass, const struct hr_run_rank *rank) {
    size_t count = 0;
    g_autofree struct hr_sample *samples = HR_ROWS_OF(pass->run, samples, rank, &count);
    size_t *latest = g_new0(size_t, rank->thread_count + count);
    size_t *earlier = latest + rank->thread_count; /* Both hold 1 + a row of `samples`, or 0. */
    for (size_t i = 0; i < count; i++) {
        earlier[i] = latest[samples[i].thread];
        latest[samples[i].thread] = i + 1;
    }
    for (size_t slot = 0; slot < rank->thread_count; slot++) {
        const struct hr_run_thread *thread = &rank->threads[slot];
        double thread_s = 0;
        for (size_t link = latest[slot]; link; link = earlier[link - 1]) {
            thread_s += samples[link - 1].cpu_s;
            if (samples[link - 1].cpu_s > 0)
                add_sample(pass, &samples[link - 1],
                           pass->counted_by_thread[thread - pass->run->threads]);
        }
        end_thread(pass, thread, thread_s);
    }
    g_free(latest);
    end_rank(pass, rank);
}

static struct pass start_pass(const struct hr_run_model *run, const struct hr_row_name *names,
                              size_t name_count) {
    const struct hr_catalogue *catalogue = hr_catalogue_of(run);
    struct pass pass = {.run = run,
                        .catalogue = catalogue,
                        .names = names,
                        .tally.routines = g_new0(struct hr_routine_tally, name_count),
                        .tally.locations =
                            g_new0(struct hr_location_time, run->profile.locations.count + 1),
                        .partials = g_new0(struct partial, name_count),
                        .on_thread = g_array_new(false, false, sizeof(uint32_t)),
                        .on_rank = g_array_new(false, false, sizeof(uint32_t)),
                        .counters = find_counters(&run->profile),
                        .counted_by_thread = g_new0(uint8_t, run->thread_count)};
    HR_SCAN(count, run, thread_counters)
        pass.counted_by_thread[hr_run_thread(run, count->rank, count->thread) - run->threads] |=
            1U << count->counter;
    for (size_t i = 0; i < name_count; i++)
        pass.tally.routines[i].time = (struct hr_function_time){.routine = names[i].routine,
                                                                .id = (uint32_t)i,
                                                                .rank_by_s = names[i].rank_by_s,
                                                                .over_threads = {0, -1, -1, false},
                                                                .calls = -1};
    return pass;
}

struct hr_tally hr_tally_samples(const struct hr_run_model *run, const struct hr_row_name *names,
                                 size_t count) {
    struct pass pass = start_pass(run, names, count);
    for (const struct hr_run_rank *rank = run->ranks; rank < run->ranks + run->rank_count; rank++)
        add_rank(&pass, rank);
    for (size_t i = 0; i < count; i++) {
        struct hr_function_time *time = &pass.tally.routines[i].time;
        time->over_ranks =
            excess_of(&pass.partials[i].ranks, run->rank_count, seconds_per_sample(run, time));
    }
    g_free(pass.partials);
    g_array_unref(pass.on_thread);
    g_array_unref(pass.on_rank);
    g_free(pass.counted_by_thread);
    return pass.tally;
}
