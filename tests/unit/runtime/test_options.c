#include "runtime/base/options.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static struct hr_options options;

static void parse(char *const *environment) {
    options = (struct hr_options){0};
    hr_options_parse(&options, environment, "/no such/100%");
}
#define PARSE(...) parse((char *[]){__VA_ARGS__, NULL})

static void defaults_hold_without_an_environment(void **state) {
    (void)state;
    parse(NULL);
    assert_string_equal(options.output, "/no such/100%%/headroom-%e-%j.h5");
    assert_true(options.collective && !options.quiet && !options.disabled);
    assert_true(options.sample_period_s == 1.0 / 250 && options.thins_samples);
    assert_int_equal(options.complaint_count, 0);
}

static void case_spaces_and_separators_do_not_matter(void **state) {
    (void)state;
    PARSE("HEADROOM_COUNTERS= papi_tot_ins, PAPI_TOT_CYC,;PAPI_TOT_INS,\r", "Headroom_Quiet= ON ",
          "HEADROOM_SAMPLE_RATE=100 hz", "HEADROOM_NETWORK=1; 2 3,4,",
          "HEADROOM_COLLECTIVE=", "HEADROOM_OUTPUT=~/my runs/", "HOME=/home/me",
          "HEADROOM_ROOT=/opt");
    assert_int_equal(options.complaint_count, 0);
    assert_int_equal(options.counter_count, 2);
    assert_string_equal(options.counters[1], "PAPI_TOT_CYC");
    assert_true(options.quiet && options.collective && options.sample_period_s == 0.01);
    assert_true(options.network.between_nodes.bytes_per_s == 4e9);
    assert_string_equal(options.output, "/home/me/my runs/headroom-%e-%j.h5");
}

static void a_rate_that_is_given_stays(void **state) {
    (void)state;
    PARSE("HEADROOM_SAMPLE_RATE=250");
    assert_true(options.sample_period_s == 1.0 / 250 && !options.thins_samples);
    PARSE("HEADROOM_SAMPLE_RATE= Auto ");
    assert_true(options.sample_period_s == 1.0 / 250 && options.thins_samples);
    assert_int_equal(options.complaint_count, 0);
}

/* Env files and module files hand quotes on as they were typed. */
static void quotes_around_a_value_are_dropped(void **state) {
    (void)state;
    PARSE("HEADROOM_COUNTERS=\"a, b\"", "HEADROOM_QUIET='yes'", "HEADROOM_NAME=\"x\" and \"y\"");
    assert_string_equal(options.counters[0], "a");
    assert_string_equal(options.counters[1], "b");
    assert_true(options.quiet);
    assert_string_equal(options.name, "\"x\" and \"y\"");
}

static void a_bad_value_is_named_and_the_default_holds(void **state) {
    (void)state;
    static char long_value[2 * PATH_MAX] = "HEADROOM_OUTPUT=";
    memset(long_value + strlen(long_value), 'x', PATH_MAX + 1);
    char *bad[] = {"HEADROOM_SAMPLE_RATE=12,5",
                   "HEADROOM_SAMPLE_RATE=nan",
                   "HEADROOM_SAMPLE_RATE=-1",
                   "HEADROOM_SAMPLE_RATE=1001",
                   "HEADROOM_COLLECTIVE=maybe",
                   "HEADROOM_NETWORK=1,2,3",
                   "HEADROOM_NETWORK=0,5 2 10 1",
                   "HEADROOM_COUNTER=a",
                   "HEADROOM_",
                   long_value};
    for (size_t i = 0; i < HR_LENGTH(bad); i++) {
        PARSE(bad[i]);
        assert_int_equal(options.complaint_count, 1);
        assert_memory_equal(options.complaints[0], bad[i], strcspn(bad[i], "="));
        assert_true(options.collective && options.sample_period_s == 1.0 / 250);
        assert_true(options.network.within_node.bytes_per_s == 2e9);
        assert_non_null(strstr(options.output, "headroom-%e"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_hold_without_an_environment),
        cmocka_unit_test(case_spaces_and_separators_do_not_matter),
        cmocka_unit_test(a_rate_that_is_given_stays),
        cmocka_unit_test(quotes_around_a_value_are_dropped),
        cmocka_unit_test(a_bad_value_is_named_and_the_default_holds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
