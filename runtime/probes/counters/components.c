#include "runtime/probes/counters/components.h"

#include "runtime/base/loader.h"
#include "runtime/base/small_file.h"
#include "runtime/probes/counters/component_plugin.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <time.h>

#define UNCORE "perf_event_uncore"

/* PAPI does not tell whose count an event is, nor a running sum from a reading such as a
 * temperature, whose rise means nothing. */
static const struct component {
    const char *name;
    enum hr_counter_scope scope;
    const char *sums_have; /* In their names. */
} components[] = {
    {UNCORE, HR_COUNTS_NODE, ""},
    {"rapl", HR_COUNTS_NODE, "_ENERGY"},
    {"powercap", HR_COUNTS_NODE, "ENERGY_UJ"},
    {"infiniband", HR_COUNTS_NODE, ""},
    {"lustre", HR_COUNTS_NODE, ""},
    {"net", HR_COUNTS_NODE, ""},
    {"stealtime", HR_COUNTS_NODE, ""},
    {"io", HR_COUNTS_PROCESS, ""},
    {"sde", HR_COUNTS_PROCESS, ""},
};

static const struct hr_component_plugin *papi;
static int event_count;
static struct hr_component_event events[HR_MAX_COUNTERS];
static struct hr_chosen_counter *counters[HR_MAX_COUNTERS];
static int64_t accounted[HR_MAX_COUNTERS];
static bool has_value[HR_MAX_COUNTERS];

/* The files that PAPI keeps open, by descriptor. The program may close one and reuse its number. */
static struct file {
    dev_t device;
    ino_t inode;
} held_files[FD_SETSIZE];

bool hr_names_component(const char *name) {
    return strstr(name, ":::") && strncmp(name, "perf_event:::", strlen("perf_event:::")) != 0;
}

static const struct component *component_of(const char *name) {
    const char *end = strstr(name, ":::");
    if (!end)
        return &components[0];
    for (const struct component *each = components; each < components + HR_LENGTH(components);
         each++)
        if (strlen(each->name) == (size_t)(end - name) &&
            strncmp(name, each->name, strlen(each->name)) == 0)
            return each;
    return NULL;
}

void hr_add_component_counter(struct hr_chosen_counter *counter) {
    const struct component *component = component_of(counter->name);
    if (!component) {
        HR_EXPLAIN(counter, "Headroom does not know that this component's events are running sums, "
                            "nor whose; it counts those of " UNCORE ", rapl, powercap, infiniband, "
                            "lustre, net, stealtime, io and sde");
    } else if (!strcasestr(counter->name, component->sums_have)) {
        HR_EXPLAIN(counter, "it is no running sum: only the energies of %s are", component->name);
    } else {
        counter->scope = component->scope;
        counters[event_count] = counter;
        events[event_count++] =
            (struct hr_component_event){.name = counter->name, .component = component->name};
    }
}

static struct file file_at(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 ? (struct file){status.st_dev, status.st_ino}
                                           : (struct file){0};
}

static bool is_at(struct file file, int descriptor) {
    struct file found = file_at(descriptor);
    return found.device == file.device && found.inode == file.inode;
}

static bool are_files_intact(void) {
    for (int descriptor = 0; descriptor < FD_SETSIZE; descriptor++)
        if (held_files[descriptor].inode && !is_at(held_files[descriptor], descriptor))
            return false;
    return true;
}

static void start_papi(bool may_use_perf_events) {
    for (int descriptor = 0; descriptor < FD_SETSIZE; descriptor++)
        held_files[descriptor] = file_at(descriptor);
    papi->start(events, event_count, may_use_perf_events);
    for (int descriptor = 0; descriptor < FD_SETSIZE; descriptor++)
        held_files[descriptor] =
            is_at(held_files[descriptor], descriptor) ? (struct file){0} : file_at(descriptor);
    /* Until an energy has moved, which takes a millisecond, powercap gives its raw value. */
    nanosleep(&(struct timespec){.tv_nsec = 3000000}, NULL);
}

static int is_papi(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    return strstr(module->dlpi_name, "libpapi.so") != NULL;
}

void hr_start_component_counters(const char *no_perf_events_because) {
    if (event_count == 0)
        return;
    struct hr_error error;
    bool is_programs = dl_iterate_phdr(is_papi, NULL) || dlsym(RTLD_DEFAULT, "PAPI_start");
    (void)dlerror();
    papi = is_programs ? NULL : hr_load_plugin("counters.so", "hr_component_plugin", &error);
    if (papi)
        start_papi(!*no_perf_events_because);
    for (int i = 0; i < event_count; i++)
        if (is_programs)
            HR_EXPLAIN(counters[i], "the program uses PAPI itself, and this component's events "
                                    "can only be read through the same PAPI");
        else if (!papi)
            HR_EXPLAIN(counters[i], "PAPI did not load (%.250s)", error.message);
        else if (*no_perf_events_because && strcmp(events[i].component, UNCORE) == 0)
            HR_EXPLAIN(counters[i], "%s", no_perf_events_because);
        else
            HR_EXPLAIN(counters[i], "%s", events[i].reason);
    hr_account_component_counters(false);
}

static int64_t bytes_read_by_program(void) {
    char text[512];
    int64_t ours = HR_LOAD(hr_own_bytes_read);
    hr_read_file("/proc/thread-self/io", text, sizeof text);
    return hr_number_after(text, "rchar") - ours;
}

static void account(int i, bool counts) {
    /* PAPI gives a floating-point value as its bits. */
    static const int64_t LARGEST_COUNT = INT64_C(1) << 60;
    int64_t value = 0;
    bool is_read = papi->read(&events[i], &value);
    /* An event of sde reads as -1 until the program has registered it. */
    if (is_read && value == -1 && !has_value[i])
        return;
    has_value[i] = true;
    if (!is_read)
        HR_EXPLAIN(counters[i], "PAPI could not read it");
    else if (value > LARGEST_COUNT || value < accounted[i])
        HR_EXPLAIN(counters[i], "it is no running sum of whole numbers, or it wrapped round");
    else if (counts)
        counters[i]->total += value - accounted[i];
    accounted[i] = value;
}

bool hr_has_component_counters(void) { return papi != NULL; }

void hr_account_component_counters(bool counts) {
    if (!papi)
        return;
    bool is_intact = are_files_intact();
    int64_t before = bytes_read_by_program();
    for (int i = 0; i < event_count; i++)
        if (!*counters[i]->missing_because && is_intact)
            account(i, counts);
        else if (!*counters[i]->missing_because)
            HR_EXPLAIN(counters[i], HR_DESCRIPTORS_CLOSED);
    /* The kernel adds what PAPI reads to the bytes that the thread has read. */
    if (before >= 0)
        __atomic_add_fetch(&hr_own_bytes_read, hr_max(0, bytes_read_by_program() - before),
                           __ATOMIC_RELAXED);
}

const char *hr_component_counter_fault(const struct hr_chosen_counter *counter, double window_s) {
    enum { LONG_ENOUGH_FOR_NET_S = 20 };
    if (*counter->missing_because)
        return counter->missing_because;
    for (int i = 0; i < event_count; i++)
        if (counters[i] == counter && !has_value[i])
            return "it has no value, as when the program has not registered an event of sde";
    if (window_s < LONG_ENOUGH_FOR_NET_S && strncmp(counter->name, "net:::", strlen("net:::")) == 0)
        return "PAPI renews it only once a second, which is too coarse for a run under 20 s";
    return "";
}
