# Which BLAS a run used, and how it spent its time there.
hr_layer(postproc/analysis/libraries
  USES postproc/analysis/loops postproc/analysis/threads
  SOURCES blas.c blas_shapes.c blas_threads.c sampled_code.c)
