pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.10)

# All of the command but main(), so that unit tests can link it. Each folder adds its own sources.
add_library(hr_postproc STATIC)
target_link_libraries(hr_postproc PUBLIC hr_file hr_symbols PkgConfig::GLIB PkgConfig::JANSSON m)

add_subdirectory(cli)
add_subdirectory(count)
add_subdirectory(functions)
add_subdirectory(html)
add_subdirectory(launch)
add_subdirectory(loops)
add_subdirectory(machine)
add_subdirectory(model)
add_subdirectory(render)
add_subdirectory(report)
add_subdirectory(stats)
add_subdirectory(sweep)
add_subdirectory(view)

add_executable(headroom cli/main.c)
target_link_libraries(headroom PRIVATE hr_postproc)
install(TARGETS headroom DESTINATION bin)
