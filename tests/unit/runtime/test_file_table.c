#include "runtime/format/name_patterns.h"
#include "runtime/probes/system/file_table.h"

#include <fnmatch.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void assert_widens_to(const char *first, const char *second, const char *expected) {
    char pattern[64];
    snprintf(pattern, sizeof pattern, "%s", first);
    hr_widen_pattern(pattern, sizeof pattern, second);
    assert_string_equal(pattern, expected);
}

static void patterns_keep_what_names_share(void **unused) {
    (void)unused;
    assert_widens_to("/run7/out.12.h5", "/run7/out.345.h5", "/run7/out.*.h5");
    assert_widens_to("/run7/out.*.h5", "/run8/out.1.h5", "/run*/out.*.h5");
    assert_widens_to("/tmp/ccAbc.o", "/tmp/ccXyz.o", "/tmp/cc*.o");
    assert_widens_to("/tmp/é", "/tmp/è", "/tmp/*");
}

static void make_name(char name[32], unsigned *seed) {
    int length = 1 + rand_r(seed) % 30;
    name[0] = '/';
    for (int i = 1; i < length; i++)
        name[i] = "ab01/."[rand_r(seed) % 6];
    name[length] = '\0';
}

static void every_name_gets_a_row_that_covers_it(void **unused) {
    (void)unused;
    enum { NAMES = 3000 };
    static char names[NAMES][32];
    static int rows[NAMES];
    unsigned seed = 1;
    for (int i = 0; i < NAMES; i++) {
        make_name(names[i], &seed);
        rows[i] = hr_file_row(names[i]);
    }
    struct hr_profile profile = {0};
    hr_file_table_collect(&profile, 0, 1);
    assert_int_equal(profile.files.count, HR_MAX_FILES);
    for (int i = 0; i < NAMES; i++) {
        assert_in_range(rows[i], 0, HR_MAX_FILES - 1);
        const char *path = profile.files.rows[rows[i]].path;
        assert_true(!*path || fnmatch(path, names[i], 0) == 0);
    }
    hr_profile_free(&profile);
    hr_file_table_clear();
}

static void numbered_files_take_few_rows(void **unused) {
    (void)unused;
    for (int i = 0; i < 100000; i++) {
        char name[32];
        snprintf(name, sizeof name, "/out/step%d.vtk", i);
        assert_int_equal(hr_file_row(name), i < HR_MOST_LIKE_NAMES ? i : HR_MOST_LIKE_NAMES);
    }
    hr_file_table_clear();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_keep_what_names_share),
        cmocka_unit_test(every_name_gets_a_row_that_covers_it),
        cmocka_unit_test(numbered_files_take_few_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
