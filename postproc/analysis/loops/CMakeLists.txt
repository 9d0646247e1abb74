# Loops: their structure, their cost and what could be gained.
hr_layer(postproc/analysis/loops
  USES postproc/analysis/paths
  SOURCES body.c cost.c flow.c loops.c metrics.c nest.c paths.c recurrences.c strides.c study.c
          what_if.c)
