#include "runtime/programs/papi_plugin.h"

#include "runtime/programs/weights.h"

#include <papi.h>
#include <stdio.h>
#include <string.h>

#define REFUSE(translation, kind, ...)                                                             \
    ((translation)->outcome = (kind),                                                              \
     (void)snprintf((translation)->reason, sizeof(translation)->reason, __VA_ARGS__))

/* Returns the component that counts for threads. Others would wake GPUs, as CUDA's does with
 * cuInit, and their events belong to a device or a node. */
static const PAPI_component_info_t *disable_other_components(void) {
    const PAPI_component_info_t *wanted = NULL;
    for (int i = 0; i < PAPI_num_components(); i++) {
        const PAPI_component_info_t *component = PAPI_get_component_info(i);
        if (strcmp(component->name, "perf_event") == 0)
            wanted = component;
        else
            PAPI_disable_component(i);
    }
    return wanted;
}

/* Returns the component, or NULL with the reason. */
static const PAPI_component_info_t *start(struct hr_translation *failure) {
    const PAPI_component_info_t *component = disable_other_components();
    int status = component ? PAPI_library_init(PAPI_VER_CURRENT) : PAPI_ENOCMP;
    if (!component)
        REFUSE(failure, HR_PAPI_FAILED, "this PAPI was built without the component perf_event");
    else if (status != PAPI_VER_CURRENT)
        REFUSE(failure, HR_PAPI_FAILED, "PAPI did not start (%s)", PAPI_strerror(status));
    else if (component->disabled && strstr(component->disabled_reason, "PMU"))
        REFUSE(failure, HR_PAPI_FAILED, "PAPI %d.%d does not know this CPU; a newer one may",
               PAPI_VERSION_MAJOR(PAPI_VERSION), PAPI_VERSION_MINOR(PAPI_VERSION));
    else if (component->disabled)
        REFUSE(failure, HR_PAPI_FAILED, "PAPI did not start (%.170s)", component->disabled_reason);
    else
        return component;
    return NULL;
}

/* PAPI opens an event as it adds it to a set. */
static int open_once(int code) {
    int set = PAPI_NULL;
    int status = PAPI_create_eventset(&set);
    if (status != PAPI_OK)
        return status;
    status = PAPI_add_event(set, code);
    PAPI_cleanup_eventset(set);
    PAPI_destroy_eventset(&set);
    return status;
}

static void add_term(int code, struct hr_perf_request *request,
                     struct hr_translation *translation) {
    request->is_for_thread = false;
    int status = open_once(code);
    if (status != PAPI_OK)
        REFUSE(translation, HR_PAPI_FAILED, "PAPI cannot encode it (%s)", PAPI_strerror(status));
    else if (!request->is_for_thread)
        REFUSE(translation, HR_NOT_A_THREADS_COUNT, "it counts for a CPU, and not for a thread");
    else
        translation->formula.events[translation->formula.term_count++] = request->event;
}

static void translate_preset(int code, const PAPI_component_info_t *component,
                             struct hr_perf_request *request, struct hr_translation *translation) {
    static PAPI_event_info_t preset;
    bool defined = PAPI_get_event_info(code, &preset) == PAPI_OK && preset.count > 0;
    if (!defined && component->num_preset_events == 0)
        REFUSE(translation, HR_PAPI_FAILED,
               "PAPI does not know this CPU's presets; a newer one may");
    else if (!defined)
        REFUSE(translation, HR_CPU_LACKS_PRESET,
               "this CPU lacks the preset; papi_avail lists those that it has");
    else if (!hr_find_weights(preset.derived, preset.postfix, (int)preset.count,
                              &translation->formula))
        REFUSE(translation, HR_NOT_A_THREADS_COUNT,
               "it is no sum of counts, so it cannot be added up over time and threads");
    for (unsigned i = 0; translation->outcome == HR_TRANSLATED && i < preset.count; i++)
        add_term((int)preset.code[i], request, translation);
}

static void translate(const char *name, const PAPI_component_info_t *component,
                      struct hr_perf_request *request, struct hr_translation *translation) {
    int code = 0;
    if (PAPI_event_name_to_code(name, &code) != PAPI_OK) {
        REFUSE(translation, HR_NO_SUCH_EVENT,
               "PAPI knows no such event of a thread here; papi_avail and papi_native_avail list "
               "them. Another component's event needs its prefix, as in rapl:::");
    } else if (code & PAPI_PRESET_MASK) { /* Also set in events that a user defined. */
        translate_preset(code, component, request, translation);
    } else {
        translation->formula.weights[0] = translation->formula.divisor = 1;
        add_term(code, request, translation);
    }
}

void hr_papi_translate(char *const *names, int count, struct hr_perf_request *request,
                       struct hr_translation *translations) {
    struct hr_translation failure = {0};
    const PAPI_component_info_t *component = start(&failure);
    for (int i = 0; i < count; i++)
        if (component)
            translate(names[i], component, request, &translations[i]);
        else
            translations[i] = failure;
}
