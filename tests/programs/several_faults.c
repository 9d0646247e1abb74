/* Programs with faults that overlap, and their fixes. Prints the seconds taken.
 *
 *   several_faults FAULT,... flawed|fixed
 *
 *   uneven      rank 0 has three times the rows of any other
 *   serial      the rows are done by one thread
 *   faults      each row takes its array from mmap, so that its loop meets page faults
 *   writes      each row writes its values one by one
 *   scalar      each row has a loop that is not vectorised
 *   off-path    only ranks other than 0 have those three faults, and rank 0 has more than enough
 *               other work to hide them
 */
#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

enum { STEPS = 36, ROWS = 16, CELLS = 1 << 16, SHORT = 1024 };
static const char *faults;
static bool fixed;
static int rank, ranks, file;
static volatile double sink;

static bool has(const char *fault) { return strstr(faults, fault) != NULL; }

static KEPT void recur(long operations) {
    double x = sink;
    for (long i = 0; i < operations; i++)
        x = x * 0.999999 + 1e-9;
    if (x < 0)
        sink = x;
}

static KEPT void fill(void) {
    static _Thread_local double *cells;
    size_t bytes = CELLS * sizeof *cells;
    if (!cells)
        cells = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    double x = sink;
    for (int i = 0; i < CELLS; i++)
        cells[i] = x = x * 0.999999 + 1e-9;
    if (!fixed) {
        munmap(cells, bytes);
        cells = NULL;
    }
}

static KEPT void save(void) {
    static const double values[SHORT];
    size_t in_call = fixed ? SHORT : 1;
    lseek(file, 0, SEEK_SET);
    for (size_t i = 0; i < SHORT; i += in_call)
        if (write(file, &values[i], in_call * sizeof *values) < 0)
            abort();
}

#define POLYNOMIAL(name, ...)                                                                      \
    static KEPT __VA_ARGS__ void name(double *restrict y, const double *restrict x) {              \
        for (int i = 0; i < SHORT; i++)                                                            \
            y[i] = ((0.1 * x[i] + 0.2) * x[i] + 0.3) * x[i] + 0.4;                                 \
        __asm__ volatile("" : : "r"(y) : "memory");                                                \
    }
/* gcc builds this with -O3 -march=native -fno-tree-vectorize, so only the second is vectorised. */
POLYNOMIAL(scalar_polynomial, )
POLYNOMIAL(vector_polynomial, __attribute__((optimize("tree-vectorize"))))

static void row(void) {
    static _Thread_local _Alignas(64) double x[SHORT], y[SHORT];
    recur(150000);
    if (has("off-path") && rank == 0) {
        recur(900000);
        return;
    }
    if (has("faults"))
        fill();
    if (has("writes"))
        save();
    for (int i = 0; has("scalar") && i < 2000; i++)
        (fixed ? vector_polynomial : scalar_polynomial)(y, x);
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc != 3)
        MPI_Abort(MPI_COMM_WORLD, 2);
    faults = argv[1];
    fixed = strcmp(argv[2], "fixed") == 0;
    char name[32];
    snprintf(name, sizeof name, "rows.%d", rank);
    file = open(name, O_WRONLY | O_CREAT, 0600);
    int rows = ROWS;
    if (has("uneven") && !fixed)
        rows = rank == 0 ? ROWS * 3 / 2 : ROWS / 2;
    double start = MPI_Wtime();
    for (int step = 0; step < STEPS; step++) {
#pragma omp parallel for if (fixed || !has("serial"))
        for (int i = 0; i < rows; i++)
            row();
#pragma omp parallel for
        for (int i = 0; i < ROWS / 4; i++)
            recur(150000);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("Loop time of %.6f\n", MPI_Wtime() - start);
    return MPI_Finalize();
}
