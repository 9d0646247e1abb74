# Call paths: the tree by function, inclusive times, and what each function is worth.
hr_layer(postproc/analysis/paths
  USES postproc/analysis/code
  SOURCES call_tree.c callees.c descent.c times.c)
