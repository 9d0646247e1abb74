/* Flawed programs and their fixes, which do the same arithmetic. Prints the seconds taken.
 *
 *   pairs NAME flawed|fixed
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { STEPS = 80, ROWS = 200, OPERATIONS = 400 };
static int rank, ranks;
static bool fixed;
static volatile double sink;

/* A row of a triangular matrix: its cost grows with its index. */
static void row(int index) {
    double x = index;
    for (int i = 0; i < index * OPERATIONS; i++)
        x = x * 0.999999 + 1e-9;
    if (x < 0)
        sink = x;
}

static void block_of_rows(int block) {
    for (int i = block * ROWS / ranks; i < (block + 1) * ROWS / ranks; i++)
        row(i);
}

/* The fix deals the rows out in turn, where the flaw gives each rank a block. */
static void ranks_step(int block) {
    double sum = 0;
    for (int i = rank; fixed && i < ROWS; i += ranks)
        row(i);
    if (!fixed)
        block_of_rows(block);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void rank_imbalance(int step) { (void)step, ranks_step(rank); }

static void moving_imbalance(int step) { ranks_step((rank + step) % ranks); }

/* A row needs the same row of the rank before. The flaw sends them all at once, the fix singly. */
static void pipeline(int step) {
    int rows_in_message = fixed ? 1 : ROWS / 2;
    for (int sent = 0; sent < ROWS / 2; sent += rows_in_message) {
        if (rank > 0)
            MPI_Recv(&step, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < rows_in_message; i++)
            row(ROWS / 2);
        if (rank + 1 < ranks)
            MPI_Send(&step, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void thread_imbalance(int step) {
    (void)step;
#pragma omp parallel for schedule(static, fixed ? 1 : ROWS / 2)
    for (int i = 0; i < ROWS; i++)
        row(i);
}

static void serial_code(int step) {
    (void)step;
#pragma omp parallel for schedule(static, 1) if (fixed)
    for (int i = 0; i < ROWS / 2; i++)
        row(ROWS / 2);
#pragma omp parallel for schedule(static, 1)
    for (int i = 0; i < ROWS / 2; i++)
        row(ROWS / 2);
}

static void locks(int step) {
    (void)step;
    long done = 0;
#pragma omp parallel for schedule(static, 1)
    for (int i = 0; i < ROWS; i++) {
        row(ROWS / 10);
        if (fixed)
            row(ROWS / 3);
#pragma omp critical
        {
            if (!fixed)
                row(ROWS / 3);
            done++;
        }
    }
    sink = (double)done;
}

static void short_row(int index) {
    double x = index;
    for (int i = 0; i < OPERATIONS; i++)
        x = x * 0.999999 + 1e-9;
    if (x < 0)
        sink = x;
}

/* The flaw opens a region for each pair of rows, and the fix one for them all. */
static void tiny_regions(int step) {
    (void)step;
    int rows = 100 * ROWS, rows_in_region = fixed ? rows : 2;
    for (int first = 0; first < rows; first += rows_in_region)
#pragma omp parallel for
        for (int i = 0; i < rows_in_region; i++)
            short_row(i);
}

static void many_sums(int step) {
    (void)step;
    static double sums[100 * ROWS];
    int count = 100 * ROWS, in_message = fixed ? count : 1;
    for (int i = 0; i < count / 2; i++)
        short_row(i);
    for (int i = 0; i < count; i += in_message)
        MPI_Allreduce(MPI_IN_PLACE, &sums[i], in_message, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* Only the edge of the field is needed next door, but the flaw sends all of it. */
static void whole_field(int step) {
    enum { CELLS = 1 << 20, EDGE = 1 << 10 };
    static double mine[CELLS], theirs[CELLS];
    int count = fixed ? EDGE : CELLS;
    for (int i = 0; step == 0 && i < CELLS; i++)
        mine[i] = theirs[i] = i;
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < ROWS / 20; j++)
            row(ROWS / 2);
        MPI_Sendrecv(mine, count, MPI_DOUBLE, (rank + 1) % ranks, 0, theirs, count, MPI_DOUBLE,
                     (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void small_mpi_writes(int step) {
    enum { VALUES = 4096 };
    static MPI_File file;
    static double values[VALUES];
    if (step == 0)
        MPI_File_open(MPI_COMM_WORLD, "values", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                      &file);
    for (int i = 0; i < ROWS / 3; i++)
        row(ROWS / 2);
    int in_call = fixed ? VALUES : 1;
    for (int i = 0; i < VALUES; i += in_call)
        MPI_File_write_at_all(file, (MPI_Offset)sizeof *values * (rank * VALUES + i), &values[i],
                              in_call, MPI_DOUBLE, MPI_STATUS_IGNORE);
    if (step == STEPS - 1)
        MPI_File_close(&file);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*step)(int);
    } pairs[] = {{"rank-imbalance", rank_imbalance},
                 {"moving-imbalance", moving_imbalance},
                 {"pipeline", pipeline},
                 {"thread-imbalance", thread_imbalance},
                 {"serial-code", serial_code},
                 {"locks", locks},
                 {"tiny-regions", tiny_regions},
                 {"many-sums", many_sums},
                 {"whole-field", whole_field},
                 {"small-mpi-writes", small_mpi_writes}};
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    fixed = argc > 2 && strcmp(argv[2], "fixed") == 0;
    double start = MPI_Wtime();
    for (size_t i = 0; argc > 2 && i < sizeof pairs / sizeof *pairs; i++)
        for (int step = 0; step < STEPS && strcmp(argv[1], pairs[i].name) == 0; step++)
            pairs[i].step(step);
    if (rank == 0)
        printf("Loop time of %.6f\n", MPI_Wtime() - start);
    return MPI_Finalize();
}
