# Tables in memory, the spool and the settings. Needs libc alone, as the preloaded library links it.
hr_layer(runtime/format
  LIBRARIES m
  SOURCES categories.c error.c heap_malloc.c launchers.c name_patterns.c network.c output_name.c
          pack.c profile.c publish.c quote.c roll.c schema.c sort.c spool_read.c spool_write.c summary.c unpack.c
          controls.c validate.c validate_times.c required.c)

# Profiles as HDF5 files. A parallel HDF5's header includes mpi.h, even for serial use.
set(hdf5 HDF5::HDF5)
if(HDF5_IS_PARALLEL)
  find_package(MPI REQUIRED COMPONENTS C)
  list(APPEND hdf5 MPI::MPI_C)
endif()
hr_layer(runtime/format/hdf5
  USES runtime/format
  SOURCES hdf5/file_layout.c hdf5/file_read.c hdf5/file_write.c hdf5/library.c)
target_link_libraries(runtime_format_hdf5 PRIVATE ${hdf5})
