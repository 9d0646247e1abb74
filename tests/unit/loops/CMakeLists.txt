hr_unit_test(flow hr_postproc)
hr_unit_test(callgrind hr_postproc)
