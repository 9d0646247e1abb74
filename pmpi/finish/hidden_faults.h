/* Parallel HDF5 hangs when a write fails on some ranks only. While the profile is written, its
 * writes therefore all claim success; the writer finds a lost one by reading the rows back. */
#ifndef HR_PMPI_HIDDEN_FAULTS_H
#define HR_PMPI_HIDDEN_FAULTS_H

/* Points the forwarders of the writes that HDF5 uses at such functions, until they are next set. */
void hr_hide_write_faults(void **slots);

#endif
