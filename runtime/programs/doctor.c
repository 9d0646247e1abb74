/* Tries what the runtime needs, for `headroom doctor`. Prints lines of three fields between tabs:
 * the topic; ok, limited or missing; and the explanation. */
#include "runtime/base/clock.h"
#include "runtime/base/loader.h"
#include "runtime/base/small_file.h"
#include "runtime/probes/counters/choice.h"
#include "runtime/probes/counters/seccomp.h"
#include "runtime/probes/sampler/free_clock.h"
#include "runtime/process/topology.h"
#include "runtime/programs/private_program.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static __attribute__((format(printf, 3, 4))) void say(const char *topic, const char *status,
                                                      const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    printf("%s\t%s\t", topic, status);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

static void *load(const char *topic, const char *file, const char *symbol) {
    void *plugin = dlopen(hr_beside_program(file), RTLD_NOW | RTLD_LOCAL);
    void *entry = plugin ? dlsym(plugin, symbol) : NULL;
    if (!entry)
        say(topic, "missing", "%s", dlerror());
    return entry;
}

static void probe_mpi(void) {
    if (load("MPI", "../libheadroom.so", "MPI_Init") && load("MPI", "mpi.so", "hr_mpi_attach"))
        say("MPI", "ok", "programs that use %s, or one of the same ABI", HR_MPI_NAME);
    if (load("Parallel HDF5", "writer.so", "hr_write_in_parallel"))
        say("Parallel HDF5", "ok", "ranks write the profile together");
    say("OpenMP", "ok",
        "gcc's libgomp, and runtimes with OMPT such as LLVM's, if linked dynamically");
}

static void probe_clock(void) {
    hr_clock_choose();
    if (hr_clock.counts_cycles)
        say("Clock", "ok", "the cycle counter");
    else
        say("Clock", "limited", "clock_gettime, which costs more: the kernel does not use the TSC");
}

static void probe_sampler(void) {
    timer_t timer;
    if (hr_options()->sample_period_s == 0)
        say("Sampling", "missing", "HEADROOM_SAMPLE_RATE is 0");
    else if (timer_create(CLOCK_THREAD_CPUTIME_ID, &(struct sigevent){.sigev_notify = SIGEV_NONE},
                          &timer) != 0)
        say("Sampling", "missing", "no CPU-time timer: %s", strerror(errno));
    else
        say("Sampling", "ok", "up to %.0f Hz of each thread's CPU time",
            1 / hr_options()->sample_period_s);
}

static void probe_free_clock(void) {
    hr_free_clocks_prepare();
    if (!hr_try_seccomp_filters() && hr_free_clock_may_open() && hr_free_clock_open(0, 0))
        say("Paced programs", "ok",
            "samples leave the kernel's tick if a program is in step with it");
    else
        say("Paced programs", "limited",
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
        say(counts[i].topic, readable ? "ok" : "missing", readable ? "from %s" : "no %s here",
            counts[i].file);
    }
}

static void probe_topology(void) {
    struct hr_profile node = {0};
    struct hr_error error;
    if (!hr_describe_node(&node, 0, "", &error))
        say("Topology", "missing", "%s", error.message);
    else if (node.notes.count)
        say("Topology", "missing", "%s", node.notes.rows->text);
    else if (node.nodes.count)
        say("Topology", "ok", "%zu PUs, of which %s are allowed", node.pus.count,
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
            say(counter->name, "missing", "%s", counter->missing_because);
        else
            say(counter->name, "ok", "counted for each %s%s", scopes[counter->scope],
                counter->is_generic ? ", as the kernel's generic event: PAPI cannot count it here"
                                    : "");
    }
}

int main(void) {
    hr_set_library_path(hr_beside_program("../libheadroom.so"));
    for (int i = 0; i < hr_options()->complaint_count; i++)
        say("Settings", "limited", "%s", hr_options()->complaints[i]);
    probe_mpi();
    probe_clock();
    probe_sampler();
    probe_free_clock();
    probe_kernel_counts();
    probe_topology();
    probe_counters();
    return 0;
}
