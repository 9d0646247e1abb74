/* Loads a solver: unseen_host plain|deep|apart LIBRARY. With -DWITH_MPI it starts MPI itself. */
#define _GNU_SOURCE
#include "nap.h"

#include <dlfcn.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

int main(int argc, char **argv) {
    expect(argc == 3, "two arguments");
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
#endif
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
    nap(1);
#endif
    void *solver = strcmp(argv[1], "apart") == 0
                       ? dlmopen(LM_ID_NEWLM, argv[2], RTLD_NOW)
                       : dlopen(argv[2], RTLD_LAZY | (strcmp(argv[1], "deep") ? 0 : RTLD_DEEPBIND));
    expect(solver != NULL, "the library");
    ((void (*)(void))dlsym(solver, "solve"))();
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
