# The run as a whole: its ranks, threads and efficiencies.
hr_layer(postproc/analysis/run
  USES postproc/store postproc/isa
  SOURCES aftermath.c arrivals.c efficiency.c groups.c phases.c place.c run.c waiting.c
          children.c contention.c free_cores.c free_team.c useful_time.c variant.c
          final_wait.c flops.c mpi_weight.c rows.c)
