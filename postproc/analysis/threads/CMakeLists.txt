# OpenMP regions, and the counters of threads.
hr_layer(postproc/analysis/threads
  USES postproc/analysis/run
  SOURCES causes.c counters.c regions.c resources.c split.c times.c)
