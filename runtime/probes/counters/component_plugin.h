/* The part of the plugin counters.so that runs inside the program: see components.h. */
#ifndef HR_COUNTERS_COMPONENT_PLUGIN_H
#define HR_COUNTERS_COMPONENT_PLUGIN_H

#include "runtime/base/base.h"

struct hr_component_event {
    const char *name, *component;
    char reason[256]; /* Why it does not count, or empty. */
    int set, place;   /* The plugin's own. */
};

/* For one thread at a time, outside signal handlers. */
struct hr_component_plugin {
    /* Starts PAPI with these events' components, and then the events. Call it once. */
    void (*start)(struct hr_component_event *events, int count, bool may_use_perf_events);
    bool (*read)(const struct hr_component_event *event, int64_t *value);
};

HR_EXPORT extern const struct hr_component_plugin hr_component_plugin;

#endif
