hr_unit_test(change hr_stats)
hr_unit_test(laws hr_stats)
