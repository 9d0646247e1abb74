/* Parallel HDF5 hangs when a write fails on some ranks only. While the profile is written, its
 * writes therefore all claim success; the writer finds a lost one by reading the rows back. */
#ifndef HR_PMPI_HIDDEN_FAULTS_H
#define HR_PMPI_HIDDEN_FAULTS_H

/* Redirects HDF5's MPI writes to versions that always report success, until `slots` is next set. */
void hr_hide_write_faults(void **slots);

#endif
