target_sources(hr_postproc PRIVATE collect.c command.c digest.c repeats.c side_by_side.c)
