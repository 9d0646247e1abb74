#include "runtime/process/thread_start.h"

#include "runtime/base/loader.h"
#include "runtime/process/start.h"
#include "runtime/process/thread_role.h"
#include "runtime/threads/own_time.h"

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

static size_t stack_bytes(const pthread_attr_t *attributes) {
    pthread_attr_t defaults;
    size_t bytes = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &bytes);
    pthread_attr_destroy(&defaults);
    return bytes;
}

/* NULL if the thread gets no slot. */
static struct hr_slot *reserve_for(void *start, void *argument, const pthread_attr_t *attributes) {
    hr_begin_process();
    int64_t begun = hr_begin_long_work();
    hr_slot_prepare_for_signals();
    struct hr_slot *slot = hr_slot_reserve(hr_role_of_child(start));
    hr_end_long_work(begun);
    if (!slot)
        return NULL;
    HR_STORE(slot->start, (void *(*)(void *))start);
    slot->argument = argument;
    slot->stack_bytes = stack_bytes(attributes);
    return slot;
}

HR_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                             void *(*start)(void *), void *argument) {
    struct hr_slot *slot = reserve_for((void *)start, argument, attributes);
    if (!slot)
        return HR_NEXT(pthread_create)(thread, attributes, start, argument);
    int failure = HR_NEXT(pthread_create)(thread, attributes, run_in_slot, slot);
    if (failure)
        hr_slot_unreserve(slot);
    return failure;
}

#if __has_include(<threads.h>)
#include <threads.h>

static int run_c11_thread_in_slot(void *reserved) {
    struct hr_slot *slot = reserved;
    void *start = (void *)slot->start, *argument = slot->argument;
    hr_slot_occupy(slot);
    errno = 0;
    return ((thrd_start_t)start)(argument);
}

/* The C library's does not come through pthread_create. */
HR_EXPORT int thrd_create(thrd_t *thread, thrd_start_t start, void *argument) {
    struct hr_slot *slot = reserve_for((void *)start, argument, NULL);
    if (!slot)
        return HR_NEXT(thrd_create)(thread, start, argument);
    int outcome = HR_NEXT(thrd_create)(thread, run_c11_thread_in_slot, slot);
    if (outcome != thrd_success)
        hr_slot_unreserve(slot);
    return outcome;
}
#endif
