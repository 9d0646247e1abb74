# What every file needs so that Headroom builds on, and for, an old system.

include(CheckFunctionExists)
check_function_exists(gettid HEADROOM_HAS_GETTID)
if(NOT HEADROOM_HAS_GETTID)
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:-include${PROJECT_SOURCE_DIR}/runtime/base/old_glibc.h>")
endif()

# Before glibc 2.34 these were libraries of their own. --as-needed drops those that a file does not use.
link_libraries(pthread dl rt)
