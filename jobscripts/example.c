/* The quick start's example: rows of a triangular matrix, dealt out in equal blocks. Later rows are
 * longer, so the last rank has the most work and the others wait for it. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { ROWS = 4000, STEPS = 120 };

static double sum_rows(int first, int last, int step) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int row = first; row < last; row++)
        for (int column = 0; column <= row; column++)
            sum += sqrt((double)row * column + step);
    return sum;
}

int main(int argc, char **argv) {
    int provided, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    double total = 0;
    for (int step = 0; step < STEPS; step++) {
        double part = sum_rows(ROWS * rank / ranks, ROWS * (rank + 1) / ranks, step);
        MPI_Allreduce(&part, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("Sum of the matrix: %.6e\n", total);
    MPI_Finalize();
    return 0;
}
