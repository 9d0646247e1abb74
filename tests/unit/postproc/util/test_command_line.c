#include "postproc/util/command_line.h"
#include "runtime/format/launchers.h"
#include "runtime/format/quote.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static void knows_launchers_by_their_file_names(void **state G_GNUC_UNUSED) {
    assert_int_equal(hr_launcher_named("/usr/bin/mpirun.openmpi"), HR_MPIRUN);
    assert_int_equal(hr_launcher_named("mpiexec.hydra"), HR_MPIEXEC);
    assert_int_equal(hr_launcher_named("srun"), HR_SRUN);
    assert_int_equal(hr_launcher_named("likwid-pin"), HR_WRAPPER);
    assert_true(hr_starts_ranks("aprun") && !hr_starts_ranks("bash"));
    assert_int_equal(hr_launcher_named("/opt/srun/solver"), HR_NO_LAUNCHER);
    assert_int_equal(hr_launcher_named("flux.x"), HR_NO_LAUNCHER);
}

static void finds_the_program_behind_any_launcher(void **state G_GNUC_UNUSED) {
    assert_string_equal(*hr_skip_launcher((char *[]){"srun", "-n", "2", "app", "in", NULL}), "app");
    assert_string_equal(*hr_skip_launcher((char *[]){"jsrun", "-n", "2", "./app", NULL}), "./app");
    assert_string_equal(*hr_skip_launcher((char *[]){"app", "./input", NULL}), "app");
}

static void quotes_what_a_shell_would_change(void **state G_GNUC_UNUSED) {
    char *words[] = {"./a", "-x=1,2", "", "it's", "''''''''", "$HOME *", "a\nb", NULL};
    g_autofree char *line = hr_quote_command(words);
    assert_true(g_str_has_prefix(line, "./a -x=1,2 '' 'it'\\''s' "));
    g_auto(GStrv) parsed = NULL;
    assert_true(g_shell_parse_argv(line, NULL, &parsed, NULL));
    assert_true(g_strv_equal((const char **)parsed, (const char **)words));
}

static void closes_the_quotes_of_a_word_that_it_cuts(void **state G_GNUC_UNUSED) {
    for (size_t size = 3; size < 40; size++) {
        g_autofree char *quoted = g_malloc(size);
        assert_true(hr_shell_quote("a'b' c'''d", quoted, size) < size);
        g_autofree char *read_back = g_shell_unquote(quoted, NULL);
        assert_true(read_back && g_str_has_prefix("a'b' c'''d", read_back));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(knows_launchers_by_their_file_names),
        cmocka_unit_test(finds_the_program_behind_any_launcher),
        cmocka_unit_test(quotes_what_a_shell_would_change),
        cmocka_unit_test(closes_the_quotes_of_a_word_that_it_cuts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
