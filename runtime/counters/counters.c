#include "runtime/counters/counters.h"

#include "runtime/core/clock.h"
#include "runtime/core/loader.h"
#include "runtime/core/small_file.h"
#include "runtime/counters/papi_plugin.h"

#include <dlfcn.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

/* Opening a set takes half a millisecond, too much for a program that starts threads all the time.
 */
enum { MAX_OPENINGS = 4096 };

static const struct hr_papi *papi;
static struct hr_counter_choice choices[HR_MAX_COUNTERS];
static int choice_count;
static int working_ids[HR_MAX_COUNTERS];
static int working_count;
static int sets_left, openings_left = MAX_OPENINGS;
static const char *some_missed_because;
static int64_t bytes_of_a_read = -1;

static const struct hr_papi *load_papi(struct hr_error *error) {
    /* PAPI runs one set for each thread, so ours would make the program's fail to start. */
    bool is_theirs =
        dlsym(RTLD_DEFAULT, "PAPI_start") || dlopen(HR_PAPI_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    dlerror();
    if (is_theirs) {
        hr_fail(error, "the program uses PAPI itself");
        return NULL;
    }
    return hr_load_plugin("counters.so", "hr_papi", error);
}

void hr_counters_start(void) {
    const struct hr_options *options = hr_options();
    choice_count = options->counter_count;
    if (choice_count == 0)
        return;
    struct hr_error error;
    papi = load_papi(&error);
    for (int id = 0; id < choice_count; id++) {
        memcpy(choices[id].name, options->counters[id], sizeof choices[id].name);
        if (!papi)
            snprintf(choices[id].missing_because, sizeof choices[id].missing_because, "%.250s",
                     error.message);
    }
    if (!papi || papi->choose(choices, choice_count) == 0)
        return;
    for (int id = 0; id < choice_count; id++)
        if (!*choices[id].missing_because)
            working_ids[working_count++] = id;
    /* Each counter of each thread is a file descriptor. Most of those are left to the program. */
    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    rlim_t affordable = descriptors.rlim_cur / 2 / (rlim_t)hr_max(working_count, 1);
    sets_left = affordable < HR_MAX_EVENT_SETS ? (int)affordable : HR_MAX_EVENT_SETS;
}

bool hr_counters_in_use(void) { return working_count > 0; }

void hr_counters_missed(struct hr_thread_counters *counters, const char *why) {
    counters->missed = true;
    some_missed_because = why;
}

static int64_t bytes_read_by_program(void) {
    char text[512];
    int64_t ours = HR_LOAD(hr_own_bytes_read);
    hr_read_file("/proc/thread-self/io", text, sizeof text);
    return hr_number_after(text, "rchar") - ours;
}

/* The kernel adds what PAPI reads to the bytes that the thread has read. */
static int64_t claim_bytes_since(int64_t before) {
    int64_t bytes = before < 0 ? 0 : hr_max(0, bytes_read_by_program() - before);
    __atomic_add_fetch(&hr_own_bytes_read, bytes, __ATOMIC_RELAXED);
    return bytes;
}

static int open_set(void) {
    long long values[HR_MAX_COUNTERS];
    int64_t before = bytes_read_by_program();
    int set = papi->open();
    claim_bytes_since(before);
    if (set >= 0 && bytes_of_a_read < 0 && papi->read(set, values))
        bytes_of_a_read = claim_bytes_since(before);
    return set;
}

void hr_counters_begin_life(struct hr_thread_counters *counters) {
    if (!working_count)
        return;
    if (sets_left == 0) {
        hr_counters_missed(counters, "too few file descriptors; raise `ulimit -n`");
    } else if (openings_left == 0) {
        hr_counters_missed(counters, "only the first 4096 threads of a process are counted");
    } else if ((counters->set = open_set()) < 0) {
        hr_counters_missed(counters, "PAPI could not start counting in the thread");
    } else {
        hr_descriptors_find_new(&counters->descriptors);
        sets_left--;
        openings_left--;
        memset(counters->accounted, 0, sizeof counters->accounted);
        memset(counters->sampled, 0, sizeof counters->sampled);
        counters->ever_open = true;
        HR_PUBLISH(counters->open, true);
    }
}

void hr_counters_end_life(struct hr_thread_counters *counters) {
    if (!counters->open)
        return;
    HR_STORE(counters->open, false);
    if (hr_descriptors_intact(&counters->descriptors))
        papi->close(counters->set);
    sets_left++;
}

/* False while the thread's signal handler and another thread both want the set. */
static bool try_read(struct hr_thread_counters *counters, long long values[HR_MAX_COUNTERS]) {
    if (__atomic_test_and_set(&counters->busy, __ATOMIC_ACQUIRE))
        return false;
    bool done = hr_descriptors_intact(&counters->descriptors) && papi->read(counters->set, values);
    __atomic_add_fetch(&hr_own_bytes_read, done ? bytes_of_a_read : 0, __ATOMIC_RELAXED);
    __atomic_clear(&counters->busy, __ATOMIC_RELEASE);
    return done;
}

void hr_counters_account(struct hr_thread_counters *counters, bool counts) {
    long long now[HR_MAX_COUNTERS];
    if (!counters->open)
        return;
    if (!hr_descriptors_intact(&counters->descriptors)) {
        hr_counters_missed(counters, "the program closed the counters' file descriptors");
        return;
    }
    for (int attempt = 0; !try_read(counters, now); attempt++) {
        if (attempt == 100) {
            hr_counters_missed(counters, "PAPI could not read the thread's counters");
            return;
        }
        sched_yield();
    }
    for (int i = 0; i < working_count; i++) {
        counters->total[i] += counts ? now[i] - counters->accounted[i] : 0;
        counters->accounted[i] = now[i];
    }
}

void hr_counters_clear(struct hr_thread_counters *counters) {
    for (int i = 0; i < working_count; i++) {
        counters->total[i] = 0;
        HR_STORE(counters->sampled[i], counters->accounted[i]);
        HR_STORE(counters->in_samples[i], 0);
        HR_STORE(counters->in_useful_samples[i], 0);
    }
}

void hr_counters_sample(struct hr_thread_counters *counters, enum hr_state state,
                        float risen[HR_MAX_COUNTERS]) {
    long long now[HR_MAX_COUNTERS];
    if (!HR_ACQUIRE(counters->open) || !try_read(counters, now))
        return;
    for (int i = 0; i < working_count; i++) {
        int64_t rise = hr_clock_runs() ? hr_max(0, now[i] - HR_LOAD(counters->sampled[i])) : 0;
        HR_STORE(counters->sampled[i], now[i]);
        risen[working_ids[i]] = (float)rise;
        HR_BUMP(counters->in_samples[i], rise);
        HR_BUMP(counters->in_useful_samples[i], state == HR_USEFUL ? rise : 0);
    }
}

static void add_outcome(struct hr_profile *profile, int id, const char *missing_because) {
    struct hr_counter *row = HR_ADD(profile, counters);
    if (row)
        *row = (struct hr_counter){id, choices[id].name, missing_because};
}

void hr_counters_collect(struct hr_profile *profile) {
    for (int id = 0; id < choice_count; id++)
        add_outcome(profile, id, choices[id].missing_because);
    for (int i = 0; some_missed_because && i < working_count; i++)
        add_outcome(profile, working_ids[i], some_missed_because);
}

void hr_counters_collect_thread(const struct hr_thread_counters *counters,
                                struct hr_profile *profile, const struct hr_thread *thread) {
    for (int i = 0; counters->ever_open && !counters->missed && i < working_count; i++) {
        struct hr_thread_counter *row = HR_ADD(profile, thread_counters);
        if (!row)
            return;
        double sampled = (double)HR_LOAD(counters->in_samples[i]);
        double useful = (double)HR_LOAD(counters->in_useful_samples[i]);
        double total = (double)counters->total[i];
        *row = (struct hr_thread_counter){thread->rank, thread->thread, working_ids[i],
                                          counters->total[i],
                                          sampled > 0 ? total * fmin(1, useful / sampled)
                                          : total > 0 ? NAN
                                                      : 0};
    }
}
