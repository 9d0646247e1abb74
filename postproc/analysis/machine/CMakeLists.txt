# Topology, and where threads ran.
hr_layer(postproc/analysis/machine
  USES postproc/analysis/paths
  SOURCES misplacement.c placement.c topology.c)
