#include "runtime/probes/sampler/agreement.h"

#include "runtime/base/arch/arch.h"

#include <math.h>

/* Counts are halved at this total, so that the verdict follows the program's phases. */
enum { MEMORY = 2048, SAMPLES_BETWEEN_VERDICTS = 4 };

/* Bounds on the square of the largest deviation, in standard deviations. A false alarm only costs a
 * little time, until the deviation is back under the first. */
enum { AGREE_UNDER = 12, DIFFER_FROM = 18, SURELY_FROM = 40 };

/* Among the first samples few places have enough to deviate by chance, so less is needed. */
enum { EARLY_SAMPLES = 100 };
static const double EARLY_WEIGHT = 1.6;

/* A thread that often sleeps gets fewer samples from the tick, but this many for each of the free
 * clock's, unless the tick keeps missing it. */
static const double LEAST_TICKS = 0.5;

static double deviation_of_totals(const struct hr_agreement *agreement) {
    double least = LEAST_TICKS * agreement->totals[HR_FREE_CLOCK];
    double lacking = least - agreement->totals[HR_TICK];
    return lacking > 0 ? lacking * lacking / least : 0;
}

/* If the clocks agree, a place's samples divide between them as all samples do: binomially. */
static double deviation_of_places(const struct hr_agreement *agreement) {
    const int *totals = agreement->totals;
    if (totals[HR_TICK] == 0)
        return 0;
    double share = (double)totals[HR_FREE_CLOCK] / (totals[HR_FREE_CLOCK] + totals[HR_TICK]);
    double largest = 0;
    for (size_t place = 0; place < HR_LENGTH(agreement->counts); place++) {
        const uint16_t *counts = agreement->counts[place];
        double both = counts[HR_TICK] + counts[HR_FREE_CLOCK];
        double excess = counts[HR_FREE_CLOCK] - share * both;
        if (excess * excess > largest * both)
            largest = excess * excess / both;
    }
    return largest / (share * (1 - share));
}

static void forget_half(struct hr_agreement *agreement) {
    for (int clock = 0; clock < HR_SAMPLE_CLOCKS; clock++) {
        HR_STORE(agreement->totals[clock], agreement->totals[clock] / 2);
        for (size_t place = 0; place < HR_LENGTH(agreement->counts); place++)
            agreement->counts[place][clock] /= 2;
    }
}

void hr_agreement_add(struct hr_agreement *agreement, enum hr_sample_clock clock,
                      uintptr_t function, uintptr_t pc) {
    agreement->counts[hr_spread(function, HR_PLACE_BITS)][clock]++;
    agreement->counts[(1 << HR_PLACE_BITS) + hr_spread(pc / HR_CACHE_LINE, HR_PLACE_BITS)][clock]++;
    HR_BUMP(agreement->totals[clock], 1);
    if (agreement->totals[clock] == MEMORY)
        forget_half(agreement);
    if (clock != HR_FREE_CLOCK || agreement->totals[clock] % SAMPLES_BETWEEN_VERDICTS != 0 ||
        agreement->totals[clock] == 0)
        return;
    double deviation = fmax(deviation_of_totals(agreement), deviation_of_places(agreement)) *
                       (agreement->totals[clock] < EARLY_SAMPLES ? EARLY_WEIGHT : 1);
    if (deviation >= SURELY_FROM)
        HR_STORE(agreement->verdict, HR_CLOCKS_SURELY_DIFFER);
    else if (deviation < AGREE_UNDER)
        HR_STORE(agreement->verdict, HR_CLOCKS_AGREE);
    else if (deviation >= DIFFER_FROM && agreement->verdict == HR_CLOCKS_AGREE)
        HR_STORE(agreement->verdict, HR_CLOCKS_DIFFER);
}
