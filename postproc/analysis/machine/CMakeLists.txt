target_sources(hr_postproc PRIVATE misplacement.c placement.c topology.c)
