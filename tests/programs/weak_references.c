/* Says which of MPI and OpenMP it has, as libraries that can do without them find out. */
#include <stdio.h>

int MPI_Init(int *count, char ***words) __attribute__((weak));
void GOMP_barrier(void) __attribute__((weak));
void headroom_runtime_phase_begin(const char *name) __attribute__((weak));

static int (*volatile in_a_table)(int *, char ***) = MPI_Init;

int main(void) {
    printf("mpi %d %d, openmp %d, headroom %d\n", MPI_Init != NULL, in_a_table != NULL,
           GOMP_barrier != NULL, headroom_runtime_phase_begin != NULL);
}
