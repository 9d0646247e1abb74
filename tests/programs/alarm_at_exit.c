/* A timer falls due just after main returns, and its handler calls _exit. */
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static void leave(int number) { _exit(number == SIGALRM ? 0 : 1); }

int main(void) {
    signal(SIGALRM, leave);
#pragma omp parallel num_threads(2)
    usleep(1000);
    return setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 2000}, NULL);
}
