/* A sum that a rebuild would vectorise. With MPI, rank 0 does it twice as often as the others. */
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { LENGTH = 1000, PASSES = 200000 };

float values[LENGTH];
volatile float total;

__attribute__((noinline)) static float sum_of_squares(int length) {
    float sum = 0;
    for (int i = 0; i < length; i++)
        sum += values[i] * values[i];
    return sum;
}

int main(int argc, char **argv) {
    (void)argv;
    int rank = 0;
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    for (int pass = 0; pass < (rank == 0 ? 2 : 1) * PASSES; pass++) {
        values[0] = (float)pass;
        total = sum_of_squares(LENGTH - argc);
    }
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
#endif
    return 0;
}
