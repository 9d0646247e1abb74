pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3)

# Gathers a tree of other people's profiles: the walk, the processes that read, and the index.
hr_layer(postproc/survey
  USES postproc/analysis/jobs
  LIBRARIES PkgConfig::SQLITE
  SOURCES answer.c index.c index_file.c readers.c shelf.c survey.c version.c walk.c)
