#include "runtime/format/batch_job.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static struct hr_profile profile;

static const struct hr_batch_job *describe(char *const *variables) {
    clearenv();
    for (; *variables; variables++)
        putenv(*variables);
    hr_profile_free(&profile);
    hr_describe_batch_job(&profile, HR_ADD(&profile, run));
    return profile.batch_job.rows;
}
#define JOB(...) describe((char *[]){"SLURM_JOB_ID=7", __VA_ARGS__, NULL})
#define STEP(...) JOB("SLURM_STEP_ID=0", __VA_ARGS__)

static void outside_slurm_there_is_only_a_user(void **state) {
    (void)state;
    assert_null(describe((char *[]){NULL}));
    assert_true(*profile.run.rows->user && !*profile.run.rows->account);
}

static void the_user_is_slurms_unless_the_job_is_anothers(void **state) {
    (void)state;
    JOB("SLURM_JOB_USER=alice");
    assert_string_equal(profile.run.rows->user, "alice");
    JOB("SLURM_JOB_USER=alice", "SLURM_JOB_UID=4000000001");
    assert_string_not_equal(profile.run.rows->user, "alice");
}

static void cpus_and_memory_are_summed_over_nodes(void **state) {
    (void)state;
    const struct hr_batch_job *job =
        JOB("SLURM_JOB_CPUS_PER_NODE=72(x2),36", "SLURM_MEM_PER_CPU=2000");
    assert_true(job->nodes == 3 && job->cpus == 180 && job->step_cpus == -1);
    assert_int_equal(job->memory_bytes, INT64_C(360000) << 20);
    job = JOB("SLURM_JOB_CPUS_PER_NODE=128(x9000)", "SLURM_MEM_PER_NODE=512000");
    assert_int_equal(job->memory_bytes, INT64_C(9000) * 512000 << 20);
}

static void what_cannot_be_read_is_unknown(void **state) {
    (void)state;
    char *lists[] = {"SLURM_JOB_CPUS_PER_NODE=",     "SLURM_JOB_CPUS_PER_NODE=4(x",
                     "SLURM_JOB_CPUS_PER_NODE=4,",   "SLURM_JOB_CPUS_PER_NODE=-4",
                     "SLURM_JOB_CPUS_PER_NODE=4 pu", "SLURM_JOB_CPUS_PER_NODE=99999(x99999)"};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        const struct hr_batch_job *job = JOB(lists[i], "SLURM_MEM_PER_NODE=1");
        assert_true(job->cpus == -1 && job->nodes == -1 && job->memory_bytes == -1);
    }
    assert_int_equal(JOB("SLURM_JOB_CPUS_PER_NODE=4", "SLURM_MEM_PER_NODE=0")->memory_bytes, -1);
    assert_int_equal(JOB("SLURM_JOB_CPUS_PER_NODE=4", "SLURM_MEM_PER_NODE=9", "SLURM_MEM_PER_CPU=9")
                         ->memory_bytes,
                     -1);
}

static void a_step_has_cpus_only_where_one_node_tells_them(void **state) {
    (void)state;
    const struct hr_batch_job *job =
        STEP("SLURM_JOB_CPUS_PER_NODE=8(x4)", "SLURM_STEP_TASKS_PER_NODE=2(x2)",
             "SLURM_CPUS_ON_NODE=4", "SLURM_MEM_PER_CPU=10");
    assert_true(job->step_nodes == 2 && job->step_tasks == 4 && job->step_cpus == 8);
    assert_int_equal(job->step_memory_bytes, 80 << 20);
#define UNEVEN "SLURM_STEP_TASKS_PER_NODE=2,1", "SLURM_CPUS_ON_NODE=2"
    assert_int_equal(STEP("SLURM_JOB_CPUS_PER_NODE=2,1", UNEVEN)->step_cpus, 3);
    assert_int_equal(STEP("SLURM_JOB_CPUS_PER_NODE=2(x2)", UNEVEN)->step_cpus, -1);
    assert_int_equal(STEP("MPI_LOCALRANKID=0", UNEVEN)->step_tasks, -1);
    assert_int_equal(JOB("SLURM_STEP_ID=4294967290", UNEVEN)->step_tasks, -1);
}

static void times_come_from_slurm_or_the_prolog_of_this_job(void **state) {
    (void)state;
    assert_true(JOB("SLURM_JOB_START_TIME=100", "SLURM_JOB_END_TIME=700")->time_limit_s == 600);
    assert_true(
        isnan(JOB("SLURM_JOB_START_TIME=100", "SLURM_JOB_END_TIME=31536100")->time_limit_s));
    const struct hr_batch_job *job = JOB("HEADROOM_JOB=7:100:400:3");
    assert_true(job->start_unix_s == 100 && job->time_limit_s == 300);
    assert_int_equal(job->memory_bytes, 3 << 20);
    job = JOB("HEADROOM_JOB=7:100:NONE:");
    assert_true(job->start_unix_s == 100 && isnan(job->time_limit_s) && job->memory_bytes == -1);
    assert_true(isnan(JOB("HEADROOM_JOB=6:100:400:3")->start_unix_s));
}

static void the_prolog_knows_the_cpus_that_are_held_unused(void **state) {
    (void)state;
    const struct hr_batch_job *job =
        JOB("SLURM_JOB_CPUS_PER_NODE=2", "SLURM_MEM_PER_CPU=100", "HEADROOM_JOB=7:1:2::4:8");
    assert_true(job->cpus == 4 && job->cpus_of_node == 8 && job->memory_bytes == 200 << 20);
    job = JOB("SLURM_JOB_CPUS_PER_NODE=2", "HEADROOM_JOB=7:1:2:::8");
    assert_true(job->cpus == 2 && job->cpus_of_node == -1);
}

/* The variables are those of Slurm 22.05, for a step on the second component. */
static void a_heterogeneous_job_is_the_sum_of_its_components(void **state) {
    (void)state;
#define SECOND "SLURM_HET_SIZE=2", "SLURM_JOB_CPUS_PER_NODE=2", "SLURM_MEM_PER_NODE=300"
#define COMPONENTS                                                                                 \
    "SLURM_JOB_CPUS_PER_NODE_HET_GROUP_0=4(x2)", "SLURM_MEM_PER_NODE_HET_GROUP_0=300",             \
        "SLURM_JOB_CPUS_PER_NODE_HET_GROUP_1=2"
    const struct hr_batch_job *job =
        STEP(SECOND, COMPONENTS, "SLURM_JOB_ID_HET_GROUP_0=7", "SLURM_MEM_PER_CPU_HET_GROUP_1=35",
             "SLURM_STEP_TASKS_PER_NODE=1", "SLURM_CPUS_ON_NODE=2");
    assert_true(job->nodes == 3 && job->cpus == 10 && job->memory_bytes == 670 << 20);
    assert_true(job->step_cpus == 2 && job->step_memory_bytes == -1);
    assert_int_equal(JOB(SECOND, COMPONENTS, "SLURM_JOB_ID_HET_GROUP_0=7")->memory_bytes, -1);
    assert_int_equal(JOB(SECOND)->memory_bytes, -1);
    job = JOB(SECOND, COMPONENTS, "SLURM_JOB_ID_HET_GROUP_0=5"); /* Submitted from job 5. */
    assert_true(job->cpus == 2 && job->memory_bytes == 300 << 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outside_slurm_there_is_only_a_user),
        cmocka_unit_test(the_user_is_slurms_unless_the_job_is_anothers),
        cmocka_unit_test(cpus_and_memory_are_summed_over_nodes),
        cmocka_unit_test(what_cannot_be_read_is_unknown),
        cmocka_unit_test(a_step_has_cpus_only_where_one_node_tells_them),
        cmocka_unit_test(the_prolog_knows_the_cpus_that_are_held_unused),
        cmocka_unit_test(a_heterogeneous_job_is_the_sum_of_its_components),
        cmocka_unit_test(times_come_from_slurm_or_the_prolog_of_this_job)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
