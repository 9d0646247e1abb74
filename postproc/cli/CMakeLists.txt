target_sources(hr_postproc PRIVATE arguments.c output.c)
