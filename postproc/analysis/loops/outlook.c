/* Puts what is known of each loop and of the machine to balance.c, and keeps the answers. */
#include "postproc/analysis/loops/analysis.h"
#include "postproc/analysis/loops/balance.h"
#include "postproc/analysis/loops/evidence.h"
#include "postproc/analysis/loops/locality.h"
#include "postproc/analysis/threads/counters.h"

/* How far a time may be from what is believed, as standard deviations of its logarithm. Data is
 * more often slower than faster: many streams, remote pages and other jobs all cost. */
static const double CORE_SPREAD = 0.3, TYPICAL_DATA_SPREAD = 0.3, MEASURED_DATA_SPREAD = 0.15;
static const double SLOWER_DATA_SPREAD = 0.2;
/* A guest's core is taken to be shared with a stranger, but is often not. */
static const double GUEST_CORE_SPREAD_DOWN = 0.45;
/* Without llvm-mca, enough to tell a loop that only streams. */
static const double GUESSED_IPC = 4, GUESSED_CORE_SPREAD = 0.7;
/* A chain of dependencies takes its latency, whatever else the core does. That of a sum is two
 * cycles on recent CPUs, for which many models still have four. */
static const double SLOWNESS_OF_A_CHAIN = 1, SLOWNESS_OF_A_SUM = 0.6;
static const double LIKELY = 0.6, VERY_LIKELY = 0.8;
/* Smaller gains are within the noise between two runs. From memory, wide accesses lose as often. */
static const double LEAST_GAIN = 1.03, LEAST_GAIN_FROM_MEMORY = 1.15;
/* With more uses of each new byte than this, the cache that holds it meanwhile is what counts. */
static const double BLOCKED_REUSE = 4;
/* Misses at this share of a level's bandwidth show that the loop draws on it. */
static const double TELLING_MISSES = 0.25;
/* Of the time, for a loop to stand for the memory's bandwidth or to be weighed without cycles. */
static const double TELLING_COVERAGE = 0.05;

/* One loop while it is looked at. */
struct subject {
    const struct hr_run_model *run;
    const struct hr_loops *loops;
    const struct hr_loop *loop;
    struct hr_loop_evidence evidence;
    struct hr_thread_share share;
    struct hr_loop_layout layout;
    double new_bytes, traffic_bytes; /* For an iteration. Traffic has stored bytes twice. */
    double new_bytes_per_s;
    struct hr_locality far, near; /* Of all its data, and of that of one entry. */
    struct hr_belief byte_s;      /* For `far`. */
    bool may_be_nearer; /* It may go over a part of its data many times before the next. */
    bool is_tiled;      /* Its code shows that it does. */
};

static struct hr_thread_share share_in(const struct hr_run_model *run, const struct hr_roofs *roofs,
                                       const struct hr_loop *loop) {
    return hr_share_of_node(hr_node_kind_of(run).topology, &roofs->rates, roofs->use,
                            loop->observed.threads * loop->observed.node_ranks);
}

static struct hr_locality locality_with(const struct subject *subject, double thread_bytes) {
    const struct hr_loop_observed *observed = &subject->loop->observed;
    double overlap = observed->rank_footprint_bytes / observed->thread_footprint_bytes;
    return hr_locality_of(
        (struct hr_working_set){thread_bytes,
                                thread_bytes * (overlap > 0 ? overlap : observed->threads),
                                observed->threads},
        &subject->share);
}

/* Loops that take turns with this one evict its data. In a turn they are taken to touch no more
 * than it would in their time. */
static double bytes_between_sweeps(const struct subject *subject, double own_bytes) {
    const struct hr_loop *loop = subject->loop;
    double of_loops = loop->coverage / subject->loops->time_in_loops;
    return loop->observed.interleaved_bytes > own_bytes
               ? fmin(loop->observed.interleaved_bytes, own_bytes / of_loops)
               : own_bytes;
}

/* Near the edge of a cache, a little more or less data changes the time a lot. */
static void place_by_size(struct subject *subject, double own_bytes) {
    static const double DOUBT = 1.3;
    double bytes = bytes_between_sweeps(subject, own_bytes);
    subject->far = locality_with(subject, bytes);
    double byte_s = subject->far.byte_s;
    double least_s = locality_with(subject, own_bytes / DOUBT).byte_s;
    double most_s = locality_with(subject, bytes * DOUBT).byte_s;
    subject->byte_s = (struct hr_belief){byte_s, byte_s > 0 ? 1 - least_s / byte_s : 0,
                                         byte_s > 0 ? fmin(log(most_s / byte_s), 1) : 0};
}

static bool place_by_misses(struct subject *subject) {
    for (enum hr_data_level level = HR_IN_MEMORY; level > subject->far.level; level--) {
        double bytes_per_s = subject->evidence.fetched_bytes_per_s[level];
        if (bytes_per_s >= TELLING_MISSES * subject->share.bytes_per_s[level]) {
            subject->far = (struct hr_locality){level, 1 / subject->share.bytes_per_s[level]};
            subject->byte_s = (struct hr_belief){.value = subject->far.byte_s};
            subject->new_bytes_per_s = fmax(subject->new_bytes_per_s, bytes_per_s);
            return true;
        }
    }
    return false;
}

/* Short sweeps cannot cover more in a sample's period than its level delivers. A sweep that takes
 * little longer than its level needs has no time to use its data many times. */
static bool sweeps_whole_footprint(const struct subject *subject, double footprint_bytes) {
    static const double MARGIN = 2;
    double period_s = fmax(subject->run->info->sample_period_s, HR_USUAL_TICK_S);
    return subject->near.level == subject->far.level ||
           BLOCKED_REUSE * subject->traffic_bytes / subject->new_bytes * footprint_bytes *
                   subject->far.byte_s >=
               subject->loop->observed.longest_sweep_s ||
           (subject->loop->observed.sweeps_are_short &&
            footprint_bytes * subject->far.byte_s <= MARGIN * period_s);
}

static bool gathers(const struct hr_loop *loop) {
    return loop->observed.has_indirect || loop->body.accesses[HR_STRIDE_INDIRECT];
}

/* Returns why it cannot, or NULL. */
static const char *place_data(struct subject *subject) {
    const struct hr_loop_observed *observed = &subject->loop->observed;
    if (!hr_moving_accesses(&subject->loop->body) && !observed->streams &&
        !observed->has_indirect) {
        if (subject->loop->body.calls || !hr_loop_is_innermost(subject->loop))
            return "It has no arrays of its own, and may be waiting for those of its callees or "
                   "inner loops.";
        subject->new_bytes = subject->traffic_bytes = 0;
        subject->new_bytes_per_s = NAN;
        return NULL;
    }
    if (isnan(subject->share.capacity_bytes[HR_IN_L1] + subject->share.capacity_bytes[HR_IN_L2]))
        return "The profile does not give the sizes of the caches.";
    double footprint_bytes =
        fmax(observed->thread_footprint_bytes, observed->least_footprint_bytes);
    place_by_size(subject, footprint_bytes);
    double entry_bytes = subject->evidence.trip_count * subject->new_bytes;
    subject->near = locality_with(
        subject, fmin(isnan(entry_bytes) ? subject->share.capacity_bytes[HR_IN_L1] : entry_bytes,
                      footprint_bytes));
    if (place_by_misses(subject))
        return NULL;
    if (isnan(observed->thread_footprint_bytes) && subject->far.level != HR_IN_MEMORY)
        return observed->no_footprint;
    subject->is_tiled = subject->loop->is_repeated && !gathers(subject->loop) && entry_bytes > 0 &&
                        subject->near.level < subject->far.level;
    subject->may_be_nearer = isnan(subject->new_bytes_per_s) && !subject->is_tiled &&
                             !sweeps_whole_footprint(subject, footprint_bytes);
    if (subject->may_be_nearer && subject->far.level == HR_IN_MEMORY)
        return "It visits parts of its data in no steady order, so it may or may not find them in "
               "a cache.";
    return NULL;
}

static struct subject subject_of(const struct hr_run_model *run, const struct hr_loops *loops,
                                 const struct hr_loop *loop) {
    const struct hr_loop_observed *observed = &loop->observed;
    struct hr_thread_share share = share_in(run, &loops->roofs, loop);
    struct hr_loop_layout layout =
        hr_loop_layout_of(&run->profile, loop, loops->machine_vector_bits, &share);
    double stored = observed->bytes_per_s > 0
                        ? observed->written_bytes_per_s / observed->bytes_per_s
                        : (double)(observed->written_streams - layout.written_resident_streams) /
                              MAX(observed->streams - layout.resident_streams, 1);
    double new_bytes = observed->new_bytes_per_iteration > 0
                           ? observed->new_bytes_per_iteration - layout.resident_bytes
                           : loop->body.bytes_loaded + loop->body.bytes_stored;
    return (struct subject){.run = run,
                            .loops = loops,
                            .loop = loop,
                            .evidence = hr_evidence_on(run, loops, loop),
                            .share = share,
                            .layout = layout,
                            .new_bytes = new_bytes,
                            .traffic_bytes = new_bytes * (1 + fmax(stored, 0)),
                            .new_bytes_per_s = observed->bytes_per_s};
}

static struct hr_balance_input input_for(const struct subject *subject) {
    const struct hr_roofs *roofs = &subject->loops->roofs;
    const struct hr_loop *loop = subject->loop;
    bool is_chain = strcmp(loop->bottleneck, "dependencies") == 0;
    double slowness = !is_chain ? roofs->rates.slowness * subject->share.sharers[HR_IN_L1]
                      : (loop->needs & HR_NEEDS_FAST_MATH) ? SLOWNESS_OF_A_SUM
                                                           : SLOWNESS_OF_A_CHAIN;
    bool is_measured = (roofs->rates.path && !roofs->rates.is_guest) ||
                       (roofs->memory_is_from_run && subject->far.level == HR_IN_MEMORY);
    double spread = is_measured ? MEASURED_DATA_SPREAD : TYPICAL_DATA_SPREAD;
    double cycles =
        isnan(loop->cycles) ? fmax(loop->body.instructions / GUESSED_IPC, 1) : loop->cycles;
    return (struct hr_balance_input){
        .core_s = {cycles * slowness / roofs->rates.clock_hz,
                   roofs->rates.is_guest ? GUEST_CORE_SPREAD_DOWN : CORE_SPREAD,
                   isnan(loop->cycles) ? GUESSED_CORE_SPREAD : CORE_SPREAD},
        .core_gain = hr_core_vector_gain(subject->loops, loop, &subject->layout,
                                         subject->evidence.trip_count),
        .new_data_s = {subject->traffic_bytes * subject->byte_s.value + subject->layout.trailing_s,
                       hypot(spread, subject->byte_s.spread_down),
                       hypot(spread + SLOWER_DATA_SPREAD, subject->byte_s.spread_up)},
        .used_data_s = subject->traffic_bytes * subject->near.byte_s,
        .is_tiled = subject->is_tiled,
        .iteration_s = 1 / subject->evidence.iterations_per_s,
        .new_iteration_s = subject->new_bytes / subject->new_bytes_per_s};
}

/* A gather waits for each line in turn, so it is held up well before it has all the bandwidth.
 * If it reaches beyond L2, its misses are what makes it several times slower than its code. */
static bool waits_for_gathered_data(const struct subject *subject,
                                    const struct hr_balance_input *input) {
    static const double MUCH_OF_BANDWIDTH = 0.4, FAR_SLOWER = 3;
    const struct hr_loop *loop = subject->loop;
    double iteration_s = input->iteration_s > 0 ? input->iteration_s : input->new_iteration_s;
    if (!gathers(loop) || subject->far.level < HR_IN_L3)
        return false;
    double longest_s = loop->observed.longest_sweep_s * subject->new_bytes /
                       (loop->observed.thread_footprint_bytes - loop->observed.scattered_bytes);
    return input->new_data_s.value >=
               MUCH_OF_BANDWIDTH * (iteration_s > 0 ? iteration_s : longest_s) ||
           (loop->paths == 1 && hr_loop_is_innermost(loop) && !loop->body.calls &&
            locality_with(subject, loop->observed.scattered_bytes).level >= HR_IN_L3 &&
            iteration_s >= FAR_SLOWER * input->core_s.value);
}

static enum hr_bound bound_of(const struct subject *subject, const struct hr_balance_input *input,
                              const struct hr_balance *balance) {
    const struct hr_loop *loop = subject->loop;
    bool takes_all_bandwidth =
        subject->far.level == HR_IN_MEMORY && input->new_data_s.value >= input->new_iteration_s;
    if (takes_all_bandwidth || waits_for_gathered_data(subject, input))
        return HR_BOUND_BY_MEMORY;
    /* Such loops wait for each line in turn, so they are slow with little traffic. */
    bool may_wait_for_lines =
        loop->body.accesses[HR_STRIDE_UNKNOWN] + loop->body.accesses[HR_STRIDE_INDIRECT] > 0;
    if (balance->data_bound_chance >= LIKELY)
        return subject->may_be_nearer ? HR_BOUND_UNKNOWN : HR_BOUND_BY_MEMORY;
    if (subject->far.level <= HR_IN_L2 && balance->data_bound_chance <= 1 - LIKELY)
        return HR_BOUND_BY_ARITHMETIC;
    return balance->is_explained && !may_wait_for_lines && balance->data_bound_chance <= 1 - LIKELY
               ? HR_BOUND_BY_ARITHMETIC
               : HR_BOUND_UNKNOWN;
}

static double noticeable(double gain) { return gain >= LEAST_GAIN ? gain : 1; }

static void add_balance(const struct subject *subject, struct hr_loop_outlook *outlook) {
    const struct hr_loop *loop = subject->loop;
    struct hr_balance_input input = input_for(subject);
    struct hr_balance balance = hr_weigh_balance(&input);
    outlook->bound = bound_of(subject, &input, &balance);
    /* A gather that is slow looks like a loop that uses each block many times. */
    if (gathers(loop) && !(input.iteration_s > 0)) {
        balance.iteration_s *= balance.reuse;
        balance.reuse = 1;
    }
    bool is_blocked = balance.reuse >= BLOCKED_REUSE &&
                      input.new_data_s.value < balance.reuse * balance.iteration_s / 2;
    if (is_blocked)
        outlook->data_in = (int)subject->near.level;
    outlook->saturates_node = outlook->bound == HR_BOUND_BY_MEMORY &&
                              outlook->data_in == HR_IN_MEMORY &&
                              subject->share.memory_is_saturated;
    outlook->rate_is_measured = input.iteration_s > 0;
    if (loop->body.flops && subject->traffic_bytes > 0) {
        outlook->flops_per_s = loop->body.flops / balance.iteration_s;
        outlook->flops_per_byte =
            loop->body.flops / subject->traffic_bytes * (is_blocked ? 1 : balance.reuse);
    }
    if (!outlook->no_gain && !balance.is_explained)
        outlook->no_gain = "Its measured rate is far from what its instructions and data explain.";
    if (outlook->no_gain)
        return;
    bool streams = outlook->bound == HR_BOUND_BY_MEMORY && outlook->data_in == HR_IN_MEMORY;
    outlook->gain = streams && balance.gain < LEAST_GAIN_FROM_MEMORY ? 1 : noticeable(balance.gain);
    outlook->gain_low = fmin(noticeable(balance.gain_low), outlook->gain);
    outlook->gain_high = fmax(noticeable(balance.gain_high), outlook->gain);
    if (subject->may_be_nearer)
        outlook->gain_high = fmax(outlook->gain_high, input.core_gain);
}

/* Adds to the loop's needs what only its addresses show. */
static struct hr_loop_outlook outlook_of(const struct hr_run_model *run,
                                         const struct hr_loops *loops, struct hr_loop *loop) {
    struct subject subject = subject_of(run, loops, loop);
    if (subject.layout.reads_own_stores && !(loop->needs & HR_NEEDS_CONTIGUOUS_DATA))
        loop->needs |= HR_NEEDS_DEPENDENCY_BROKEN;
    struct hr_loop_outlook outlook = {.no_data_in = place_data(&subject),
                                      .trip_count = subject.evidence.trip_count,
                                      .gain = NAN,
                                      .gain_low = NAN,
                                      .gain_high = NAN,
                                      .no_gain = hr_why_no_vector_gain(loop),
                                      .flops_per_byte = NAN,
                                      .flops_per_s = NAN};
    outlook.data_in = outlook.no_data_in ? HR_LEVEL_UNKNOWN : (int)subject.far.level;
    outlook.bytes_per_s = subject.new_bytes_per_s;
    if (isnan(outlook.bytes_per_s) && !outlook.no_data_in && subject.new_bytes > 0)
        outlook.bytes_per_s = subject.evidence.iterations_per_s * subject.new_bytes;
    if (!outlook.no_gain && isnan(loop->ratio[HR_FULLY_VECTORISED]))
        outlook.no_gain = "llvm-mca has not costed it.";
    if (!outlook.no_data_in && (!isnan(loop->cycles) || loop->coverage >= TELLING_COVERAGE))
        add_balance(&subject, &outlook);
    else if (!outlook.no_gain &&
             hr_core_vector_gain(loops, loop, &subject.layout, outlook.trip_count) < LEAST_GAIN)
        outlook.gain = outlook.gain_low = outlook.gain_high = 1; /* Wherever its data lies. */
    else if (!outlook.no_gain)
        outlook.no_gain = "It is not known where its data lies.";
    return outlook;
}

/* A loop that only streams shows the bandwidth that this job really gets. The others may use it. */
static void learn_bandwidth(const struct hr_run_model *run, struct hr_loops *loops) {
    double factor = 0; /* Over what was believed. */
    int streaming = 0;
    for (const struct hr_loop *loop = loops->loops;
         loop < loops->loops + loops->count && loop->coverage >= TELLING_COVERAGE; loop++) {
        struct subject subject = subject_of(run, loops, loop);
        if (place_data(&subject) || subject.far.level != HR_IN_MEMORY || isnan(loop->cycles) ||
            (loop->needs & HR_NEEDS_CONTIGUOUS_DATA) || !(subject.new_bytes_per_s > 0))
            continue;
        struct hr_balance_input input = input_for(&subject);
        if (hr_weigh_balance(&input).data_bound_chance >= VERY_LIKELY) {
            factor = fmax(factor, input.new_data_s.value / input.new_iteration_s);
            streaming++;
        }
    }
    if (streaming == 0)
        return;
    loops->roofs.rates.core_bytes_per_s[HR_IN_MEMORY] *= factor;
    loops->roofs.rates.node_bytes_per_s *= factor;
    loops->roofs.memory_is_from_run = true;
}

static void find_roofs(const struct hr_run_model *run, struct hr_loops *loops) {
    enum { FMA_UNITS = 2, FLOPS_OF_FMA = 2, DOUBLE_BITS = 64 };
    struct hr_roofs *roofs = &loops->roofs;
    struct hr_node_kind kind = hr_node_kind_of(run);
    roofs->rates = hr_typical_rates(kind);
    roofs->passed_over = hr_load_rates(kind, &roofs->rates);
    double counted_hz = hr_counters_of(run)->rates.frequency_ghz * 1e9;
    if (counted_hz > 0)
        roofs->rates.clock_hz = counted_hz;
    roofs->use = hr_node_use_of(run, &roofs->rates);
    double lanes =
        MIN(roofs->rates.datapath_bits, loops->machine_vector_bits) / (double)DOUBLE_BITS;
    roofs->peak_flops_per_s = roofs->rates.clock_hz * lanes * FMA_UNITS * FLOPS_OF_FMA;
    /* What strangers leave a guest changes from minute to minute. */
    if (!roofs->rates.path || roofs->rates.is_guest)
        learn_bandwidth(run, loops);
    roofs->share = loops->count ? share_in(run, roofs, loops->loops)
                                : hr_share_of_node(kind.topology, &roofs->rates, roofs->use, 1);
}

void hr_add_outlooks(const struct hr_run_model *run, struct hr_loops *loops) {
    find_roofs(run, loops);
    double *bound_time = loops->roofs.bound_time;
    for (struct hr_loop *loop = loops->loops; loop < loops->loops + loops->count; loop++) {
        loop->outlook = outlook_of(run, loops, loop);
        bound_time[loop->outlook.bound] += loop->coverage;
    }
    bound_time[HR_BOUND_UNKNOWN] =
        fmax(1 - bound_time[HR_BOUND_BY_ARITHMETIC] - bound_time[HR_BOUND_BY_MEMORY], 0);
    for (enum hr_bound bound = 0; isnan(loops->time_in_loops) && bound < HR_BOUND_COUNT; bound++)
        bound_time[bound] = NAN;
}
