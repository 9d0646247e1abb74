find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

set(generated ${CMAKE_CURRENT_BINARY_DIR})
set(mpi_includes ${MPI_C_INCLUDE_DIRS})
list(TRANSFORM mpi_includes PREPEND -I)
add_custom_command(
  OUTPUT ${generated}/mpi_functions.def ${generated}/wrappers.c
  COMMAND ${CMAKE_C_COMPILER} ${mpi_includes} -E -P -x c ${MPI_C_HEADER_DIR}/mpi.h -o mpi.i
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate.py mpi.i
          ${CMAKE_CURRENT_SOURCE_DIR}/meanings.txt ${generated}
  DEPENDS generate.py meanings.txt ${MPI_C_HEADER_DIR}/mpi.h
  VERBATIM)
add_custom_target(mpi_wrappers DEPENDS ${generated}/mpi_functions.def ${generated}/wrappers.c)

# The runtime knows the MPI that it was built for by the library's soname, and tells users its name.
foreach(library ${MPI_C_LIBRARIES})
  if(NOT mpi_library AND library MATCHES "/libmpi[^/]*$")
    set(mpi_library ${library})
  endif()
endforeach()
hr_soname(${mpi_library} mpi_soname)
file(READ ${MPI_C_HEADER_DIR}/mpi.h mpi_header)
if(mpi_header MATCHES "OMPI_MAJOR_VERSION +([0-9]+).*OMPI_MINOR_VERSION +([0-9]+)")
  set(mpi_name "Open MPI ${CMAKE_MATCH_1}.${CMAKE_MATCH_2}")
elseif(mpi_header MATCHES "MPICH_VERSION +\"([^\"]+)\"")
  set(mpi_name "MPICH ${CMAKE_MATCH_1}")
else()
  set(mpi_name "an MPI ${MPI_C_VERSION} library")
endif()

add_dependencies(preload mpi_wrappers)
target_sources(preload PRIVATE dispatch/dispatch.c dispatch/forwarders.S)
target_include_directories(preload PRIVATE ${generated})
target_compile_definitions(preload PRIVATE HR_MPI_SONAME="${mpi_soname}" HR_MPI_NAME="${mpi_name}")
target_compile_definitions(headroom-probe PRIVATE HR_MPI_NAME="${mpi_name}")

list(GET HDF5_C_LIBRARIES 0 hdf5_library)
hr_plugin(mpi_plugin mpi ${generated}/wrappers.c plugin/call.c
          plugin/arrivals.c plugin/communicators.c plugin/datatypes.c plugin/identity.c
          plugin/finish.c plugin/hidden_faults.c
          plugin/messages.c plugin/persistent.c plugin/progress.c plugin/requests.c plugin/resolution.c
          plugin/sites.c plugin/tables.c plugin/times.c plugin/volumes.c plugin/world.c)
add_dependencies(mpi_plugin mpi_wrappers)
target_include_directories(mpi_plugin PRIVATE ${generated})
target_compile_definitions(mpi_plugin PRIVATE HR_HDF5_FILE="${hdf5_library}")
target_compile_options(mpi_plugin PRIVATE -fno-plt)
target_link_libraries(mpi_plugin PRIVATE preload MPI::MPI_C)
