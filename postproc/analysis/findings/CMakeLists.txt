target_sources(hr_postproc PRIVATE code.c finder.c findings.c mpi.c system.c threads.c)
