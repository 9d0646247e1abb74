/* Computes for a known time, and waits for known times in fake_gpu.c.
 *
 *   gpu_host SCENARIO
 */
#include "burn.h"
#include "nap.h"

#define APART __attribute__((noinline))

int gpuInit(void), gpuSpin(int), gpuWaitInDriver(int), gpuWaitAtCondition(int), gpuWaitAtFutex(int);

BURNER(on_host)

APART void solve(void) { expect(gpuSpin(300) == 0, "spin"); }
APART void copy_back(void) { expect(gpuWaitInDriver(200) == 0, "driver"); }
APART void finish(void) { expect(gpuWaitAtCondition(200) == 0, "condition"); }
APART void drain(void) { expect(gpuWaitAtFutex(200) == 0, "futex"); }

APART static void every_wait(void) {
    on_host(0.1);
    solve();
    copy_back();
    finish();
    drain();
}

APART static void one_wait(void) { expect(gpuSpin(60) == 0, "spin"); }

APART static void no_wait(void) { on_host(0.2); }

/* The team idles meanwhile, which is not for lack of parallel code. */
APART static void between_regions(void) {
#pragma omp parallel
    on_host(0.1);
    solve();
#pragma omp parallel
    on_host(0.1);
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {{"every-wait", every_wait},
                                                {"one-wait", one_wait},
                                                {"no-wait", no_wait},
                                                {"between-regions", between_regions},
                                                {NULL, NULL}};
    expect(gpuInit() == 0, "start");
    play(scenarios, argc > 1 ? argv[1] : "");
    return 0;
}
