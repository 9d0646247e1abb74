# Tables in memory, the spool and the settings. Needs libc alone, as the preloaded library links it.
hr_layer(runtime/format
  LIBRARIES m
  SOURCES batch_job.c categories.c error.c heap_malloc.c launchers.c name_patterns.c network.c output_name.c
          pack.c profile.c publish.c quote.c roll.c schema.c sort.c spool_read.c spool_folder.c summary.c unpack.c
          changes_read.c changes_write.c description.c save_schedule.c spool_save.c
          controls.c user.c validate.c validate_times.c required.c)

# Profiles as HDF5 files. The command has this once, and each MPI's writer for its own HDF5.
# Only the command reads them.
function(hr_hdf5_layer hdf5)
  set(sources file_layout.c file_write.c library.c)
  if(NOT "VARIANT" IN_LIST ARGN)
    list(APPEND sources file_chunks.c file_read.c)
  endif()
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/hdf5/)
  hr_layer(runtime/format/hdf5 USES runtime/format SOURCES ${sources} ${ARGN})
  string(JOIN _ target runtime_format_hdf5 ${ARGV2})
  target_link_libraries(${target} PRIVATE ${hdf5})
endfunction()
if(NOT HEADROOM_PLUGINS_ONLY)
  pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)
  hr_hdf5_layer(HDF5::HDF5)
  target_link_libraries(runtime_format_hdf5 PRIVATE PkgConfig::ZLIB)
endif()
