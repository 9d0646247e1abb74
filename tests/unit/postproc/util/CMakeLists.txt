hr_unit_test(change postproc_util)
hr_unit_test(laws postproc_util)
hr_unit_test(command_line postproc_util)
hr_unit_test(brief_names postproc_util)
