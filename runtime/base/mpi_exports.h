/* We export the functions of every MPI, but a program must find only those of its own: mpi4py and
 * others look for the newer ones, and use them if they are there. */
#ifndef HR_MPI_EXPORTS_H
#define HR_MPI_EXPORTS_H

/* Every MPI has it, and no tool wraps it. */
#define HR_MPI_LANDMARK "PMPI_Get_version"

/* If an MPI has been loaded, withdraws the functions that it lacks from the loader's sight and from
 * weak references. Runs at load. The caller is as for hr_each_module. */
void hr_export_as_mpi_does(void);

#endif
