target_sources(hr_postproc PRIVATE child.c doctor.c failure.c ledger.c liveness.c outcome.c preload.c
               recover.c recovery.c run.c witness.c setting.c)
