target_sources(hr_postproc PRIVATE attempt.c launcher.c logged.c plan.c sweep.c)
