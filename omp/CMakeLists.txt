# omp-tools.h comes with LLVM's OpenMP, in clang's own include folder. The rest of that folder would
# hide gcc's headers, so the one file is copied.
file(GLOB clang_includes /usr/lib/llvm-*/lib/clang/*/include /usr/lib*/clang/*/include)
find_file(OMP_TOOLS_HEADER omp-tools.h PATHS ${clang_includes} REQUIRED)
configure_file(${OMP_TOOLS_HEADER} include/omp-tools.h COPYONLY)

target_include_directories(preload SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
target_sources(preload PRIVATE entry_points.c libraries.c ompt.c pthread_waits.c regions.c settle.c
               task_stubs.c task_stubs_code.S teams.c)
