/* Slow runs and late nodes, on simulated sites whose answers are known. It prints the rates. */
#include "postproc/analysis/jobs/late_nodes.h"
#include "postproc/analysis/jobs/slow_runs.h"
#include "runtime/format/profile.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

static gsl_rng *dice;

static struct hr_job *new_run(size_t nodes, double elapsed_s) {
    struct hr_job *run = hr_job_new(nodes);
    run->has.complete = true;
    run->has.elapsed_s = elapsed_s;
    return run;
}

/* The share of runs that are flagged: of all, or with a `slowdown` of the last of each series. */
static double share_flagged(size_t length, double scatter, bool is_uniform, double slowdown) {
    enum { RUNS = 12000 };
    double flagged = 0, judged = 0;
    for (size_t done = 0; done < RUNS; done += length) {
        g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(g_free);
        for (size_t i = 0; i < length; i++) {
            double noise = is_uniform ? gsl_ran_flat(dice, -scatter, scatter)
                                      : gsl_ran_gaussian(dice, scatter);
            g_ptr_array_add(runs, new_run(0, 1000 * exp(noise) * (i + 1 < length ? 1 : slowdown)));
        }
        hr_find_slow_runs((struct hr_job **)runs->pdata, length);
        for (size_t i = slowdown > 1 ? length - 1 : 0; i < length; i++, judged++)
            flagged += ((struct hr_job *)runs->pdata[i])->is_slow;
    }
    printf("%2zu runs, scatter %3.0f%%, the last %.1f times as long: %.2f%% flagged\n", length,
           100 * scatter, slowdown, 100 * flagged / judged);
    return flagged / judged;
}

static void usual_runs_are_seldom_flagged(void **state) {
    (void)state;
    for (size_t length = 5; length <= 40; length *= 2) {
        assert_true(share_flagged(length, 0.03, false, 1) == 0);
        assert_true(share_flagged(length, 0.15, false, 1) < 0.01);
        assert_true(share_flagged(length, 2, true, 1) < 0.01); /* Each has another input. */
    }
}

static void slow_runs_are_flagged(void **state) {
    (void)state;
    assert_true(share_flagged(5, 0.03, false, 2) > 0.75);
    assert_true(share_flagged(10, 0.03, false, 1.5) > 0.95);
    assert_true(share_flagged(20, 0.03, false, 1.3) > 0.95);
    assert_true(share_flagged(20, 0.1, false, 2) > 0.9);
}

static void more_work_and_unfinished_runs_are_not_slow(void **state) {
    (void)state;
    struct hr_job *runs[9];
    for (int i = 0; i < 9; i++)
        runs[i] = new_run(0, i < 6 ? 100 : 200);
    runs[6]->has.sent_bytes = 1e9;
    runs[7]->has.complete = false;
    runs[8]->is.build_id = "new";
    hr_find_slow_runs(runs, 9);
    for (int i = 0; i < 9; i++) {
        assert_int_equal(runs[i]->is_slow, i == 8);
        assert_int_equal(runs[i]->is_new_build, i == 8);
        g_free(runs[i]);
    }
}

enum { NODES = 32, BAD_NODE = 13, SITES = 50 };
enum scheduler { SCATTERS, PACKS, KEEPS_BLOCKS, KEEPS_CHAINS };

struct site {
    enum scheduler scheduler;
    int programs, users, runs;
    double slowdown; /* Of BAD_NODE. */
};

static const char *named(const char *prefix, size_t number) {
    g_autofree char *name = g_strdup_printf("%s%zu", prefix, number);
    return g_intern_string(name);
}

/* As Slurm does, it lists a job's nodes in order. */
static void place(enum scheduler scheduler, size_t count, size_t *nodes) {
    size_t all[NODES], first = scheduler >= KEEPS_BLOCKS
                                   ? count * gsl_rng_uniform_int(dice, NODES / count)
                                   : gsl_ran_geometric(dice, 0.15) - 1;
    first = MIN(first, NODES - count);
    for (size_t i = 0; i < NODES; i++)
        all[i] = i;
    if (scheduler == SCATTERS)
        gsl_ran_choose(dice, nodes, count, all, NODES, sizeof *all);
    else
        memcpy(nodes, all + first, count * sizeof *all);
}

/* A program overloads its first node, a fixed other one, one that its input chooses, or none. */
static struct hr_job *simulate_run(const struct site *site, size_t seed) {
    size_t program = seed + gsl_rng_uniform_int(dice, site->programs), nodes[NODES];
    size_t count = 2 << gsl_rng_uniform_int(dice, 3);
    place(site->scheduler, count, nodes);
    /* In a chain, a user's next job takes up the input and the nodes of the last. */
    size_t user = gsl_rng_uniform_int(dice, site->users);
    const size_t chain[] = {seed, user, nodes[0], count};
    size_t input = site->scheduler == KEEPS_CHAINS
                       ? hr_hash(HR_HASH_START, chain, sizeof chain) >> 32
                       : gsl_rng_get(dice);
    const size_t overloaded[] = {0, program / 4 % count, input % count, count};
    struct hr_job *run = new_run(count, 0);
    run->is.user = named("user", user);
    run->is.program = named("program", program);
    for (size_t i = 0; i < count; i++) {
        double work_s = 1000 * exp(gsl_ran_gaussian(dice, 0.02)) *
                        (i == overloaded[program % 4] ? 1.3 : 1) *
                        (nodes[i] == BAD_NODE ? site->slowdown : 1);
        run->nodes[i] = (struct hr_job_node){named("node", nodes[i]), work_s};
        run->has.elapsed_s = fmax(run->has.elapsed_s, work_s);
    }
    return run;
}

/* The numbers of sites at which a sound node is accused, and at which the bad one is found. */
static void simulate_sites(struct site site, int *accusing, int *finding) {
    *accusing = *finding = 0;
    for (size_t seed = 0; seed < SITES; seed++) {
        g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(g_free);
        for (int i = 0; i < site.runs; i++)
            g_ptr_array_add(runs, simulate_run(&site, seed));
        g_autoptr(GArray) nodes = hr_judge_nodes(runs);
        bool accuses = false;
        for (guint i = 0; i < nodes->len; i++) {
            const struct hr_node_record *node = &g_array_index(nodes, struct hr_node_record, i);
            bool is_bad = site.slowdown > 1 && node->host == named("node", BAD_NODE);
            *finding += node->is_suspect && is_bad;
            accuses |= node->is_suspect && !is_bad;
        }
        *accusing += accuses;
    }
    printf("scheduler %d, %2d programs, %d users, %d runs, a node %.2f times as slow: of %d sites, "
           "%d accuse "
           "a sound node and %d find that one\n",
           site.scheduler, site.programs, site.users, site.runs, site.slowdown, SITES, *accusing,
           *finding);
}

static void expect_only_the_bad_node(struct site site, int least_found) {
    int accusing = 0, finding = 0;
    simulate_sites(site, &accusing, &finding);
    assert_in_range(accusing, 0, 1);
    site.slowdown = 1.15;
    simulate_sites(site, &accusing, &finding);
    assert_in_range(accusing, 0, 1);
    assert_in_range(finding, least_found, SITES);
}

static void only_the_bad_node_is_late(void **state) {
    (void)state;
    for (enum scheduler scheduler = SCATTERS; scheduler <= KEEPS_BLOCKS; scheduler++) {
        expect_only_the_bad_node((struct site){scheduler, 20, 1, 300, 1}, 45);
        expect_only_the_bad_node((struct site){scheduler, 1, 1, 300, 1},
                                 scheduler == KEEPS_BLOCKS ? 0 : 45);
    }
}

static void several_users_tell_a_node_from_its_block(void **state) {
    (void)state;
    expect_only_the_bad_node((struct site){KEEPS_BLOCKS, 1, 5, 300, 1}, 35);
    expect_only_the_bad_node((struct site){KEEPS_CHAINS, 1, 5, 300, 1}, 35);
    expect_only_the_bad_node((struct site){KEEPS_CHAINS, 1, 1, 300, 1}, 0);
}

int main(void) {
    dice = gsl_rng_alloc(gsl_rng_mt19937);
    const struct CMUnitTest tests[] = {cmocka_unit_test(usual_runs_are_seldom_flagged),
                                       cmocka_unit_test(slow_runs_are_flagged),
                                       cmocka_unit_test(more_work_and_unfinished_runs_are_not_slow),
                                       cmocka_unit_test(only_the_bad_node_is_late),
                                       cmocka_unit_test(several_users_tell_a_node_from_its_block)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gsl_rng_free(dice);
    return failures;
}
