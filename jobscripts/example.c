/* The example of the quick start and the tutorial: ranks share the rows of a triangular matrix. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { ROWS = 4000, STEPS = 40 };

/* Each rank gets one block of rows. */
static int owner_of(int row, int ranks) { return row * ranks / ROWS; }

static double solve_row(int row, int step) {
    double value = step;
    for (int column = 0; column <= row; column++)
        value = sqrt(value + column);
    return value;
}

static double solve_own_rows(int rank, int ranks, int step) {
    double sum = 0;
    for (int row = 0; row < ROWS; row++)
        if (owner_of(row, ranks) == rank)
            sum += solve_row(row, step);
    return sum;
}

int main(int argc, char **argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    double total = 0;
    for (int step = 0; step < STEPS; step++) {
        double part = solve_own_rows(rank, ranks, step);
        MPI_Allreduce(&part, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("Result: %.6e\n", total);
    MPI_Finalize();
    return 0;
}
