#include "runtime/counters/papi_plugin.h"

#include "runtime/core/small_file.h"

#include <papi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Resolved once: looking names up from several threads at a time fails now and then. */
static int codes[HR_MAX_COUNTERS];
static int code_count;

static unsigned long thread_id(void) { return (unsigned long)pthread_self(); }

static void discard(int set) {
    long long values[HR_MAX_COUNTERS];
    PAPI_stop(set, values);
    PAPI_cleanup_eventset(set);
    PAPI_destroy_eventset(&set);
}

/* Returns a running set of these codes, or PAPI's negative error. */
static int start(int *chosen, int count) {
    int set = PAPI_NULL;
    int status = PAPI_create_eventset(&set);
    if (status != PAPI_OK)
        return status;
    for (int i = 0; status == PAPI_OK && i < count; i++)
        status = PAPI_add_event(set, chosen[i]);
    if (status == PAPI_OK)
        status = PAPI_start(set);
    if (status == PAPI_OK)
        return set;
    discard(set);
    return status;
}

static bool read_set(int set, long long *values) { return PAPI_read(set, values) == PAPI_OK; }

/* A preset can pass PAPI's query and still not count, so only a real start and read will do. */
static int try_codes(int *chosen, int count) {
    long long values[HR_MAX_COUNTERS];
    int set = start(chosen, count);
    if (set < 0)
        return set;
    int status = PAPI_read(set, values);
    discard(set);
    return status;
}

static void explain(struct hr_counter_choice *choice, const char *what, int status) {
    char text[16];
    hr_read_line("/proc/sys/kernel/perf_event_paranoid", text, sizeof text);
    bool forbidden = status == PAPI_EPERM || strtol(text, NULL, 10) > 2;
    snprintf(choice->missing_because, sizeof choice->missing_because, "%s (PAPI: %s)%s", what,
             PAPI_strerror(status),
             forbidden ? "; the kernel may forbid counters: see kernel.perf_event_paranoid" : "");
}

/* PAPI's own names and the events of a PMU are in capitals, and the PMU's name is not. */
static void spell_as_papi_does(char *name) {
    char *event = strstr(name, "::");
    bool preset = strncasecmp(name, "PAPI_", 5) == 0;
    if (!preset && strncasecmp(name, "perf::", 6) != 0)
        return;
    for (char *letter = name; *letter && *letter != '='; letter++) {
        bool capital = preset || letter > event;
        if (!preset && letter > event + 1 && *letter == ':')
            break;
        if (capital && *letter >= 'a' && *letter <= 'z')
            *letter = (char)(*letter - 'a' + 'A');
        else if (!capital && *letter >= 'A' && *letter <= 'Z')
            *letter = (char)(*letter - 'A' + 'a');
    }
}

static void choose_one(struct hr_counter_choice *choice) {
    int *code = &codes[code_count];
    int status = PAPI_event_name_to_code(choice->name, code);
    if (status != PAPI_OK) {
        explain(choice, "PAPI knows no such event here; papi_avail and papi_native_avail list them",
                status);
    } else if ((status = try_codes(code, 1)) != PAPI_OK) {
        explain(choice, "this machine does not count it, as virtual machines often do not", status);
    } else if ((status = try_codes(codes, code_count + 1)) != PAPI_OK) {
        explain(choice, "it does not fit beside the counters before it; ask for fewer", status);
    } else {
        code_count++;
    }
}

static void prepare_for_readers(void) {
    /* PAPI moves its table of sets as it grows, which a reading signal handler would not survive.
     */
    static int sets[HR_MAX_EVENT_SETS];
    for (int i = 0; i < HR_MAX_EVENT_SETS; i++) {
        sets[i] = PAPI_NULL;
        PAPI_create_eventset(&sets[i]);
    }
    for (int i = 0; i < HR_MAX_EVENT_SETS; i++)
        PAPI_destroy_eventset(&sets[i]);
}

/* rdpmc reads the caller's core, which is wrong when the window's edge reads other threads' sets.
 * PAPI has no option for this, only the flag. */
static void read_through_the_kernel(void) {
    for (int component = 0; component < PAPI_num_components(); component++)
        ((PAPI_component_info_t *)PAPI_get_component_info(component))->fast_counter_read = 0;
}

static int choose(struct hr_counter_choice *choices, int count) {
    int status = PAPI_library_init(PAPI_VER_CURRENT);
    if (status == PAPI_VER_CURRENT)
        status = PAPI_thread_init(thread_id);
    if (status == PAPI_OK)
        read_through_the_kernel();
    for (int i = 0; i < count; i++) {
        spell_as_papi_does(choices[i].name);
        if (status == PAPI_OK)
            choose_one(&choices[i]);
        else
            explain(&choices[i], "PAPI did not start", status);
    }
    if (code_count)
        prepare_for_readers();
    else if (PAPI_is_initialized())
        PAPI_shutdown();
    return code_count;
}

static int open_set(void) { return (int)hr_max(-1, start(codes, code_count)); }

static void close_set(int set) {
    discard(set);
    PAPI_unregister_thread();
}

const struct hr_papi hr_papi = {choose, open_set, read_set, close_set};
