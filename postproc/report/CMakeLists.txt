target_sources(hr_postproc PRIVATE efficiency.c report.c)
target_sources(hr_postproc PRIVATE build.c experiment.c functions.c lines.c placement.c
               placement_trees.c)
