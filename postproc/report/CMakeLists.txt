target_sources(hr_postproc PRIVATE efficiency.c report.c)
