target_sources(hr_postproc PRIVATE changes.c compare.c comparison.c functions.c metrics.c suite.c verdict.c)
