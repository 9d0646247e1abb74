hr_unit_test(change hr_postproc)
hr_unit_test(laws hr_postproc)
