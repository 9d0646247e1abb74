# omp-tools.h comes with LLVM's OpenMP, in clang's own include folder. The rest of that folder would
# hide gcc's headers, so the one file is copied.
if(NOT HEADROOM_PLUGINS_ONLY)
  file(GLOB clang_includes /usr/lib/llvm-*/lib/clang/*/include /usr/lib*/clang/*/include)
  find_file(OMP_TOOLS_HEADER omp-tools.h PATHS ${clang_includes} REQUIRED)
  configure_file(${OMP_TOOLS_HEADER} include/omp-tools.h COPYONLY)
endif()

hr_layer(omp
  USES runtime/api.h runtime/format
  SOURCES entry_points.c libraries.c ompt.c pthread_waits.c regions.c settle.c task_stubs.c
          task_stubs_code.S teams.c)
target_include_directories(omp SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
target_compile_options(omp PRIVATE -fdata-sections)
target_sources(preload PRIVATE $<TARGET_OBJECTS:omp>)
if(TARGET omp_alone)
  target_link_options(omp_alone PRIVATE
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/runtime/versions.map)
endif()
