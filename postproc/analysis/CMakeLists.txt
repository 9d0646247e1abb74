target_sources(hr_postproc PRIVATE calls.c counters.c ending.c groups.c lateness.c regions.c)
