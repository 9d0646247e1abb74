# Every view, of one run or of several.
hr_layer(postproc/views
  USES postproc/analysis/jobs postproc/analysis/sets postproc/analysis/source
       postproc/analysis/tuning postproc/document
  SOURCES flames.c function_id.c tune.c compare/paths.c report/flames.c scaling/paths.c
          report/memory.c report/page_faults.c
          metric_fields.c side_by_side.c compare/changes.c compare/functions.c compare/metrics.c
          compare/verdict.c report/build.c report/columns.c report/doubts.c
          report/counters.c report/counts.c
          report/efficiency.c report/ending.c report/experiment.c report/findings.c
          report/functions.c report/lines.c report/loop_data.c report/loop_profiles.c report/loops.c report/mpi.c
          report/phases.c report/placement.c report/placement_trees.c report/ranks.c
          report/regions.c report/summary.c report/timeline.c report/traffic.c report/views.c
          report/calls.c report/path_figures.c
          compare/unseen.c report/free_cores.c report/wait_causes.c report/unseen.c
          report/waits.c scaling/advice.c scaling/fits.c scaling/losses.c scaling/placement.c
          scaling/speedup.c scaling/caveats.c compare/settings.c compare/status.c
          report/files.c report/source.c report/system.c useful_parts.c
          jobs/columns.c jobs/history.c jobs/notes.c jobs/outliers.c jobs/overview.c jobs/ranking.c
          jobs/sums.c)
