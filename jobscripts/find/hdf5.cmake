set(facts version includes definitions libraries file is_parallel dependencies)

find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
if(HDF5_VERSION VERSION_GREATER_EQUAL 1.11 AND HDF5_VERSION VERSION_LESS 1.12.1)
  message(FATAL_ERROR "HDF5 ${HDF5_VERSION} lacks H5Pset_file_locking. Use a 1.10 from 1.10.7 on, "
                      "or 1.12.1 or later; HDF5_ROOT says where it is.")
endif()
set(version ${HDF5_VERSION})
set(includes ${HDF5_INCLUDE_DIRS})
set(definitions ${HDF5_DEFINITIONS})

# HDF5's own package file gives targets, which exist only in this project.
set(libraries ${HDF5_C_LIBRARIES})
if(HDF5_C_LIBRARY)
  set(libraries ${HDF5_C_LIBRARY})
endif()
list(GET libraries 0 file)
list_dependencies(${file} dependencies)

# CMake's own HDF5_IS_PARALLEL is wrong for HDF5 2.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_INCLUDES ${includes})
check_symbol_exists(H5_HAVE_PARALLEL H5pubconf.h is_parallel)
