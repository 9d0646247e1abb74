target_sources(hr_postproc PRIVATE counters.c regions.c)
