/* PAPI inside the program. It is never shut down, since that would set SIGPROF to be ignored. */
#include "runtime/format/states.h"
#include "runtime/probes/counters/component_plugin.h"

#include <papi.h>
#include <stdio.h>
#include <string.h>

#define REFUSE(event, ...) (void)snprintf((event)->reason, sizeof(event)->reason, __VA_ARGS__)

/* Others would wake GPUs, as CUDA's does with cuInit. perf_event stays, though we do not use it: a
 * program that loads PAPI later shares this one. */
static bool is_wanted(const char *component, const struct hr_component_event *events, int count,
                      bool may_use_perf_events) {
    if (!may_use_perf_events && strncmp(component, "perf_event", strlen("perf_event")) == 0)
        return false;
    for (int i = 0; i < count; i++)
        if (strcmp(events[i].component, component) == 0)
            return true;
    return strcmp(component, "perf_event") == 0;
}

static const PAPI_component_info_t *component_of(const struct hr_component_event *event) {
    for (int i = 0; i < PAPI_num_components(); i++)
        if (strcmp(PAPI_get_component_info(i)->name, event->component) == 0)
            return PAPI_get_component_info(i);
    return NULL;
}

/* PAPI runs one set for each component, so an event joins that of an earlier one. */
static int join_set(struct hr_component_event *event, const struct hr_component_event *first,
                    int code) {
    event->set = PAPI_NULL;
    for (const struct hr_component_event *other = first; other < event; other++)
        if (!*other->reason && strcmp(other->component, event->component) == 0)
            event->set = other->set;
    int status = event->set == PAPI_NULL ? PAPI_create_eventset(&event->set) : PAPI_OK;
    event->place = PAPI_num_events(event->set);
    return status == PAPI_OK ? PAPI_add_event(event->set, code) : status;
}

static void refuse_status(struct hr_component_event *event, int status) {
    REFUSE(event, "PAPI's component %s does not count it here (%s)%s", event->component,
           PAPI_strerror(status),
           status == PAPI_EPERM ? "; a node's counters may need kernel.perf_event_paranoid at 0"
                                : "");
}

static void add(struct hr_component_event *event, const struct hr_component_event *first) {
    const PAPI_component_info_t *component = component_of(event);
    int code = 0, status = PAPI_OK;
    if (!component)
        REFUSE(event, "this PAPI was built without the component %s", event->component);
    else if (component->disabled)
        REFUSE(event, "PAPI's component %s is off (%.170s)", event->component,
               component->disabled_reason);
    else if (PAPI_event_name_to_code(event->name, &code) != PAPI_OK)
        REFUSE(event, "PAPI knows no such event here; papi_native_avail lists them");
    else if ((status = join_set(event, first, code)) != PAPI_OK)
        refuse_status(event, status);
}

static void start(struct hr_component_event *events, int count, bool may_use_perf_events) {
    for (int i = 0; i < PAPI_num_components(); i++)
        if (!is_wanted(PAPI_get_component_info(i)->name, events, count, may_use_perf_events))
            PAPI_disable_component(i);
    int version = PAPI_library_init(PAPI_VER_CURRENT);
    for (int i = 0; i < count; i++)
        if (version == PAPI_VER_CURRENT)
            add(&events[i], events);
        else
            REFUSE(&events[i], "PAPI did not start (%s)", PAPI_strerror(version));
    for (int i = 0; i < count; i++) {
        int status = *events[i].reason ? PAPI_OK : PAPI_start(events[i].set);
        if (status != PAPI_OK && status != PAPI_EISRUN)
            refuse_status(&events[i], status);
    }
}

static bool read_event(const struct hr_component_event *event, int64_t *value) {
    long long values[HR_MAX_COUNTERS];
    /* A program that loads PAPI later may shut it down, and then reuse the set's number. */
    int owner = PAPI_get_eventset_component(event->set);
    if (owner < 0 || PAPI_get_component_info(owner) != component_of(event) ||
        PAPI_read(event->set, values) != PAPI_OK)
        return false;
    *value = values[event->place];
    return true;
}

const struct hr_component_plugin hr_component_plugin = {start, read_event};
