# cpack runs this on the files that it is about to pack, to provide for the libraries that they need.
set(staged ${CPACK_TEMPORARY_DIRECTORY})

if(NOT CPACK_GENERATOR STREQUAL "DEB")
  execute_process(COMMAND python3 ${CMAKE_CURRENT_LIST_DIR}/archive/bundle.py ${staged}
                          ${CPACK_HEADROOM_GLIBC}
                  COMMAND_ERROR_IS_FATAL ANY)
  return()
endif()

# Only a writer links an MPI, and profiles are made without it too. So the package depends on no MPI,
# which CPACK_DEBIAN_PACKAGE_SHLIBDEPS could not be told.
file(GLOB_RECURSE files ${staged}/usr/bin/* ${staged}/usr/lib/*.so ${staged}/usr/lib/headroom/headroom-*)
list(FILTER files EXCLUDE REGEX /headroom/platforms/)
file(GLOB writers ${staged}/usr/lib/headroom/mpi/*/writer.so)
list(REMOVE_ITEM files "" ${writers})
# dpkg-shlibdeps wants a source package round it, and a DEBIAN folder to know our own library by.
set(scratch ${CPACK_TOPLEVEL_DIRECTORY}/shlibdeps)
file(WRITE ${scratch}/debian/control "")
file(MAKE_DIRECTORY ${staged}/DEBIAN)
execute_process(COMMAND dpkg-shlibdeps -O -dDepends ${files} -dRecommends ${writers}
                WORKING_DIRECTORY ${scratch} OUTPUT_VARIABLE fields ERROR_VARIABLE complaints
                RESULT_VARIABLE failure)
file(REMOVE_RECURSE ${staged}/DEBIAN)
if(failure)
  message(FATAL_ERROR "dpkg-shlibdeps (from dpkg-dev) failed: ${failure}\n${complaints}")
endif()
string(REGEX MATCH "shlibs:Depends=([^\n]*)" line "${fields}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "${CMAKE_MATCH_1}")
if(fields MATCHES "shlibs:Recommends=([^\n]+)")
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", ${CMAKE_MATCH_1}")
endif()
