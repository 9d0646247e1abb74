# Turns the registers of samples into the addresses and counts of loops, and drops them.
hr_layer(postproc/registers
  USES postproc/flow
  SOURCES counter.c formulas.c homes.c reduce.c repeats.c sample.c solution.c streams.c)
