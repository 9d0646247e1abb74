# CMake's own HDF5_IS_PARALLEL is wrong for HDF5 2.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_INCLUDES ${HDF5_INCLUDE_DIRS})
unset(hdf5_is_parallel CACHE)
check_symbol_exists(H5_HAVE_PARALLEL H5pubconf.h hdf5_is_parallel)
if(NOT hdf5_is_parallel)
  message(FATAL_ERROR "The runtime needs a parallel HDF5 that was built for the same MPI. "
          "Name one with -DHDF5_ROOT=, or build only the command with -DHEADROOM_RUNTIME=OFF.")
endif()

add_library(writer MODULE writer.c)
target_link_libraries(writer PRIVATE hr_file HDF5::HDF5 MPI::MPI_C ${CMAKE_DL_LIBS})
target_link_options(writer PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,defs LINKER:-z,nodelete)
set_target_properties(writer PROPERTIES PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HEADROOM_PRIVATE_DIR})
install(TARGETS writer DESTINATION ${HEADROOM_PRIVATE_DIR})
