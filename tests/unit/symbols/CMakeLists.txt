hr_unit_test(categories hr_profile)
hr_unit_test(names hr_symbols)
hr_unit_test(resolve hr_symbols)
target_compile_options(test_resolve PRIVATE -g)
