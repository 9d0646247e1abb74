/* blas_calls ROUTINE N CALLS [N2]: calls one routine of the BLAS or LAPACK on data of order N, and
 * prints the seconds that took. N2 is the short side of a product. Under OpenMP, each thread does
 * so with its own data. CALLS with a decimal point is seconds to go on for. */
#ifdef WITH_MPI
#include <mpi.h>
#endif
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Fortran takes every argument by its address. */
void dgemm_(), zgemm_(), sgemm_(), dsyrk_(), dtrsm_(), dgemv_(), dger_(), daxpy_(), dscal_();
void dgetrf_(), dsyev_();
double ddot_();

static void call(const char *name, int n, int n2, double *a, double *b, double *c, int *pivots) {
    int one = 1, info, room = n * n;
    double small[2] = {1e-9, 0}, unit[2] = {1, 0}, flip = -1;
    float small_float = 1e-9F, unit_float = 1;
    if (!strcmp(name, "daxpy"))
        daxpy_(&n, small, a, &one, c, &one);
    else if (!strcmp(name, "ddot"))
        c[0] += ddot_(&n, a, &one, b, &one);
    else if (!strcmp(name, "dscal"))
        dscal_(&n, &flip, a, &one);
    else if (!strcmp(name, "dgemm"))
        dgemm_("N", "N", &n, &n2, &n, small, a, &n, b, &n, unit, c, &n);
    else if (!strcmp(name, "dgemm_t"))
        dgemm_("T", "N", &n, &n2, &n, small, a, &n, b, &n, unit, c, &n);
    else if (!strcmp(name, "dgemv"))
        dgemv_("N", &n, &n, small, a, &n, b, &one, unit, c, &one);
    else if (!strcmp(name, "dgemv_t"))
        dgemv_("T", &n, &n, small, a, &n, b, &one, unit, c, &one);
    else if (!strcmp(name, "dger"))
        dger_(&n, &n, small, a, &one, b, &one, c, &n);
    else if (!strcmp(name, "zgemm"))
        zgemm_("C", "N", &n, &n2, &n, small, a, &n, b, &n, unit, c, &n);
    else if (!strcmp(name, "sgemm"))
        sgemm_("N", "N", &n, &n2, &n, &small_float, a, &n, b, &n, &unit_float, c, &n);
    else if (!strcmp(name, "dsyrk"))
        dsyrk_("L", "N", &n, &n2, small, a, &n, unit, c, &n);
    else if (!strcmp(name, "dtrsm"))
        dtrsm_("L", "L", "N", "N", &n, &n, unit, a, &n, memcpy(c, b, room * sizeof *c), &n);
    else if (!strcmp(name, "dgetrf"))
        dgetrf_(&n, &n, memcpy(c, a, room * sizeof *c), &n, pivots, &info);
    else if (!strcmp(name, "dsyev"))
        dsyev_("V", "L", &n, memcpy(c, a, room * sizeof *c), &n, b, b + n, &room, &info);
    else
        exit(2);
}

static double *filled(size_t count, unsigned seed) {
    double *values = calloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++) /* Either half is a normal float too. */
        values[i] = 1 + (rand_r(&seed) % 4096) / 4096.0 + 0x1.8p-22;
    return values;
}

static double now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    if (argc < 4)
        return 2;
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
#endif
    int n = atoi(argv[2]), n2 = argc > 4 ? atoi(argv[4]) : n;
    double seconds = strchr(argv[3], '.') ? atof(argv[3]) : 0;
    long calls = seconds ? 1 + 100000 / ((long)n * n) : atol(argv[3]);
    int on_vectors = strstr("daxpy ddot dscal", argv[1]) != NULL;
    size_t count = on_vectors ? (size_t)n : (size_t)(n + 1) * n * (argv[1][0] == 'z' ? 2 : 1);
#pragma omp parallel
    {
        double *a = filled(count, 1), *b = filled(count, 2), *c = filled(count, 3);
        int *pivots = malloc(n * sizeof *pivots);
        for (int i = 0; !on_vectors && i < n; i++)
            a[(size_t)i * n + i] += n;
        double start = now(CLOCK_MONOTONIC), cpu_end = now(CLOCK_THREAD_CPUTIME_ID) + seconds;
        do
            for (long i = 0; i < calls; i++)
                call(argv[1], n, n2, a, b, c, pivots);
        while (now(CLOCK_THREAD_CPUTIME_ID) < cpu_end);
        printf("%.6f\n", now(CLOCK_MONOTONIC) - start);
    }
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
