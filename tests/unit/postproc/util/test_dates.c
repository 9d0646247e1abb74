/* Dates as people type them. */
#include "postproc/util/dates.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <time.h>

#include <cmocka.h>

/* Wednesday 2026-04-01 12:00 in central Europe, whose clocks went forward on 29 March. */
static const double NOW_S = 1775037600;

static void understood(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"2026-03-29|2026-3-29|2026/03/29|20260329|29.3.2026|29 March 2026|29-Mar-2026|"
         "March 29, 2026| mar 29 |29 MAR|Sunday|last sun",
         "2026-03-29 00:00", "2026-03-30 00:00"},
        {"2026-02|Feb 2026|february", "2026-02-01 00:00", "2026-03-01 00:00"},
        {"24 dec", "2025-12-24 00:00", "2025-12-25 00:00"},
        {"2025", "2025-01-01 00:00", "2026-01-01 00:00"},
        {"today|wednesday", "2026-04-01 00:00", "2026-04-02 00:00"},
        {"tomorrow", "2026-04-02 00:00", "2026-04-03 00:00"},
        {"now|@1775037600|1775037600", "2026-04-01 12:00", "2026-04-01 12:00"},
        {"Yesterday", "2026-03-31 00:00", "2026-04-01 00:00"},
        {"2026-04-01 09:30|2026-04-01T09:30|2026-04-01T09:30:00|2026-04-01T07:30:00Z|9:30|2.5h|"
         "150 min ago",
         "2026-04-01 09:30", "2026-04-01 09:30"},
        {"7d|7 days|7 days ago|1w|a week ago|last week|last 7 days|now-7days|-7d",
         "2026-03-25 11:00", "2026-03-25 11:00"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) texts = g_strsplit(cases[i][0], "|", -1);
        for (char **text = texts; *text; text++) {
            struct hr_period period;
            struct hr_error error;
            if (!hr_parse_date(*text, NOW_S, &period, &error))
                fail_msg("%s", error.message);
            assert_string_equal(hr_show_minute(period.start_s).text, cases[i][1]);
            assert_string_equal(hr_show_minute(period.end_s).text, cases[i][2]);
        }
    }
}

static void refused(void **state) {
    (void)state;
    static const char *const texts[] = {"",   "soon", "2026-02-30", "2026-13-01", "03/04/2026",
                                        "3m", "7",    "days",       "26-03-01",   "\xff"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (hr_parse_date(texts[i], NOW_S, &(struct hr_period){0}, &(struct hr_error){0}))
            fail_msg("took %s for a date", texts[i]);
}

int main(void) {
    g_setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", TRUE);
    tzset();
    const struct CMUnitTest tests[] = {cmocka_unit_test(understood), cmocka_unit_test(refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
