target_sources(hr_postproc PRIVATE failure.c liveness.c load.c recovery.c)
