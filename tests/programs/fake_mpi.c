/* A library that passes for an MPI by its symbols: -DOPEN_MPI_6, -DMPICH, -DSTANDARD=N, or none for
 * an unknown one. Its handles are nobody else's. With -DPROGRAM, a program that uses it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD 7777L

int MPI_Init(int *count, char ***arguments);
int MPI_Barrier(long comm);
int MPI_Finalize(void);

#ifdef PROGRAM
int main(void) { return MPI_Init(NULL, NULL) || MPI_Barrier(WORLD) || MPI_Finalize(); }
#else
#ifdef OPEN_MPI_6
#define VERSION "Open MPI v6.0.0, package: a stand-in"
int ompi_mpi_comm_world;
#else
#define VERSION "Stand-in MPI:\t1.0\nMore lines"
#endif

#if defined MPICH || defined STANDARD
int MPIR_Dup_fn, MPI_UNWEIGHTED;
#ifndef STANDARD
#define STANDARD (-1)
#endif
int MPI_Abi_get_version(int *major, int *minor) { return *major = STANDARD, *minor = 0; }
#endif

int PMPI_Get_version(int *major, int *minor) { return *major = 3, *minor = 0; }

int PMPI_Get_library_version(char *text, int *length) {
    memcpy(text, VERSION, sizeof VERSION);
    *length = sizeof VERSION;
    return 0;
}

int PMPI_Init(int *count, char ***arguments) { return count || arguments; }
int PMPI_Barrier(long comm) { return comm != WORLD; }
int PMPI_Finalize(void) { return puts("done") < 0; }
int PMPI_Comm_rank(void) { abort(); }
#pragma weak MPI_Init = PMPI_Init
#pragma weak MPI_Barrier = PMPI_Barrier
#pragma weak MPI_Finalize = PMPI_Finalize
#endif
