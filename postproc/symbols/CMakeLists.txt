pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw libelf zlib)
find_library(IBERTY_LIBRARY iberty REQUIRED)

# Names, source lines and machine code for addresses. Never linked into the profiled program.
add_library(hr_symbols STATIC debug_info.c extents.c image.c instructions.c names.c resolve.c
            switch_tables.c)
target_link_libraries(hr_symbols PUBLIC hr_profile PkgConfig::LIBDW PkgConfig::GLIB
                      PRIVATE ${IBERTY_LIBRARY} ${CMAKE_DL_LIBS})

add_executable(headroom-resolve main.c)
# libm is loaded so that the variants which it picks for this CPU can be named.
target_link_libraries(headroom-resolve PRIVATE hr_symbols -Wl,--no-as-needed,-lm,--as-needed)
set_target_properties(headroom-resolve PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HEADROOM_PRIVATE_DIR})
install(TARGETS headroom-resolve RUNTIME DESTINATION ${HEADROOM_PRIVATE_DIR})
