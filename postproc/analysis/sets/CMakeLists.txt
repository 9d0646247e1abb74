# Several runs: repeats, scaling and comparisons.
hr_layer(postproc/analysis/sets
  USES postproc/analysis/findings
  SOURCES collect.c comparison.c digest.c inlining.c losses.c path_changes.c path_times.c paths.c
          choice.c failed_points.c kinship.c repeats.c settings.c study.c suite.c work.c)
