# Functions, lines, compiler flags and exact counts.
hr_layer(postproc/analysis/code
  USES postproc/analysis/run
  SOURCES build.c catalogue.c compilers.c counts.c flags.c functions.c join.c lines.c packages.c
          scripts.c short_files.c tally.c)
