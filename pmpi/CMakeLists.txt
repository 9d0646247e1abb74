find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

set(generated ${CMAKE_CURRENT_BINARY_DIR})
set(lists ${CMAKE_CURRENT_SOURCE_DIR}/functions.txt ${CMAKE_CURRENT_SOURCE_DIR}/calls/meanings.txt)
set(generator ${CMAKE_CURRENT_SOURCE_DIR}/calls/generate.py)
add_custom_command(OUTPUT mpi_functions.def DEPENDS ${generator} ${lists}
                   COMMAND Python3::Interpreter ${generator} ${lists} ${generated} VERBATIM)

# A plugin has the runtime's structs and inline functions in it, so both must come from one source.
file(GLOB_RECURSE shared CONFIGURE_DEPENDS ../runtime/*.h ../runtime/*.def)
list(APPEND shared ${CMAKE_CURRENT_SOURCE_DIR}/entries.h ${CMAKE_CURRENT_SOURCE_DIR}/functions.txt)
set(stamper ${CMAKE_CURRENT_SOURCE_DIR}/stamp.cmake)
add_custom_command(OUTPUT source_stamp.h DEPENDS ${shared} ${stamper}
                   COMMAND ${CMAKE_COMMAND} "-DFILES=${shared}" -DHEADER=source_stamp.h -P ${stamper} VERBATIM)
add_custom_target(mpi_entries DEPENDS mpi_functions.def source_stamp.h)

# The entry points, which the preloaded library and every plugin share.
hr_layer(pmpi/entries.h USES runtime/api.h)
include_directories(${generated})

# Forwarders, and the choice of plugin. No mpi.h.
hr_layer(pmpi/dispatch
  USES pmpi/entries.h runtime/api.h runtime/format
  SOURCES dispatch/dispatch.c dispatch/forwarders.S dispatch/library.c dispatch/names.c
          dispatch/other_mpis.c dispatch/own_handle.c dispatch/own_handle_stubs.S dispatch/plugins.c)
add_dependencies(pmpi_dispatch mpi_entries)
target_compile_options(pmpi_dispatch PRIVATE -fdata-sections)
target_sources(preload PRIVATE $<TARGET_OBJECTS:pmpi_dispatch>)

# What `headroom doctor` says about plugins.
if(NOT HEADROOM_PLUGINS_ONLY)
  hr_layer(pmpi/doctor USES pmpi/dispatch runtime/programs)
  hr_private_program(headroom-mpi doctor/doctor.c dispatch/library.c dispatch/names.c dispatch/plugins.c)
  add_dependencies(headroom-mpi mpi_entries)
endif()

add_compile_options(-fno-plt)

# The library needs headers that a cluster may lack, so plugins alone link with an empty one of its name.
if(HEADROOM_PLUGINS_ONLY)
  file(TOUCH ${generated}/empty.c)
  add_library(empty_preload SHARED ${generated}/empty.c)
  set_target_properties(empty_preload PROPERTIES OUTPUT_NAME headroom LIBRARY_OUTPUT_DIRECTORY ${generated})
  set_target_properties(pmpi_dispatch PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# The plugin for the MPI in mpi_*, with a writer if hdf5_* holds a parallel HDF5 for it.
function(hr_mpi_plugin)
  string(MAKE_C_IDENTIFIER ${mpi_name} id)
  set(own ${generated}/${mpi_name})
  set(folder mpi/${mpi_name})
  file(MAKE_DIRECTORY ${own})
  # A writer suits only the plugin that it was built with.
  string(MD5 mpi_stamp ${mpi_name})
  string(SUBSTRING ${mpi_stamp} 0 16 mpi_stamp)
  set(writer_stamp "HR_WRITER_STAMP=(HR_SOURCE_STAMP^0x${mpi_stamp})")
  list(TRANSFORM mpi_includes PREPEND -I OUTPUT_VARIABLE search)
  add_custom_command(
    OUTPUT ${own}/wrappers.c ${own}/this_mpi.h
    COMMAND ${CMAKE_C_COMPILER} ${search} ${mpi_options} -E -P
            ${CMAKE_CURRENT_SOURCE_DIR}/calls/declarations.h -o ${own}/mpi.i
    COMMAND Python3::Interpreter ${generator} ${lists} ${own} ${own}/mpi.i
    DEPENDS calls/declarations.h ${generator} ${lists} ${mpi_header}
    VERBATIM)
  add_custom_target(wrappers_${id} DEPENDS ${own}/wrappers.c ${own}/this_mpi.h)

  # MPI's header without its library: this_mpi.h leaves its symbols to be bound in the job.
  hr_import(hr::mpi_${id} mpi)
  set(mpi_libraries "")
  hr_import(hr::mpi_header_${id} mpi)
  target_compile_options(hr::mpi_header_${id} INTERFACE -include${own}/this_mpi.h)

  # The wrappers, and what they measure.
  hr_layer(pmpi/calls VARIANT ${id}
    USES pmpi/entries.h runtime/api.h runtime/format
    LIBRARIES hr::mpi_header_${id}
    SOURCES ${own}/wrappers.c calls/arrivals.c calls/call.c calls/call_paths.c calls/communicators.c
          calls/completion.c calls/core_loss.c calls/datatypes.c calls/file_handles.c calls/identity.c
          calls/loose_ends.c calls/messages.c calls/overlap.c calls/poll_loops.c calls/polls.c
          calls/request_table.c calls/requests.c calls/sites.c calls/statuses.c calls/tables.c
          calls/times.c calls/volumes.c calls/wait_all.c)
  add_dependencies(pmpi_calls_${id} mpi_entries wrappers_${id})

  if(hdf5_failure)
    hr_layer(runtime/format/hdf5 VARIANT ${id} USES runtime/format)
    set(hdf5_file "")
  else()
    hr_import(hr::hdf5_${id} hdf5)
    target_link_libraries(hr::hdf5_${id} INTERFACE hr::mpi_${id})
    hr_hdf5_layer(hr::hdf5_${id} VARIANT ${id})
    hr_plugin(writer_${id} ${folder}/writer finish/writer.c COMPONENT mpi)
    add_dependencies(writer_${id} mpi_entries)
    target_compile_definitions(writer_${id} PRIVATE ${writer_stamp})
    target_link_libraries(writer_${id} PRIVATE runtime_format_hdf5_${id} hr::hdf5_${id})
    target_link_options(writer_${id} PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete
                        LINKER:-z,now)
  endif()

  # The whole protocol of the parallel write.
  hr_layer(pmpi/finish VARIANT ${id}
    USES pmpi/calls runtime/format/hdf5
    SOURCES finish/finish.c finish/hidden_faults.c finish/progress.c finish/resolution.c
            finish/roll_call.c)
  target_compile_definitions(pmpi_finish_${id} PRIVATE HR_HDF5_FILE="${hdf5_file}" ${writer_stamp})

  # The calls that start, pause and end the measurement, and where the forwarders go meanwhile.
  hr_layer(pmpi/world VARIANT ${id} USES pmpi/finish SOURCES world/plugin.c world/world.c)
  target_compile_definitions(pmpi_world_${id} PRIVATE
    HR_MPI_ABI="${mpi_abi}" HR_MPI_TITLE="${mpi_title}" HR_MPI_MARK="${mpi_mark}"
    HR_MPI_SONAME="${mpi_soname}" HR_HAS_WRITER=$<TARGET_EXISTS:writer_${id}> ${writer_stamp})

  hr_plugin(plugin_${id} ${folder}/mpi $<TARGET_OBJECTS:pmpi_calls_${id}>
            $<TARGET_OBJECTS:pmpi_finish_${id}> $<TARGET_OBJECTS:pmpi_world_${id}> COMPONENT mpi)
  if(HEADROOM_PLUGINS_ONLY)
    target_link_libraries(plugin_${id} PRIVATE -Wl,--no-as-needed empty_preload -Wl,--as-needed)
  else()
    target_link_libraries(plugin_${id} PRIVATE preload)
  endif()
  foreach(target plugin_${id} writer_${id})
    if(NOT TARGET ${target})
      continue()
    endif()
    add_dependencies(mpi_plugins ${target})
    if(NOT HEADROOM_SANITIZE AND NOT HEADROOM_PLUGINS_ONLY)
      # Or a call of a function that libheadroom.so does not export would fail only in a job.
      target_link_options(${target} PRIVATE LINKER:-z,defs)
    endif()
  endforeach()
endfunction()

add_custom_target(mpi_plugins)
include(choice.cmake)
hr_add_mpi_plugins()
