# Memory over time and against its limit, page faults and the allocator.
hr_layer(postproc/analysis/memory
  USES postproc/analysis/system
  SOURCES allocating_lines.c faults.c growth.c killed.c remedies.c savings.c usage.c)
