target_sources(hr_postproc PRIVATE columns.c counters.c efficiency.c ending.c findings.c mpi.c
               phases.c ranks.c regions.c report.c summary.c timeline.c traffic.c waits.c)
target_sources(hr_postproc PRIVATE build.c experiment.c functions.c lines.c placement.c
               placement_trees.c)
