target_sources(hr_postproc PRIVATE arguments.c compare.c count.c doctor.c output.c recover.c
  report.c run.c scaling.c sets.c sweep.c)
