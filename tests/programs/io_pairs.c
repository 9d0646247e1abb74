/* Programs that lose time to files or to polling, and their fixes, which compute as much and write
 * the same data. Prints the seconds taken. A comment marks the line that a finding should name.
 *
 *   io_pairs NAME flawed|fixed [PERCENT_OF_FULL_LENGTH]
 */
#include "nap.h"

#include <fcntl.h>
#include <stdbool.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define KEPT __attribute__((noinline))

static bool fixed;
static long percent = 100;
static char record[256];
static volatile double sink;

static KEPT void compute(long operations) {
    double x = sink;
    for (long i = 0; i < operations; i++)
        x = x * 0.999999 + 1e-9;
    sink = x;
}

static int create(const char *name, int flags) {
    int file = open(name, O_RDWR | O_CREAT | flags, 0600);
    expect(file >= 0, "open");
    return file;
}

static KEPT void small_writes(void) {
    int file = create("rows.dat", O_TRUNC);
    FILE *stream = fdopen(file, "w");
    for (long row = 0; row < 15000 * percent; row++) {
        if (row % 100 == 0)
            compute(20000);
        if (fixed)
            fwrite(&row, sizeof row, 1, stream);
        else
            expect(write(file, &row, sizeof row) > 0, "write"); /* small-writes */
    }
    fflush(stream);
}

static KEPT void small_reads(void) {
    long rows = 30000 * percent;
    int file = create("rows.dat", O_TRUNC);
    FILE *stream = fdopen(file, "r");
    expect(ftruncate(file, rows * 16) == 0, "ftruncate");
    for (long row = 0; row < rows; row++) {
        if (row % 100 == 0)
            compute(10000);
        if (fixed)
            expect(fread(record, 16, 1, stream) == 1, "fread");
        else
            expect(read(file, record, 16) > 0, "read"); /* small-reads */
    }
}

static KEPT void fsyncs(void) {
    int file = create("log.txt", O_TRUNC);
    for (long step = 0; step < 30 * percent; step++) {
        compute(80000);
        expect(write(file, record, sizeof record) > 0, "write");
        if (!fixed)
            expect(fsync(file) == 0, "fsync"); /* fsyncs */
    }
    fsync(file);
}

static KEPT void synchronous(void) {
    int file = create("log.txt", O_TRUNC | (fixed ? 0 : O_SYNC));
    for (long step = 0; step < 30 * percent; step++) {
        compute(80000);
        expect(write(file, record, sizeof record) > 0, "write"); /* synchronous */
    }
    fsync(file);
}

static KEPT void many_files(void) {
    int file = fixed ? create("parts.dat", O_TRUNC) : -1;
    for (long part = 0; part < 100 * percent; part++) {
        char name[64];
        compute(10000);
        snprintf(name, sizeof name, "part-%d-%ld.dat", getpid(), part);
        if (!fixed)
            file = open(name, O_WRONLY | O_CREAT, 0600); /* many-files */
        expect(write(file, record, sizeof record) > 0, "write");
        if (!fixed)
            close(file);
    }
}

static KEPT void reopening(void) {
    fclose(fopen("log.txt", "w"));
    FILE *stream = fopen("log.txt", "a");
    for (long step = 0; step < 1500 * percent; step++) {
        compute(3000);
        fputs("One more step is done.\n", stream);
        if (!fixed)
            stream = (fclose(stream), fopen("log.txt", "a")); /* reopening */
    }
    fclose(stream);
}

static KEPT void flushing(void) {
    FILE *stream = fopen("log.txt", "w");
    for (long step = 0; step < 8000 * percent; step++) {
        compute(300);
        fputs("One more step is done.\n", stream);
        if (!fixed)
            fflush(stream); /* flushing */
    }
    fclose(stream);
}

static KEPT void text(void) {
    FILE *stream = fopen("field.txt", "w");
    for (long row = 0; row < 30000 * percent; row++) {
        double value = 1.1 * (double)row;
        if (row % 100 == 0)
            compute(10000);
        if (fixed)
            fwrite(&value, sizeof value, 1, stream);
        else
            fprintf(stream, "%.10e\n", value); /* text */
    }
    fclose(stream);
}

#ifdef WITH_MPI
static int rank, ranks;

/* The data is the same on every rank, so that no message blurs the comparison. */
static KEPT void one_writer(void) {
    enum { BLOCK = 1 << 20, BLOCKS = 32 };
    static char block[BLOCK];
    char name[32];
    snprintf(name, sizeof name, "field-%d.dat", rank);
    memset(block, 1, sizeof block);
    int file = create(name, 0), own = fixed ? BLOCKS / ranks : rank == 0 ? BLOCKS : 0;
    for (long step = 0; step < 2 * percent; step++) {
        compute(1000000);
        for (off_t i = 0; i < own; i++)
            expect(pwrite(file, block, BLOCK, i % 8 * BLOCK) > 0, "pwrite"); /* one-writer */
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static KEPT void oversleeping(void) {
    for (long step = 0; step < 2 * percent; step++) {
        MPI_Request request;
        int done = 0;
        compute(1000000);
        MPI_Ibarrier(MPI_COMM_WORLD, &request);
        if (fixed)
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        while (MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done)
            usleep(5000); /* oversleeping */
    }
}
#endif

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char **argv) {
    static const struct scenario pairs[] = {
        {"small-writes", small_writes},
        {"small-reads", small_reads},
        {"fsyncs", fsyncs},
        {"synchronous", synchronous},
        {"many-files", many_files},
        {"reopening", reopening},
        {"flushing", flushing},
        {"text", text},
#ifdef WITH_MPI
        {"one-writer", one_writer},
        {"oversleeping", oversleeping},
#endif
        {0},
    };
    expect(argc > 2, "usage");
    fixed = strcmp(argv[2], "fixed") == 0;
    if (argc > 3)
        percent = strtol(argv[3], NULL, 10);
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
    double start = now();
    play(pairs, argv[1]);
    printf("Loop time of %.6f\n", now() - start);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
