target_sources(hr_postproc PRIVATE efficiency.c load.c place.c run.c)
