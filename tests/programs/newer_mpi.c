/* With -DLIBRARY, and linked with Open MPI 4, a newer MPI that has MPI_Bcast_c. Otherwise a program
 * that calls it if it is there, and says in which of three ways it has found it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifdef LIBRARY
int PMPI_Get_version(int *major, int *minor) { return *major = 4, *minor = 0; }

int PMPI_Bcast_c(void *data, MPI_Count count, MPI_Datatype type, int root, MPI_Comm comm) {
    return PMPI_Bcast(data, (int)count, type, root, comm);
}
#pragma weak MPI_Bcast_c = PMPI_Bcast_c
#else
int MPI_Bcast_c(void *, MPI_Count, MPI_Datatype, int, MPI_Comm) __attribute__((weak));

int main(void) {
    int value = 0, is_found_early = dlsym(RTLD_DEFAULT, "MPI_Bcast_c") != NULL;
    MPI_Init(NULL, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    if (MPI_Bcast_c && MPI_Bcast_c(&value, 1, MPI_INT, 0, MPI_COMM_WORLD) != MPI_SUCCESS)
        return 1;
    printf("%d %d %d\n", is_found_early, MPI_Bcast_c != NULL,
           dlsym(dlopen(NULL, RTLD_NOW), "PMPI_Bcast_c") != NULL);
    return MPI_Finalize();
}
#endif
