# Memory over time and against its limit, page faults and the allocator.
hr_layer(postproc/analysis/memory
  USES postproc/analysis/paths
  SOURCES growth.c killed.c usage.c)
