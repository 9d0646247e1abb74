hr_unit_test(names postproc_symbols)
hr_unit_test(resolve postproc_symbols)
hr_unit_test(source_files postproc_symbols)
target_compile_options(test_resolve PRIVATE -g)
