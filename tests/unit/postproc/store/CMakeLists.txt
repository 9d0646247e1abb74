hr_unit_test(spooled hr_example postproc_store)
