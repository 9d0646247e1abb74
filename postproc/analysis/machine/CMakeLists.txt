# Topology, and where threads ran.
hr_layer(postproc/analysis/machine
  USES postproc/analysis/code
  SOURCES misplacement.c placement.c topology.c)
