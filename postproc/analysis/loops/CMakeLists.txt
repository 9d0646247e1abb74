# Loops: their structure, their cost and what could be gained.
hr_layer(postproc/analysis/loops
  USES postproc/analysis/paths postproc/analysis/machine postproc/analysis/threads
  SOURCES observed/footprint.c observed/observed.c observed/sharers.c observed/sweeps.c
          observed/trips.c
          body.c cost.c haste.c loops.c metrics.c recurrences.c repetition.c strides.c study.c
          what_if.c balance.c evidence.c layout.c locality.c obstacles.c outlook.c
          vector_gain.c)
