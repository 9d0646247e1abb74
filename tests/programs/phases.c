/* An even phase of 0.2 s, and twice an uneven one, in which thread 1 works half of 0.1 s. The
 * worker does not exist until the first of those. */
#include "nap.h"

#include <headroom.h>
#include <omp.h>

int main(void) {
    headroom_phase_begin("whole");
    headroom_phase_begin("serial");
    nap(200);
    headroom_phase_end("serial");
    for (int i = 0; i < 2; i++) {
        headroom_phase_begin("uneven");
#pragma omp parallel
        nap(omp_get_thread_num() ? 50 : 100);
        headroom_phase_end("uneven");
    }
    return 0;
}
