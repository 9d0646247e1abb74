# Time in the kernel and blocked, by system call, file and call path.
hr_layer(postproc/analysis/system
  USES postproc/analysis/paths postproc/analysis/threads
  SOURCES call_sums.c file_names.c file_times.c io_functions.c stays.c)
