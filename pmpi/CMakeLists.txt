find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

set(generated ${CMAKE_CURRENT_BINARY_DIR})
set(mpi_includes ${MPI_C_HEADER_DIR} ${MPI_C_INCLUDE_DIRS})
list(TRANSFORM mpi_includes PREPEND -I)
add_custom_command(
  OUTPUT ${generated}/mpi_functions.def ${generated}/wrappers.c
  COMMAND ${CMAKE_C_COMPILER} ${mpi_includes} -E -P ${CMAKE_CURRENT_SOURCE_DIR}/calls/declarations.h -o mpi.i
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/calls/generate.py mpi.i
          ${CMAKE_CURRENT_SOURCE_DIR}/calls/meanings.txt ${generated}
  DEPENDS calls/declarations.h calls/generate.py calls/meanings.txt ${MPI_C_HEADER_DIR}/mpi.h
  VERBATIM)
add_custom_target(mpi_wrappers DEPENDS ${generated}/mpi_functions.def ${generated}/wrappers.c)

# The runtime knows the MPI that it was built for by the library's soname, and tells users its name.
foreach(library ${MPI_C_LIBRARIES})
  if(NOT mpi_library AND library MATCHES "/libmpi[^/]*$")
    set(mpi_library ${library})
  endif()
endforeach()
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${mpi_library} OUTPUT_VARIABLE headers
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "SONAME +([^\n]+)" line "${headers}")
set(mpi_soname ${CMAKE_MATCH_1})
file(READ ${MPI_C_HEADER_DIR}/mpi.h mpi_header)
if(mpi_header MATCHES "OMPI_MAJOR_VERSION +([0-9]+).*OMPI_MINOR_VERSION +([0-9]+)")
  set(mpi_name "Open MPI ${CMAKE_MATCH_1}.${CMAKE_MATCH_2}")
elseif(mpi_header MATCHES "MPICH_VERSION +\"([^\"]+)\"")
  set(mpi_name "MPICH ${CMAKE_MATCH_1}")
else()
  set(mpi_name "an MPI ${MPI_C_VERSION} library")
endif()

target_compile_definitions(headroom-probe PRIVATE HR_MPI_NAME="${mpi_name}")

# The list of entry points, which the preloaded library and the plugin share.
hr_layer(pmpi/entries.h USES runtime/api.h)
include_directories(${generated})

# Forwarders, and the choice of plugin. No mpi.h.
hr_layer(pmpi/dispatch
  USES pmpi/entries.h runtime/api.h runtime/format
  SOURCES dispatch/dispatch.c dispatch/forwarders.S)
target_compile_definitions(pmpi_dispatch PRIVATE HR_MPI_SONAME="${mpi_soname}"
                                                 HR_MPI_NAME="${mpi_name}")
add_dependencies(pmpi_dispatch mpi_wrappers)
target_sources(preload PRIVATE $<TARGET_OBJECTS:pmpi_dispatch>)

add_compile_options(-fno-plt)

# The wrappers, and what they measure.
hr_layer(pmpi/calls
  USES pmpi/entries.h runtime/api.h runtime/format
  LIBRARIES MPI::MPI_C
  SOURCES ${generated}/wrappers.c calls/arrivals.c calls/call.c calls/call_paths.c calls/communicators.c
          calls/completion.c calls/datatypes.c calls/file_handles.c calls/identity.c calls/loose_ends.c
          calls/messages.c calls/polls.c calls/request_table.c calls/requests.c calls/sites.c
          calls/tables.c calls/times.c calls/volumes.c)
add_dependencies(pmpi_calls mpi_wrappers)

add_subdirectory(finish)

# The calls that start, pause and end the measurement, and where the forwarders go meanwhile.
hr_layer(pmpi/world USES pmpi/finish SOURCES world/world.c)

hr_plugin(mpi_plugin mpi $<TARGET_OBJECTS:pmpi_calls> $<TARGET_OBJECTS:pmpi_finish>
          $<TARGET_OBJECTS:pmpi_world>)
target_link_libraries(mpi_plugin PRIVATE preload MPI::MPI_C)
if(NOT HEADROOM_SANITIZE)
  # Or a call of a function that libheadroom.so does not export would fail only in a job.
  target_link_options(mpi_plugin PRIVATE LINKER:-z,defs)
endif()
