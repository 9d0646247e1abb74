target_sources(hr_postproc PRIVATE cpu.c misplacement.c placement.c topology.c)
