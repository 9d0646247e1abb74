# The time of each source line, and the text around those that matter.
hr_layer(postproc/analysis/source
  USES postproc/analysis/paths
  SOURCES excerpts.c line_costs.c search.c)
