# Tables in memory. Needs libc alone, because the preloaded library links it.
add_library(hr_profile STATIC categories.c error.c network.c output_name.c pack.c profile.c publish.c roll.c schema.c spool_read.c
            spool_write.c summary.c unpack.c validate.c)
target_sources(hr_profile PRIVATE launchers.c quote.c)
target_link_libraries(hr_profile PUBLIC m)
hr_layer(runtime/profile LIBRARIES hr_profile)

# Profiles as HDF5 files. A parallel HDF5's header includes mpi.h, even for serial use.
add_library(hr_file STATIC file_layout.c file_read.c file_write.c)
target_link_libraries(hr_file PUBLIC hr_profile PRIVATE HDF5::HDF5)
if(HDF5_IS_PARALLEL)
  find_package(MPI REQUIRED COMPONENTS C)
  target_link_libraries(hr_file PRIVATE MPI::MPI_C)
endif()
