/* Setup and teardown for cmocka that run a test in an empty folder of its own. */
#ifndef HR_TESTS_FILES_SCRATCH_H
#define HR_TESTS_FILES_SCRATCH_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

int hr_enter_scratch(void **state);
int hr_leave_scratch(void **state);
#define HR_SCRATCH_TEST(test)                                                                      \
    cmocka_unit_test_setup_teardown(test, hr_enter_scratch, hr_leave_scratch)

int hr_count_entries(const char *folder);

#endif
