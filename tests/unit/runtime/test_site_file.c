#include "runtime/base/option_values.h"
#include "runtime/base/options.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

static struct hr_options options;

static void parse(const char *text, size_t size, char *variable) {
    static char config[64];
    int file = memfd_create("site", 0);
    assert_int_equal(write(file, text, size), size);
    snprintf(config, sizeof config, "HEADROOM_CONFIG=/proc/self/fd/%d", file);
    memset(&options, 0, sizeof options);
    hr_options_parse(&options, (char *[]){config, variable, NULL}, "/here");
    close(file);
}
#define PARSE(text) parse(text, strlen(text), NULL)

static void it_is_read_as_people_save_it(void **state) {
    (void)state;
    const char *files[] = {
        "output=/a b/%u/x.h5\nshortest_run=90\nquiet=yes\ncounters=A,B",
        "\ufeff# Ours\r\n\r\nOutput = /a b/%u/x.h5 \r\nSHORTEST-RUN = 1.5 min\r\n"
        "Quiet = ON # always\r\ncounters = A; B;\r\n",
        "[Headroom]\r; old\routput:\t'/a b/%u/x.h5'\rshortest run : 1:30\rquiet=1\rcounters=A B\r",
        "export HEADROOM_OUTPUT=\"/a b/%u/x.h5\" # it's \"ours\"\nheadroom_shortest_run=0:01:30\n"
        "  export  HEADROOM_QUIET=true\nname =\ncounters = A, \\ # one\n    B\n",
        "output\u00a0= \u201c/a b/%u/x.h5\u201d\nshortest_run = 90\u00a0S\nquiet = \u2018y\u2019\n"
        "counters = A,B\nskip_users = \"\""};
    for (size_t i = 0; i < HR_LENGTH(files); i++) {
        PARSE(files[i]);
        assert_string_equal(options.complaints[0], "");
        assert_string_equal(options.output, "/a b/%u/x.h5");
        assert_true(options.shortest_run_s == 90 && options.quiet && options.counter_count == 2);
        assert_true(options.is_sites_tree && options.disk_wait_s == 5);
    }
}

static void the_time_between_saves_is_a_time_or_a_word(void **state) {
    (void)state;
    PARSE("Save interval = 2 min");
    assert_true(options.save_interval_s == 120);
    PARSE("save_interval = Never");
    assert_true(isinf(options.save_interval_s));
    parse("save_interval = 30", 18, "HEADROOM_SAVE_INTERVAL=auto");
    assert_true(options.save_interval_s == 0 && options.complaint_count == 0);
}

static void a_bad_line_is_named_and_the_rest_holds(void **state) {
    (void)state;
    const char *lines[] = {"outptu = /x",
                           "output /x",
                           "output = /x/$USER",
                           "output = /x/%u ; one for each user",
                           "skip_users = bob, @medicine",
                           "[partition gpu]",
                           "run = any",
                           "shortest_run = -1",
                           "shortest_run = 1,5",
                           "shortest_run = inf",
                           "shortest_run = 1:30 h",
                           "disk_wait = 5 days",
                           "save_interval = 0",
                           "save_interval = 1 ms",
                           "save_interval = yes",
                           "serial = maybe",
                           "quiet = yes",
                           "= 4"};
    for (size_t i = 0; i < HR_LENGTH(lines); i++) {
        char text[256];
        snprintf(text, sizeof text, "quiet = \\\n yes\r\n\r\n%s\nname = x", lines[i]);
        PARSE(text);
        assert_int_equal(options.complaint_count, 1);
        assert_non_null(strstr(options.complaints[0], ":4: "));
        assert_true(options.quiet && *options.name && options.shortest_run_s == 0);
        assert_true(options.save_interval_s == 0);
        assert_true(!options.is_sites_tree && options.disk_wait_s == 0 && !options.serial);
    }
}

static void an_unknown_pattern_is_named_and_the_tree_holds(void **state) {
    (void)state;
    PARSE("output = /tree/100%%x/%u/%x.h5\nskip_users = bob@example.org");
    assert_true(options.complaint_count == 1 && options.is_sites_tree);
    assert_non_null(strstr(options.complaints[0], ":1: %x is no pattern"));
}

static void lists_are_read_as_people_type_them(void **state) {
    (void)state;
    const char *path = "/opt/my apps/6.4/vasp";
    const char *listing[] = {"[gdb, vasp]",
                             "[vasp]",
                             "(vasp gdb)",
                             "{gdb,vasp}",
                             "[\"vasp\",]",
                             "[uv]as[op]",
                             "/opt/",
                             "/opt",
                             "/opt/my apps",
                             "/opt/*/6.?/",
                             "/opt/my apps/* , gdb",
                             "gdb '/opt/my apps/*' strace"};
    const char *not_listing[] = {"[]", "[gdb, vas]", "/op", "/opt/my", "vasp/", "/opt/*/6.5/", ","};
    for (size_t i = 0; i < HR_LENGTH(listing); i++)
        assert_true(hr_list_matches(listing[i], "vasp", path));
    for (size_t i = 0; i < HR_LENGTH(not_listing); i++)
        assert_false(hr_list_matches(not_listing[i], "vasp", path));
}

static void a_file_that_is_not_text_or_too_long_is_refused(void **state) {
    (void)state;
    static char huge[sizeof options.site.text];
    parse("\xff\xfeq\0u\0", 6, NULL);
    assert_non_null(strstr(options.complaints[0], "save it as UTF-8"));
    parse(memset(huge, '#', sizeof huge), sizeof huge, NULL);
    assert_non_null(strstr(options.complaints[0], "32 KiB"));
}

static void a_variable_overrides_a_line_unless_it_is_bad(void **state) {
    (void)state;
    const char text[] = "output = /tree/%u\nsample_rate = 100";
    parse(text, strlen(text), "HEADROOM_SAMPLE_RATE=fast");
    assert_true(options.complaint_count == 1 && options.sample_period_s == 0.01);
    assert_string_equal(options.output, "/tree/%u/headroom-%e-%j.h5");
    parse(text, strlen(text), "HEADROOM_OUTPUT=mine");
    assert_string_equal(options.output, "/here/mine");
    assert_true(!options.is_sites_tree && options.disk_wait_s == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_read_as_people_save_it),
        cmocka_unit_test(the_time_between_saves_is_a_time_or_a_word),
        cmocka_unit_test(a_bad_line_is_named_and_the_rest_holds),
        cmocka_unit_test(an_unknown_pattern_is_named_and_the_tree_holds),
        cmocka_unit_test(lists_are_read_as_people_type_them),
        cmocka_unit_test(a_file_that_is_not_text_or_too_long_is_refused),
        cmocka_unit_test(a_variable_overrides_a_line_unless_it_is_bad)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
