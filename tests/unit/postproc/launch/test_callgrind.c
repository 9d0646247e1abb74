/* Reading callgrind's dumps, and finding the program that is to run under it. */
#include "postproc/launch/count/callgrind.h"
#include "postproc/launch/count/launcher.h"
#include "runtime/format/launchers.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const char DUMP[] = "pid: 42\nevents: Ir\n\n"
                           "ob=/opt/my app\nfn=main\n"
                           "0x20 3\njcnd=2/3 0x10 \n0x20 \n"
                           "0x10 1\ncfn=f\ncalls=1 0x80 \n0x10 5000\n"
                           "0x10 2\ncob=/lib/libmpi.so\ncfn=PMPI_Init\ncalls=2 0x80 \n0x10 7000\n"
                           "ob=???\nfn=0x1030 [PLT]\n0x20 9\n"
                           "ob=/lib/libmpi.so\nfn=PMPI_Init\n0x80 2\n"
                           "totals: 17\n";

static struct hr_dump *read_dump(size_t length) {
    FILE *file = fmemopen((void *)DUMP, length, "r");
    struct hr_dump *dump = hr_dump_read(file);
    fclose(file);
    return dump;
}

static void costs_of_callees_are_not_runs(void **state G_GNUC_UNUSED) {
    struct hr_dump *dump = read_dump(strlen(DUMP));
    assert_true(dump->pid == 42 && dump->starts_mpi && dump->instructions == 17);
    assert_int_equal(g_hash_table_size(dump->objects), 2);
    struct hr_events *events = hr_events_new();
    hr_events_add(events, g_hash_table_lookup(dump->objects, "/opt/my app"));
    const struct hr_event runs[] = {{0x10, 0, 3}, {0x20, 0, 3}};
    const struct hr_event transfers[] = {{0x10, 0x80, 1}, {0x20, 0x10, 2}};
    assert_true(events->instructions->len == 2 && events->transfers->len == 2);
    assert_memory_equal(events->instructions->data, runs, sizeof runs);
    assert_memory_equal(events->transfers->data, transfers, sizeof transfers);
    hr_events_free(events);
    hr_dump_free(dump);
}

static void a_dump_that_is_cut_short_is_refused(void **state G_GNUC_UNUSED) {
    for (size_t length = 1; length < strlen(DUMP); length++)
        assert_null(read_dump(length));
}

static void programs_are_told_from_options(void **state G_GNUC_UNUSED) {
    static const char *const cases[] = {
        "mpirun -n 2 @ true false",
        "mpirun --oversubscribe @ /bin/true",
        "srun -p test -J sleep --mpi=pmix -l @ true -p x",
        "mpirun --mca plm_rsh_agent /bin/sh -x PATH @ env A=1 true",
        "mpiexec -n 1 @ true a : -n 3 @ false b",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) typed = g_string_new(cases[i]);
        g_string_replace(typed, "@ ", "", 0);
        g_auto(GStrv) command = g_strsplit(typed->str, " ", -1);
        g_auto(GStrv) words = hr_prefix_programs(command, (const char *[]){"@", NULL});
        g_autofree char *result = g_strjoinv(" ", words);
        assert_true(hr_starts_ranks(command[0]));
        assert_string_equal(result, cases[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(costs_of_callees_are_not_runs),
        cmocka_unit_test(a_dump_that_is_cut_short_is_refused),
        cmocka_unit_test(programs_are_told_from_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
