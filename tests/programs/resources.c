/* Uses known amounts of what the counters count. With WITH_PAPI, it counts page faults itself. */
#include "burn.h"
#include "nap.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif
#ifdef WITH_PAPI
#include <papi.h>
#endif

BURNER(work)

static void touch(size_t pages) {
    char *memory =
        mmap(NULL, pages * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages * 4096, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        ((volatile char *)memory)[i * 4096] = 1;
}

static void *consume(void *unused) {
    static char block[1000];
    int zero = open("/dev/zero", O_RDWR);
    touch(10000);
    work(0.2);
    for (int i = 0; i < 50; i++) {
        expect(read(zero, block, 1000) == 1000 && write(zero, block, 300) == 300, "I/O");
        nap(1);
    }
    close(zero);
    return unused;
}

static void threads(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, consume, NULL);
    pthread_join(thread, NULL);
}

#ifdef WITH_MPI
/* 3,000 faults lie in the window. Rank 0 works for 0.2 s, and rank 1 spins until rank 0 is done. */
static void window(void) {
    int rank;
    touch(20000);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    touch(3000);
    MPI_Pcontrol(0);
    touch(5000);
    MPI_Pcontrol(1);
    if (rank == 0) {
        work(0.2);
        nap(400);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    touch(7000);
}
#endif

#ifdef WITH_PAPI
void count_own_faults(void) {
    int set = PAPI_NULL;
    long long faults = 0;
    PAPI_library_init(PAPI_VER_CURRENT);
    PAPI_create_eventset(&set);
    PAPI_add_named_event(set, "PAPI_TOT_INS"); /* Page faults, under fake_pmu.c. */
    expect(PAPI_start(set) == PAPI_OK, "PAPI starts");
    touch(1000);
    PAPI_stop(set, &faults);
    expect(faults >= 1000 && faults < 1020, "the program's own count");
}
#endif

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {{"threads", threads},
#ifdef WITH_MPI
                                                {"window", window},
#endif
#ifdef WITH_PAPI
                                                {"papi", count_own_faults},
#endif
                                                {NULL, NULL}};
    play(scenarios, count > 1 ? arguments[1] : "");
    return 0;
}
