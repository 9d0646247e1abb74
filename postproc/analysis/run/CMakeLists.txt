target_sources(hr_postproc PRIVATE efficiency.c groups.c place.c run.c)
