target_sources(hr_postproc PRIVATE collect.c comparison.c digest.c repeats.c study.c suite.c)
