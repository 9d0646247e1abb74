# MPI calls, and who waits for whom.
hr_layer(postproc/analysis/mpi
  USES postproc/analysis/paths
  SOURCES calls.c ending.c lateness.c)
