target_sources(hr_postproc PRIVATE calls.c ending.c lateness.c)
