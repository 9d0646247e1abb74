/* The functions that generate.py sees. Open MPI 4 has its persistent collectives as extensions. */
#ifndef HR_PMPI_DECLARATIONS_H
#define HR_PMPI_DECLARATIONS_H

#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#endif
