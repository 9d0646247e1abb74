# Topology, where threads ran, and how fast a node is.
hr_layer(postproc/analysis/machine
  USES postproc/analysis/paths
  SOURCES misplacement.c placement.c rate_files.c rates.c sharing.c topology.c)
