/* Whether the tick and the free clock find a thread in the same places. They do not if it repeats
 * itself in step with the tick. Safe in a signal handler. */
#ifndef HR_AGREEMENT_H
#define HR_AGREEMENT_H

#include "runtime/base/base.h"

enum hr_sample_clock { HR_TICK, HR_FREE_CLOCK, HR_SAMPLE_CLOCKS };
enum hr_verdict { HR_CLOCKS_AGREE, HR_CLOCKS_DIFFER, HR_CLOCKS_SURELY_DIFFER };
enum { HR_PLACE_BITS = 6 };

/* All zeros is a start. Two histograms for each clock: one by function, one by line of the cache.
 */
struct hr_agreement {
    uint16_t counts[2 << HR_PLACE_BITS][HR_SAMPLE_CLOCKS];
    int totals[HR_SAMPLE_CLOCKS];
    enum hr_verdict verdict;
};

/* Adds a sample that was taken while both clocks ran, and renews the verdict. */
void hr_agreement_add(struct hr_agreement *agreement, enum hr_sample_clock clock,
                      uintptr_t function, uintptr_t pc);

#endif
