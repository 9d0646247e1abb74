/* Fills a snapshot's MPI tables. */
#ifndef HR_PMPI_TABLES_H
#define HR_PMPI_TABLES_H

#include "runtime/events.h"

extern const struct hr_part hr_mpi_tables;

#endif
