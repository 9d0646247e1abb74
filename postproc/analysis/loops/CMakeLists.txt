target_sources(hr_postproc PRIVATE body.c cost.c flow.c loops.c metrics.c nest.c paths.c
  recurrences.c strides.c study.c what_if.c)
