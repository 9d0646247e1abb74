target_sources(hr_postproc PRIVATE document.c)
