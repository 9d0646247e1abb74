pkg_check_modules(GSL REQUIRED IMPORTED_TARGET GLOBAL gsl)
add_library(hr_stats STATIC change.c laws.c series.c)
target_link_libraries(hr_stats PUBLIC PkgConfig::GSL m)
target_link_libraries(hr_postproc PUBLIC hr_stats)
