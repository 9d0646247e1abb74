#include "runtime/process/thread_start.h"

#include "runtime/base/loader.h"
#include "runtime/process/start.h"
#include "runtime/threads/slots.h"

#include <errno.h>

struct hr_record *hr_adopt_thread(void) {
    static HR_THREAD_LOCAL struct hr_record unlisted;
    hr_begin_process();
    if (hr_self)
        return hr_self;
    struct hr_slot *slot = hr_slot_reserve(HR_ROLE_PROGRAM);
    if (slot)
        hr_slot_occupy(slot);
    else
        hr_self = &unlisted;
    return hr_self;
}

static void *run_in_slot(void *reserved) {
    struct hr_slot *slot = reserved;
    void *(*start)(void *) = slot->start;
    void *argument = slot->argument;
    hr_slot_occupy(slot);
    errno = 0;
    return start(argument);
}

static enum hr_role role_of_child(void) {
    switch (hr_self ? hr_self->state : HR_USEFUL) {
    case HR_MPI:
        return HR_ROLE_MPI;
    case HR_OMP_OVERHEAD:
        return HR_ROLE_OPENMP;
    default:
        return HR_ROLE_PROGRAM;
    }
}

static size_t stack_bytes(const pthread_attr_t *attributes) {
    pthread_attr_t defaults;
    size_t bytes = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &bytes);
    pthread_attr_destroy(&defaults);
    return bytes;
}

HR_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                             void *(*start)(void *), void *argument) {
    hr_begin_process();
    hr_slot_prepare_for_signals();
    struct hr_slot *slot = hr_slot_reserve(role_of_child());
    if (!slot)
        return HR_NEXT(pthread_create)(thread, attributes, start, argument);
    HR_STORE(slot->start, start);
    slot->argument = argument;
    slot->stack_bytes = stack_bytes(attributes);
    int failure = HR_NEXT(pthread_create)(thread, attributes, run_in_slot, slot);
    if (failure)
        hr_slot_unreserve(slot);
    return failure;
}
