# Finds, loads and recovers profiles.
hr_layer(postproc/store
  USES postproc/symbols postproc/util runtime/format/hdf5
  LIBRARIES PkgConfig::JANSSON
  SOURCES failure.c liveness.c load.c recovery.c spooled.c streamed.c)
