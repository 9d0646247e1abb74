target_sources(hr_postproc PRIVATE build.c catalogue.c flags.c functions.c lines.c tally.c)
