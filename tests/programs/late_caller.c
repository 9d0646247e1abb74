/* One site of brief calls has one caller for a long time, then another, then the first again.
 * Prints the seconds in each caller. */
#include <mpi.h>
#include <stdio.h>

static double values[512], sums[512];

__attribute__((noinline)) void reduce(int calls) {
    for (int i = 0; i < calls; i++)
        MPI_Allreduce(values, sums, 512, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* The line keeps the compiler from merging them. */
#define CALLER(name)                                                                               \
    __attribute__((noinline)) double name(int calls) {                                             \
        double start = MPI_Wtime();                                                                \
        reduce(calls + __LINE__);                                                                  \
        return MPI_Wtime() - start;                                                                \
    }
CALLER(usual)
CALLER(late)

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double usual_s = usual(1000000), late_s = late(400000);
    usual_s += usual(600000);
    printf("%f %f\n", usual_s, late_s);
    return MPI_Finalize();
}
