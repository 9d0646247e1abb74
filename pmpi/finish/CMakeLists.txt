# CMake's own HDF5_IS_PARALLEL is wrong for HDF5 2.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_INCLUDES ${HDF5_INCLUDE_DIRS})
unset(hdf5_is_parallel CACHE)
check_symbol_exists(H5_HAVE_PARALLEL H5pubconf.h hdf5_is_parallel)
if(NOT hdf5_is_parallel)
  message(FATAL_ERROR "The runtime needs a parallel HDF5 that was built for the same MPI. "
          "Name one with -DHDF5_ROOT=, or build only the command with -DHEADROOM_RUNTIME=OFF.")
endif()

# The whole protocol of the parallel write.
hr_layer(pmpi/finish
  USES pmpi/calls runtime/format/hdf5
  SOURCES finish.c hidden_faults.c progress.c resolution.c roll_call.c)
list(GET HDF5_C_LIBRARIES 0 hdf5_library)
target_compile_definitions(pmpi_finish PRIVATE HR_HDF5_FILE="${hdf5_library}")

hr_plugin(writer writer writer.c)
target_link_libraries(writer PRIVATE runtime_format_hdf5 HDF5::HDF5 MPI::MPI_C)
target_link_options(writer PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,defs LINKER:-z,nodelete)
