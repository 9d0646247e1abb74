# What to change, best first.
hr_layer(postproc/analysis/findings
  USES postproc/analysis/mpi postproc/analysis/threads postproc/analysis/machine
       postproc/analysis/loops
  SOURCES code.c finder.c findings.c mpi.c system.c threads.c
          together.c)
