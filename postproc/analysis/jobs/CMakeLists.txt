# Many jobs: the core-hours that they lose, their sums, and the runs and nodes that stand out.
hr_layer(postproc/analysis/jobs
  USES postproc/analysis/findings
  SOURCES facts.c hours.c job.c job_set.c late_nodes.c selection.c slow_runs.c sums.c)
