# A function's basic blocks, its loops and the ways round them.
hr_layer(postproc/flow
  USES postproc/isa
  SOURCES flow.c nest.c paths.c)
