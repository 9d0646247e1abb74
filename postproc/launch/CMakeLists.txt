# Starts programs: children, the preload, launchers, sweeps, tunings and callgrind.
hr_layer(postproc/launch
  USES postproc/analysis/tuning
  SOURCES child.c closing.c ledger.c measure_node.c outcome.c preload.c setting.c witness.c count/callgrind.c
          count/gather.c count/launcher.c count/module.c count/task.c
          sweep/allocation.c sweep/attempt.c sweep/launcher.c sweep/placeholders.c
          mpi_library.c sweep/logged.c sweep/orphans.c sweep/plan.c
          tune/evidence.c tune/folder.c tune/journal.c tune/libraries.c tune/runs.c tune/script.c
          tune/selection.c tune/subject.c)
