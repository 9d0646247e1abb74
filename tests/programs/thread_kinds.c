/* Threads and regions that begin in unusual ways, and work that a waiting thread takes up. */
#include "nap.h"

#include <omp.h>
#include <pthread.h>
#include <stdbool.h>
#include <threads.h>

enum { UNIT = 100 };

static mtx_t mutex;
static cnd_t condition;
static int finished;

static int hold_mutex(void *unused) {
    (void)unused;
    mtx_lock(&mutex);
    nap(UNIT);
    finished++;
    cnd_signal(&condition);
    while (finished < 2)
        cnd_wait(&condition, &mutex);
    mtx_unlock(&mutex);
    return -7;
}

/* Each thread works for a unit and waits for one, while main waits for two. */
static void c11(void) {
    thrd_t threads[2];
    mtx_init(&mutex, mtx_plain);
    cnd_init(&condition);
    for (int i = 0; i < 2; i++)
        expect(thrd_create(&threads[i], hold_mutex, NULL) == thrd_success, "a new thread");
    for (int i = 0, result = 0; i < 2; i++)
        expect(thrd_join(threads[i], &result) == thrd_success && result == -7, "its result");
}

/* What gcc made of regions before version 4.9. */
typedef void body(void *);
void GOMP_parallel_start(body *, void *, unsigned);
void GOMP_parallel_sections_start(body *, void *, unsigned, unsigned);
void GOMP_parallel_loop_dynamic_start(body *, void *, unsigned, long, long, long, long);
void GOMP_parallel_end(void), GOMP_loop_end_nowait(void), GOMP_sections_end_nowait(void);
bool GOMP_loop_dynamic_next(long *, long *);
unsigned GOMP_sections_next(void);

static void uneven_body(void *unit) {
#pragma omp parallel num_threads(1)
    nap(*(int *)unit / 2);
    nap((long)omp_get_thread_num() * *(int *)unit);
}

static void loop_body(void *unit) {
    for (long first, end; GOMP_loop_dynamic_next(&first, &end);)
        nap(first == 7 ? *(int *)unit : *(int *)unit / 2);
    GOMP_loop_end_nowait();
}

static void sections_body(void *unit) {
    for (unsigned section; (section = GOMP_sections_next());)
        nap(section * *(int *)unit / 2);
    GOMP_sections_end_nowait();
}

static void split_regions(void) {
    int unit = UNIT;
    GOMP_parallel_start(uneven_body, &unit, 2);
    uneven_body(&unit);
    GOMP_parallel_end();
    GOMP_parallel_loop_dynamic_start(loop_body, &unit, 2, 7, 9, 1, 1);
    loop_body(&unit);
    GOMP_parallel_end();
    GOMP_parallel_sections_start(sections_body, &unit, 2, 2);
    sections_body(&unit);
    GOMP_parallel_end();
}

static void brief_target_task(void) {
#pragma omp target nowait
    nap(1);
#pragma omp taskwait
#pragma omp parallel num_threads(2)
    nap(3L * UNIT);
}

static void long_target_task(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp target nowait
        nap(2L * UNIT);
    }
}

static void league(void) {
#pragma omp teams num_teams(2) thread_limit(2)
#pragma omp parallel num_threads(2)
    nap(2L * UNIT);
}

static void league_without_regions(void) {
#pragma omp teams num_teams(1) thread_limit(2)
    nap(UNIT);
#pragma omp teams num_teams(2) thread_limit(2)
    nap(UNIT);
}

static void add_slowly(int *sum, int part) {
    nap(UNIT / 2);
    *sum += part;
}

#pragma omp declare reduction(slow:int : add_slowly(&omp_out, omp_in)) initializer(omp_priv = 0)

/* Six parts take six additions, of which libomp makes five at a barrier. */
static void slow_reduction(void) {
    int sum = 0;
#pragma omp parallel num_threads(6) reduction(slow : sum)
    sum++;
    expect(sum == 6, "the sum");
}

static __attribute__((noinline)) int start_shared_region(void *unused) {
    (void)unused;
#pragma omp parallel num_threads(2)
    nap(UNIT);
    return 0;
}

/* In these three, one region is open for two thirds of the run. */
static void region_in_turns(void) {
    thrd_t other;
    thrd_create(&other, start_shared_region, NULL);
    thrd_join(other, NULL);
    start_shared_region(NULL);
    nap(UNIT);
}

static void region_at_once(void) {
    thrd_t other;
    thrd_create(&other, start_shared_region, NULL);
    start_shared_region(NULL);
    thrd_join(other, NULL);
    nap(UNIT / 2);
}

static __attribute__((noinline)) void recurse(int depth) {
#pragma omp parallel num_threads(1)
    depth > 0 ? recurse(depth - 1) : nap(UNIT);
}

static void recursive_region(void) {
    recurse(5);
    nap(UNIT / 2);
}

static void clean_up(void *unit) { nap(*(int *)unit); }

static int set_key(void *key) {
    static int unit = 2 * UNIT;
    return tss_set(*(tss_t *)key, &unit);
}

static void key_destructor(void) {
    tss_t key;
    thrd_t thread;
    tss_create(&key, clean_up);
    thrd_create(&thread, set_key, &key);
    thrd_join(thread, NULL);
}

static void spin_lock(void) {
    pthread_spinlock_t lock;
    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
#pragma omp parallel num_threads(2)
    {
        pthread_spin_lock(&lock);
        nap(UNIT);
        pthread_spin_unlock(&lock);
    }
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {{"c11", c11},
                                                {"split-regions", split_regions},
                                                {"brief-target-task", brief_target_task},
                                                {"long-target-task", long_target_task},
                                                {"league", league},
                                                {"league-without-regions", league_without_regions},
                                                {"slow-reduction", slow_reduction},
                                                {"region-in-turns", region_in_turns},
                                                {"region-at-once", region_at_once},
                                                {"recursive-region", recursive_region},
                                                {"key-destructor", key_destructor},
                                                {"spin-lock", spin_lock},
                                                {NULL, NULL}};
    play(scenarios, argv[argc - 1]);
    return 0;
}
