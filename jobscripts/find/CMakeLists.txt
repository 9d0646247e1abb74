# A project of its own that looks for one MPI or one HDF5, and writes down what it finds. CMake's
# modules keep one answer in a cache, and Headroom needs several. See search.cmake.
cmake_minimum_required(VERSION 3.20)
project(Find C)

# The file to which the loader resolves each library that `binary` needs, as SONAME=FILE.
function(list_dependencies binary result)
  execute_process(COMMAND ldd ${binary} OUTPUT_VARIABLE lines ERROR_QUIET)
  string(REGEX MATCHALL "[^\t\n ]+ => [^(\n]+" lines "${lines}")
  set(dependencies "")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "^(.+) => (.*[^ ])" line "${line}")
    file(REAL_PATH "${CMAKE_MATCH_2}" file)
    list(APPEND dependencies "${CMAKE_MATCH_1}=${file}")
  endforeach()
  set(${result} "${dependencies}" PARENT_SCOPE)
endfunction()

include(${WANTED}.cmake)

set(answer "")
foreach(fact IN LISTS facts)
  string(APPEND answer "set(\${prefix}_${fact} [==[${${fact}}]==] PARENT_SCOPE)\n")
endforeach()
file(WRITE ${PROJECT_BINARY_DIR}/answer.cmake "${answer}")
