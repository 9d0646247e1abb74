/* Loops whose data is known. `sweeps SECONDS KERNEL...` runs each for that CPU time, and prints its
 * footprint, the new bytes that it takes in a second, and the elements of its innermost loop. */
#define _POSIX_C_SOURCE 200809L
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KERNEL __attribute__((noinline)) void
typedef double *restrict out;
typedef const double *restrict in;

enum { N = 4 << 20, SMALL = 20000, WIDTH = 2048, PART = 256, ARRAYS = 20, TABLE = 1 << 20 };

/* Work enough that a sweep over N elements outlasts a few samples on any CPU. */
static inline __attribute__((always_inline)) double slow(double x) {
    return 1 / (2 + 1 / (2 + 1 / (2 + 1 / (2 + 1 / (2 + 1 / (2 + 1 / (2 + 1 / (2 + x))))))));
}

KERNEL forward(long n, out a, in b) {
    for (long i = 0; i < n; i++)
        a[i] = slow(b[i]);
}

KERNEL backward(int n, float *restrict a, const float *restrict b) {
    for (int i = n - 1; i >= 0; i--)
        a[i] = (float)slow(b[i]);
}

KERNEL swapped(long n, out a, in b) {
    for (const double *end = b + n; b < end;)
        *a++ = slow(*b++) + 1;
}

KERNEL brief(long n, out a, in b) {
    for (long i = 0; i < n; i++)
        a[i] = slow(b[i]) + 2;
}

KERNEL strided(long n, long stride, out a) {
    for (long i = 0; i < n; i += stride)
        a[i] = slow(slow(slow(a[i])));
}

KERNEL stencil(long rows, long width, out a, in b) {
    for (long row = 1; row < rows - 1; row++)
        for (long i = row * width; i < (row + 1) * width; i++)
            a[i] = slow(b[i - width] + b[i - 1] + b[i + 1] + b[i + width]);
}

KERNEL part_of_rows(long rows, long part, out a) {
    for (long row = 0; row < rows; row++)
        for (long i = 0; i < part; i++)
            a[row * WIDTH + i] += 1;
}

KERNEL triangle(long width, out a) {
    for (long row = 0; row < width; row++)
        for (long i = 0; i <= row; i++)
            a[row * width + i] = slow(a[row * width + i]);
}

KERNEL columns(long rows, long width, out a) {
    for (long i = 0; i < width; i++) {
        for (long row = 0; row < rows; row++)
            a[row * width + i] += 1;
        __asm__ volatile("" ::: "memory"); /* Or the compiler exchanges the loops. */
    }
}

/* More pointers than registers. */
KERNEL many(long n, out a, double *const *p) {
    in b = p[0], c = p[1], d = p[2], e = p[3], f = p[4], g = p[5], h = p[6], j = p[7], k = p[8],
       l = p[9], m = p[10], o = p[11], q = p[12], r = p[13], s = p[14], t = p[15], u = p[16],
       v = p[17], w = p[18];
    for (long i = 0; i < n; i++)
        a[i] = b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + h[i] + j[i] + k[i] + l[i] + m[i] + o[i] +
               q[i] + r[i] + s[i] + t[i] + u[i] + v[i] + w[i];
}

KERNEL gather(long n, const int *restrict index, out table) {
    for (long i = 0; i < n; i++)
        table[index[i]] += 1;
}

struct arrays {
    double *a, *b;
};

/* As in a hydrodynamics code: an outer loop that does much of the work itself, with its bound deep
 * in a large frame and its pointers in an object. */
KERNEL elements(long n, long corners, const volatile struct arrays *arrays) {
    volatile struct {
        double room[1000];
        long n;
    } frame;
    frame.n = n;
    for (long i = 0; i < frame.n; i++) {
        for (long corner = 0; corner < corners; corner++)
            frame.room[corner] = 1;
        arrays->a[i] = slow(slow(arrays->b[i]));
    }
}

KERNEL mixed(long n, out a, in b) {
    for (long i = 0; i < n; i++)
        a[i] = slow(b[i]) + 4;
}

KERNEL threaded(long n, out a, in b) {
#pragma omp parallel for schedule(static)
    for (long i = 0; i < n; i++)
        a[i] = slow(b[i]) + 3;
}

/* One thread gets three quarters. */
KERNEL uneven(long n, out a, in b) {
    long edges[] = {0, n / 4 * 3, n};
#pragma omp parallel for schedule(static)
    for (int part = 0; part < 2; part++)
        for (long i = edges[part]; i < edges[part + 1]; i++)
            a[i] = slow(b[i]) + 5;
}

KERNEL chunks(long n, out a, in b) {
#pragma omp parallel for schedule(dynamic, WIDTH)
    for (long i = 0; i < n; i++)
        a[i] = slow(slow(b[i])) + 6;
}

static double cpu_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

struct truth {
    double footprint, swept, trips;
};

static double *a, *b, *parts[ARRAYS];
static int *indices;
static volatile long size = N, small = SMALL, stride = 32, width = WIDTH, part = PART, corners = 2;

static struct truth run(const char *name, long round) {
    if (strcmp(name, "forward") == 0)
        return forward(size, a, b), (struct truth){16. * N, 16. * N, N};
    if (strcmp(name, "backward") == 0)
        return backward((int)size, (float *)a, (float *)b), (struct truth){8. * N, 8. * N, N};
    if (strcmp(name, "swapped") == 0)
        return swapped(size, round % 2 ? a : b, round % 2 ? b : a),
               (struct truth){16. * N, 16. * N, N};
    if (strcmp(name, "brief") == 0)
        return brief(small, a, b), (struct truth){16. * SMALL, 16. * SMALL, SMALL};
    if (strcmp(name, "strided") == 0)
        return strided(size, stride, a), (struct truth){2. * N, 2. * N, N / 32.};
    if (strcmp(name, "stencil") == 0)
        return stencil(size / width, width, a, b), (struct truth){16. * N, 16. * N, WIDTH};
    if (strcmp(name, "part_of_rows") == 0)
        return part_of_rows(size / width, part, a), (struct truth){N, N, PART};
    if (strcmp(name, "triangle") == 0)
        return triangle(width, a), (struct truth){4. * N, 4. * N, WIDTH * 2. / 3};
    if (strcmp(name, "chunks") == 0)
        return chunks(size, a, b), (struct truth){16. * N, 16. * N, WIDTH};
    if (strcmp(name, "columns") == 0)
        return columns(part, width, a), (struct truth){8. * PART * WIDTH, 0, PART};
    if (strcmp(name, "many") == 0)
        return many(small, a, parts), (struct truth){8. * ARRAYS * SMALL, 0, SMALL};
    if (strcmp(name, "gather") == 0)
        return gather(small, indices, a), (struct truth){4. * SMALL + 8. * TABLE, 0, SMALL};
    if (strcmp(name, "elements") == 0)
        return elements(small, corners, &(struct arrays){a, b}),
               (struct truth){16. * SMALL, 0, SMALL};
    if (strcmp(name, "mixed") == 0) {
        for (long done = 0; done < 3L * N; done += PART)
            mixed(part, a, b);
        return mixed(size, a, b), (struct truth){16. * N, 0, 0};
    }
    if (strcmp(name, "uneven") == 0)
        return uneven(size, a, b), (struct truth){16. * N, 16. * N, N};
    return threaded(size, a, b), (struct truth){16. * N, 16. * N, N};
}

int main(int argc, char **argv) {
    a = aligned_alloc(64, N * sizeof *a);
    b = aligned_alloc(64, N * sizeof *b);
    indices = malloc(SMALL * sizeof *indices);
    for (long i = 0; i < N; i++)
        a[i] = b[i] = 0.5;
    for (long i = 0; i < ARRAYS; i++)
        parts[i] = b + i * (N / ARRAYS);
    for (uint32_t i = 0; i < SMALL; i++)
        indices[i] = (int)(i * 2654435761U % TABLE);
    for (int kernel = 2; kernel < argc; kernel++) {
        struct truth truth;
        double start = cpu_s(), end = start + strtod(argv[1], NULL);
        long rounds = 0;
        do
            truth = run(argv[kernel], rounds++);
        while (cpu_s() < end);
        printf("%s %.0f %.0f %.0f\n", argv[kernel], truth.footprint,
               truth.swept * (double)rounds / (cpu_s() - start), truth.trips);
    }
    return 0;
}
