/* Programs that pay for page faults. Comments mark the lines that a report should name.
 *
 *   faulting MODE [STEPS]
 *
 *   heap      64 blocks of 64 KiB at each step, which glibc trims off its heap again
 *   heaps     the same in each thread
 *   large     an array of 48 MiB at each step, which glibc maps and unmaps, filled by all threads
 *   last      the same in a function that ends in its call of free
 *   private   each thread has such an array of its own, of 72 MiB
 *   mixed     first touches a table of 256 MiB once, and then does as `heap`
 *   mapped    maps and unmaps 16 MiB itself at each step
 *   kept      the same with one mapping for all steps
 *   small     100,000 blocks of 1 to 4 KiB at each step, of which 16 live at a time
 *   reused    the same work in buffers that are kept
 *   once      first touches STEPS MiB, and reads it */
#define _DEFAULT_SOURCE
#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define KEPT __attribute__((noinline))
enum { PER_MIB = (1 << 20) / sizeof(double) };

static volatile double result;

KEPT static double reduce(const double *values, long count) {
    double sum = 0;
    for (long i = 0; i < count; i++)
        sum += sqrt(values[i]);
    return sum;
}

KEPT static void heap(void) {
    enum { BLOCKS = 64, COUNT = PER_MIB / 16 };
    double *blocks[BLOCKS];
    for (int block = 0; block < BLOCKS; block++) {
        blocks[block] = malloc(COUNT * sizeof(double)); /* heap allocates */
        for (int i = 0; i < COUNT; i++)
            blocks[block][i] = i + block; /* heap touches */
    }
    for (int block = 0; block < BLOCKS; block++) {
        result = reduce(blocks[block], COUNT);
        free(blocks[block]); /* heap frees */
    }
}

KEPT static void heaps(void) {
#pragma omp parallel
    heap();
}

KEPT static double *new_array(long count) {
    double *array = malloc(count * sizeof *array);
    if (!array)
        abort();
    return array;
}

KEPT static void large(void) {
    double *array = new_array(48L * PER_MIB); /* large allocates */
#pragma omp parallel for
    for (int i = 0; i < 48 * PER_MIB; i++)
        array[i] = i; /* large touches */
#pragma omp parallel for
    for (long part = 0; part < 48; part++)
        result = reduce(array + part * PER_MIB, PER_MIB);
    free(array); /* large frees */
    result = 0;
}

KEPT static void last(void) {
    double *array = malloc(48L * PER_MIB * sizeof *array); /* last allocates */
    for (int i = 0; i < 48 * PER_MIB; i++)
        array[i] = i; /* last touches */
    result = reduce(array, 48L * PER_MIB);
    free(array);
}

KEPT static void each_own(void) {
#pragma omp parallel
    {
        double *array = malloc(72L * PER_MIB * sizeof *array); /* private allocates */
        for (int i = 0; i < 72 * PER_MIB; i++)
            array[i] = i; /* private touches */
        result = reduce(array, 72L * PER_MIB);
        free(array); /* private frees */
        result = 0;
    }
}

KEPT static void mapped(bool keeps) {
    static double *array;
    enum { ACCESS = PROT_READ | PROT_WRITE, KIND = MAP_PRIVATE | MAP_ANON };
    if (!keeps || !array)
        array = mmap(NULL, 16 << 20, ACCESS, KIND, -1, 0); /* mapped allocates */
    for (int i = 0; i < 16 * PER_MIB; i++)
        array[i] = i; /* mapped touches */
    result = reduce(array, 16L * PER_MIB);
    if (!keeps)
        munmap(array, 16 << 20); /* mapped frees */
    result = 0;
}

KEPT static void small(bool reuses) {
    enum { LIVE = 16, COUNT = 16, MOST_BYTES = 4096 };
    static double kept[LIVE][MOST_BYTES / sizeof(double)], *blocks[LIVE];
    for (unsigned turn = 0; turn < 100000; turn++) {
        size_t bytes = 1100 + turn * 2654435761U % (MOST_BYTES - 1100);
        double **block = &blocks[turn % LIVE];
        if (!reuses)
            free(*block);                                    /* small frees */
        *block = reuses ? kept[turn % LIVE] : malloc(bytes); /* small allocates */
        for (int i = 0; i < COUNT; i++)
            (*block)[i] = i + turn;
        result = reduce(*block, COUNT);
    }
}

static double *volatile table;

KEPT static void once(int mebibytes) {
    double *array = malloc((size_t)mebibytes << 20); /* once allocates */
    int count = mebibytes * PER_MIB;
    for (int i = 0; i < count; i++)
        array[i] = i; /* once touches */
    result = count > 0 ? reduce(array, count) : 0;
    table = array;
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    int steps = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1;
    double start = omp_get_wtime();
    if (strcmp(mode, "once") == 0 || strcmp(mode, "mixed") == 0)
        once(strcmp(mode, "once") == 0 ? steps : 256);
    for (int step = 0; step < steps; step++)
        if (strcmp(mode, "heap") == 0 || strcmp(mode, "mixed") == 0)
            heap();
        else if (strcmp(mode, "heaps") == 0)
            heaps();
        else if (strcmp(mode, "large") == 0)
            large();
        else if (strcmp(mode, "last") == 0)
            last();
        else if (strcmp(mode, "private") == 0)
            each_own();
        else if (strcmp(mode, "mapped") == 0)
            mapped(false);
        else if (strcmp(mode, "kept") == 0)
            mapped(true);
        else if (strcmp(mode, "small") == 0 || strcmp(mode, "reused") == 0)
            small(strcmp(mode, "reused") == 0);
    printf("Loop time of %f\n", omp_get_wtime() - start);
    return 0;
}
