/* Tries what the runtime needs, for `headroom doctor`. */
#include "runtime/base/clock.h"
#include "runtime/base/loader.h"
#include "runtime/base/small_file.h"
#include "runtime/probes/counters/choice.h"
#include "runtime/probes/counters/seccomp.h"
#include "runtime/probes/sampler/free_clock.h"
#include "runtime/process/topology.h"
#include "runtime/programs/doctor_settings.h"
#include "runtime/programs/private_program.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void probe_openmp(void) {
    hr_print_check("OpenMP", "ok",
                   "gcc's libgomp, and runtimes with OMPT such as LLVM's, if linked dynamically");
}

static void probe_clock(void) {
    hr_clock_choose();
    if (hr_clock.counts_cycles)
        hr_print_check("Clock", "ok", "the cycle counter");
    else
        hr_print_check("Clock", "limited",
                       "clock_gettime, which costs more: the kernel does not use the TSC");
}

static void probe_sampler(void) {
    timer_t timer;
    if (hr_options()->sample_period_s == 0)
        hr_print_check("Sampling", "missing", "HEADROOM_SAMPLE_RATE is 0");
    else if (timer_create(CLOCK_THREAD_CPUTIME_ID, &(struct sigevent){.sigev_notify = SIGEV_NONE},
                          &timer) != 0)
        hr_print_check("Sampling", "missing", "no CPU-time timer: %s", strerror(errno));
    else
        hr_print_check("Sampling", "ok", "up to %.0f Hz of each thread's CPU time",
                       1 / hr_options()->sample_period_s);
}

static void probe_free_clock(void) {
    hr_try_seccomp_filters();
    hr_free_clocks_prepare();
    if (!hr_free_clocks_are_forbidden())
        hr_print_check("Paced programs", "ok",
                       "samples leave the kernel's tick if a program is in step with it");
    else
        hr_print_check(
            "Paced programs", "limited",
            "samples are tied to the kernel's tick: leaving it takes perf_event_open, and "
            "kernel.perf_event_paranoid at 2 or less");
}

static void probe_kernel_counts(void) {
    static const struct {
        const char *topic, *file;
    } counts[] = {{"Bytes read and written", "/proc/self/io"},
                  {"Waits for a core", "/proc/self/schedstat"},
                  {"Migrations", "/proc/self/sched"}};
    for (size_t i = 0; i < HR_LENGTH(counts); i++) {
        char text[64];
        bool readable = hr_read_file(counts[i].file, text, sizeof text) > 0;
        hr_print_check(counts[i].topic, readable ? "ok" : "missing",
                       readable ? "from %s" : "no %s here", counts[i].file);
    }
}

static void probe_topology(void) {
    struct hr_profile node = {0};
    struct hr_error error;
    if (!hr_describe_node(&node, 0, "", &error))
        hr_print_check("Topology", "missing", "%s", error.message);
    else if (node.notes.count)
        hr_print_check("Topology", "missing", "%s", node.notes.rows->text);
    else if (node.nodes.count)
        hr_print_check("Topology", "ok", "%zu PUs, of which %s are allowed", node.pus.count,
                       node.nodes.rows->allowed);
    hr_profile_free(&node);
}

static void probe_counters(void) {
    static const char *const scopes[] = {"thread", "process", "node"};
    static struct hr_counter_choice choice;
    hr_choose_counters(&choice, hr_options());
    for (int id = 0; id < choice.counter_count; id++) {
        const struct hr_chosen_counter *counter = &choice.counters[id];
        if (counter->is_left_out)
            continue;
        if (*counter->missing_because)
            hr_print_check(counter->name, "missing", "%s", counter->missing_because);
        else
            hr_print_check(counter->name, "ok", "counted for each %s%s", scopes[counter->scope],
                           counter->is_generic
                               ? ", as the kernel's generic event: PAPI cannot count it here"
                               : "");
    }
}

int main(void) {
    char library[PATH_MAX];
    const char *beside = hr_beside_program("../libheadroom.so");
    hr_set_library_path(realpath(beside, library) ? library : beside);
    hr_check_settings();
    probe_openmp();
    probe_clock();
    probe_sampler();
    probe_free_clock();
    probe_kernel_counts();
    probe_topology();
    probe_counters();
    return 0;
}
