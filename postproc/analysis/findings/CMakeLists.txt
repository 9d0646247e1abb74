# What to change, best first.
hr_layer(postproc/analysis/findings
  USES postproc/analysis/mpi postproc/analysis/system postproc/analysis/machine
       postproc/analysis/libraries postproc/analysis/paths postproc/analysis/memory
  SOURCES allocator.c memory_growth.c page_faults.c
          loops.c loop_words.c memory_bound.c
          code.c finder.c findings.c load.c mpi.c files.c file_words.c guesses.c kernel.c polling.c stay_words.c threads.c
          loop_advice.c rebuild.c blas.c blas_threads.c
          python.c together.c headline.c children.c gpu.c unseen.c)
