/* A message that the program has left to MPI may be what another rank is waiting for, and moves
 * only while MPI runs. */
#ifndef HR_PMPI_PROGRESS_H
#define HR_PMPI_PROGRESS_H

/* Lets MPI run for a moment. Sends nothing and uses no communicator. */
void hr_let_mpi_progress(void);

#endif
