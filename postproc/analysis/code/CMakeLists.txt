target_sources(hr_postproc PRIVATE build.c catalogue.c counts.c flags.c functions.c join.c lines.c
  tally.c)
