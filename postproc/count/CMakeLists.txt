target_sources(hr_postproc PRIVATE callgrind.c command.c counts.c gather.c join.c launcher.c lcov.c
               module.c task.c view.c)
