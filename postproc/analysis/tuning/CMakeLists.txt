# What `headroom tune` tries, and how it picks a winner. It starts no program itself.
hr_layer(postproc/analysis/tuning
  USES postproc/analysis/findings
  SOURCES candidates.c facts.c search.c settings.c stopwatch.c)
install(FILES candidates.txt DESTINATION share/headroom)
