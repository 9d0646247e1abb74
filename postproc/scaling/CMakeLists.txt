target_sources(hr_postproc PRIVATE advice.c fits.c losses.c placement.c scaling.c speedup.c study.c)
