pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET GLOBAL libdw libelf zlib)
find_library(IBERTY_LIBRARY iberty HINTS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES} REQUIRED)

# Names, source lines and machine code for addresses. Never linked into the profiled program.
hr_layer(postproc/symbols
  USES postproc/registers
  LIBRARIES PkgConfig::LIBDW PkgConfig::GLIB ${IBERTY_LIBRARY} ${CMAKE_DL_LIBS}
  SOURCES allocations.c blas_names.c checksums.c debug_info.c declared_names.c extents.c forks.c image.c
          inlining.c instructions.c languages.c named_code.c names.c resolve.c source_files.c
          source_fit.c source_text.c switch_tables.c)

add_executable(headroom-resolve main.c)
# libm is loaded so that the variants which it picks for this CPU can be named.
target_link_libraries(headroom-resolve PRIVATE postproc_symbols -Wl,--no-as-needed,-lm,--as-needed)
set_target_properties(headroom-resolve PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HEADROOM_PRIVATE_DIR})
install(TARGETS headroom-resolve RUNTIME DESTINATION ${HEADROOM_PRIVATE_DIR})
