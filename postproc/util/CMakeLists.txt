pkg_check_modules(GSL REQUIRED IMPORTED_TARGET GLOBAL gsl)
target_sources(hr_postproc PRIVATE change.c laws.c series.c words.c)
target_link_libraries(hr_postproc PUBLIC PkgConfig::GSL)
