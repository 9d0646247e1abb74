add_library(hr_example STATIC example.c scratch.c)
target_link_libraries(hr_example PUBLIC runtime_format PkgConfig::GLIB)

hr_unit_test(file hr_example runtime_format_hdf5 HDF5::HDF5)
hr_unit_test(spool hr_example)
hr_unit_test(validate hr_example)
hr_unit_test(categories runtime_format)
hr_unit_test(batch_job runtime_format)
