# The run as a whole: its ranks, threads and efficiencies.
hr_layer(postproc/analysis/run
  USES postproc/store postproc/isa
  SOURCES efficiency.c groups.c place.c run.c)
