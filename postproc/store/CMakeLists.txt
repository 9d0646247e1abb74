# Finds, loads and recovers profiles.
hr_layer(postproc/store
  USES postproc/symbols postproc/util
  LIBRARIES hr_file PkgConfig::JANSSON
  SOURCES failure.c liveness.c load.c recovery.c)
