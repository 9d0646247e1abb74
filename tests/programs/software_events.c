/* Exports events to PAPI's component sde. Each of two threads does 500 steps. */
#include <pthread.h>
#include <sde_lib.h>
#include <signal.h>

static long long steps, twice;
static double residual;

static void *work(void *unused) {
    for (int i = 0; i < 500; i++) {
        __atomic_add_fetch(&steps, 1, __ATOMIC_RELAXED);
        __atomic_add_fetch(&twice, 2, __ATOMIC_RELAXED);
    }
    return unused;
}

int main(void) {
    papi_handle_t solver = papi_sde_init("solver");
    int mode = PAPI_SDE_RO | PAPI_SDE_DELTA;
    papi_sde_register_counter(solver, "steps", mode, PAPI_SDE_long_long, &steps);
    papi_sde_register_counter(solver, "twice", mode, PAPI_SDE_long_long, &twice);
    papi_sde_register_counter(solver, "residual", PAPI_SDE_RO | PAPI_SDE_INSTANT, PAPI_SDE_double,
                              &residual);
    pthread_t other;
    pthread_create(&other, NULL, work, NULL);
    work(NULL);
    pthread_join(other, NULL);
    residual = 0.25;
    struct sigaction action;
    return sigaction(SIGPROF, NULL, &action) != 0 || action.sa_handler != SIG_DFL;
}
