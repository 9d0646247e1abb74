pkg_check_modules(GSL REQUIRED IMPORTED_TARGET GLOBAL gsl)

# Statistics, units and words, paths and quoting, and tables too large for memory.
hr_layer(postproc/util
  USES runtime/format
  LIBRARIES PkgConfig::GLIB PkgConfig::GSL m
  SOURCES change.c command_line.c complain.c cut.c dates.c laws.c names.c namesakes.c packed.c
          paths.c scratch.c series.c spans.c words.c)
