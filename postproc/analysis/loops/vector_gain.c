/* What vectors gain in the core alone, for a loop that a compiler could vectorise. */
#include "postproc/analysis/loops/analysis.h"

static const double LINE_BITS = 512;
/* With fewer trips than this, the gain depends on their exact number. */
static const double SHORT_LOOP = 64;
/* Entering a vector loop: tests of its length and of overlap. Summing the lanes at its end. */
static const double ENTRY_CYCLES = 4, LANE_SUM_CYCLES = 12;
/* What an access costs more if it straddles two cache lines. Such a load also takes the place
 * of two, of which a core does two in a cycle. */
static const double STRADDLE_CYCLES = 0.3, LOAD_CYCLES = 0.5;
/* Of the lanes. A loop that does little but move whole lines is held up by the L1 cache, where the
 * model sees only fewer instructions. */
static const double MOST_FOR_WHOLE_LINES = 0.8;
/* AMD has four units for FP arithmetic where Intel's models have two. So its loops are held up by
 * their loads sooner. */
static const double AMD_SHARE_OF_FP_CYCLES = 0.7;
/* Turning a vector round takes one shuffle, and picking a field out of records takes two. */
static const double SHUFFLE_CYCLES = 0.75;

const char *hr_why_no_vector_gain(const struct hr_loop *loop) {
    if (loop->is_unoptimised)
        return "It was built without optimisation, so its code says little of the optimised loop.";
    if (loop->needs & ~HR_NEEDS_ONLY_FLAGS)
        return "Its source must change first (see `needs`), and the gain depends on how.";
    if (loop->has_fixed_work)
        return "Some of its instructions have no vector form on this CPU.";
    if (!loop->body.flops && !hr_moving_accesses(&loop->body))
        return "It has neither floating-point arithmetic nor arrays.";
    const struct hr_loop_observed *observed = &loop->observed;
    if (isnan(observed->trip_count) && isnan(loop->entries) &&
        observed->thread_footprint_bytes < SHORT_LOOP * observed->new_bytes_per_iteration)
        return "It is short, and its trip count is unknown.";
    return NULL;
}

/* Iterations of the source in one of the machine code, in which each array advances as far. */
static double unrolling_of(const struct hr_loop *loop) {
    double element_bytes = MAX(loop->body.vector_bits, 8) / 8.0;
    return fmax(loop->observed.new_bytes_per_iteration / loop->observed.streams / element_bytes, 1);
}

/* An unaligned stream straddles two cache lines once in each line. So does each further offset at
 * which a stencil loads it. */
static double gain_with_straddles(const struct hr_loops *loops, const struct hr_loop *loop,
                                  const struct hr_loop_layout *layout, double gain,
                                  double at_once) {
    /* The divider works on by itself meanwhile. */
    if (!layout->passes || strcmp(loop->bottleneck, "division") == 0)
        return gain;
    double unrolling = unrolling_of(loop);
    double accesses = hr_moving_accesses(&loop->body) / unrolling + loop->body.kept_loads;
    double straddles = layout->unaligned_passes + fmax(accesses - layout->passes, 0);
    double lines = MAX(loop->body.vector_bits, 8) / LINE_BITS; /* That a stream advances by. */
    double added = straddles * STRADDLE_CYCLES * lines, cycles = loop->cycles / unrolling;
    double loads = fmax(accesses - loop->observed.written_streams, 0);
    double loading = LOAD_CYCLES * loads * (1 / at_once + lines * straddles / fmax(accesses, 1));
    if (loops->model_is_other_vendors && strcmp(loop->bottleneck, "FP arithmetic") == 0)
        loading /= AMD_SHARE_OF_FP_CYCLES;
    double vector_cycles = fmax(cycles / gain + added, straddles > 0 ? loading : 0);
    return (cycles + added * loop->body.vector_share) / vector_cycles;
}

/* A loop that has vectors has its shuffles already. */
static double gain_with_shuffles(const struct hr_loops *loops, const struct hr_loop *loop,
                                 double gain) {
    const struct hr_loop_body *body = &loop->body;
    double bytes =
        (body->reversed_bytes + 2.0 * body->interleaved_bytes) * (1 - body->vector_share);
    double added = SHUFFLE_CYCLES * bytes * 8 / loops->machine_vector_bits;
    return loop->cycles / (loop->cycles / gain + added);
}

/* SSE has no fused multiply-add, so a build for this CPU has fewer instructions as well. */
static double gain_from_fusing(const struct hr_loops *loops, const struct hr_loop *loop) {
    const struct hr_loop_body *body = &loop->body;
    bool is_bound_by_flops = strcmp(loop->bottleneck, "FP arithmetic") == 0 ||
                             strcmp(loop->bottleneck, "dependencies") == 0;
    if ((loop->needs & (HR_NEEDS_WIDER_TARGET | HR_NEEDS_FAST_MATH)) != HR_NEEDS_WIDER_TARGET ||
        !is_bound_by_flops || !loops->machine_fuses)
        return 1;
    return 1 / (1 - (double)MIN(body->adds, body->multiplies) / body->instructions);
}

/* The elements of the source loop's last, partial vector are done one by one. */
static double gain_with_trips(const struct hr_loop *loop, double gain, double lanes,
                              double trip_count) {
    double unrolling = unrolling_of(loop);
    double elements = round(trip_count * unrolling), element_cycles = loop->cycles / unrolling;
    double left_over = fmod(elements, lanes);
    double fixed_cycles = ENTRY_CYCLES + (loop->needs & HR_NEEDS_FAST_MATH ? LANE_SUM_CYCLES : 0);
    return elements / ((elements - left_over) / gain + left_over + fixed_cycles / element_cycles);
}

double hr_core_vector_gain(const struct hr_loops *loops, const struct hr_loop *loop,
                           const struct hr_loop_layout *layout, double trip_count) {
    double bits = MAX(loop->body.vector_bits, 8);
    double lanes = fmax(loops->machine_vector_bits / bits, 1);
    double at_once =
        fmax(MIN(loops->roofs.rates.datapath_bits, loops->machine_vector_bits) / bits, 1);
    /* A vector that is done in halves keeps a unit busy for twice as long. Its latency and its
     * place in the front end stay the same. */
    double gain =
        fmin(loop->ratio[HR_FULLY_VECTORISED], fmin(at_once / loop->busiest_unit_share, lanes));
    /* Intel divides 128 bits at a time, and AMD a whole vector. */
    if (loop->body.divisions && loops->model_is_other_vendors)
        gain = at_once;
    bool only_moves =
        strcmp(loop->bottleneck, "front end") == 0 || strcmp(loop->bottleneck, "loop branch") == 0;
    if (only_moves && loop->body.bytes_stored && at_once * bits >= LINE_BITS)
        gain = fmin(gain, MOST_FOR_WHOLE_LINES * at_once);
    gain = gain_with_straddles(loops, loop, layout, gain, at_once);
    gain = gain_with_shuffles(loops, loop, gain);
    gain *= gain_from_fusing(loops, loop);
    if (trip_count >= 1)
        gain = gain_with_trips(loop, gain, lanes, trip_count);
    return fmax(gain, 1);
}
