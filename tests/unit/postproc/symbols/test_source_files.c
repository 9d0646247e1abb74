/* Recording the sources must not hold up the end of a job. */
#include "postproc/symbols/source_files.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#define ON_DEAD_SERVER "/dead server/solve.c"

/* Stands in for a file system that never answers. */
int stat(const char *restrict file, struct stat *restrict buf) {
    while (strcmp(file, ON_DEAD_SERVER) == 0)
        pause();
    return fstatat(AT_FDCWD, file, buf, 0);
}

static void gives_up_on_a_server_that_does_not_answer(void **state) {
    (void)state;
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("XXXXXX.c", &path, NULL);
    assert_int_equal(write(fd, "abc", 3), 3);
    close(fd);
    struct hr_profile profile = {0};
    *HR_ADD(&profile, run) = (struct hr_run){.start_unix_s = 1e18};
    *HR_ADD(&profile, locations) = (struct hr_location){1, 1, .file = ON_DEAD_SERVER, .line = 1};
    *HR_ADD(&profile, locations) =
        (struct hr_location){1, 2, .file = path, .line = 1, .sampled = 1};
    g_autoptr(GHashTable) no_marks = g_hash_table_new(g_int64_hash, g_int64_equal);
    hr_record_source_files(&profile, no_marks);
    unlink(path);
    assert_int_equal(profile.source_files.count, 2);
    const struct hr_source_file *rows = profile.source_files.rows;
    assert_string_equal(rows[0].md5, "900150983cd24fb0d6963f7d28e17f72"); /* From RFC 1321. */
    assert_string_equal(rows[1].file, ON_DEAD_SERVER);
    assert_int_equal(rows[1].evidence, HR_SOURCE_UNREAD);
    hr_profile_free(&profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(gives_up_on_a_server_that_does_not_answer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
