/* Fills a snapshot's MPI tables. */
#ifndef HR_PMPI_TABLES_H
#define HR_PMPI_TABLES_H

#include "runtime/api.h"

extern struct hr_probe hr_mpi_probe;

#endif
