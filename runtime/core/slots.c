#include "runtime/core/slots.h"

#include "runtime/core/escapes.h"
#include "runtime/core/memory.h"
#include "runtime/core/messages.h"
#include "runtime/core/own_stack.h"
#include "runtime/core/sanitizers.h"
#include "runtime/life/life.h"
#include "runtime/life/service.h"
#include "runtime/sampler/signal_stack.h"

#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

extern void *__libc_stack_end;

/* Static, so that every process can take part in a job whatever memory is left. */
static struct hr_slot first_slot;
static struct hr_slot unborn = {.record.state = HR_IDLE};
static struct hr_slot *slots[HR_MAX_SLOTS];
static size_t slot_count, program_threads;
static bool instrumented, abandoned;
static pthread_key_t exit_key;

struct hr_lock hr_slots_lock = HR_UNLOCKED;
HR_THREAD_LOCAL struct hr_record *hr_self;
struct hr_record *hr_main = &first_slot.record;

struct hr_slot *hr_slot_at(size_t position) {
    return position < HR_ACQUIRE(slot_count) ? slots[position] : NULL;
}

void hr_slots_visit_totals(int64_t now,
                           void (*visit)(struct hr_history *, const struct hr_totals *, int),
                           int argument) {
    struct hr_totals totals = hr_record_totals(&unborn.record, now);
    visit(&unborn.history, &totals, argument);
    HR_EACH_SLOT(slot) {
        totals = hr_record_totals(&slot->record, now);
        visit(&slot->history, &totals, argument);
    }
}

static void list(struct hr_slot *slot) {
    slot->record.state = HR_IDLE;
    slot->record.listed = true;
    if (slot != &first_slot)
        slot->history = unborn.history;
    slot->position = slot_count;
    slots[slot_count] = slot;
    HR_PUBLISH(slot_count, slot_count + 1);
}

/* MPI's threads have slots of their own, since they do not count as the program's. */
static struct hr_slot *free_slot(enum hr_role role, bool *one_is_leaving) {
    HR_EACH_SLOT(slot) {
        if (slot->role == HR_ROLE_MAIN || (slot->role == HR_ROLE_MPI) != (role == HR_ROLE_MPI))
            continue;
        if (slot->tenancy == HR_FREE)
            return slot;
        *one_is_leaving |=
            HR_LOAD(slot->record.ends_with_region) && !hr_region_is_open(&slot->record);
    }
    return NULL;
}

/* libgomp starts a nested team's threads while those of the last one are still ending. Without a
 * short wait for their slots, the program would seem to have more threads than it runs at once. */
static struct hr_slot *await_free_slot(enum hr_role role) {
    enum { PATIENCE_NS = 5000000 };
    int64_t deadline = 0;
    for (;;) {
        bool one_is_leaving = false;
        struct hr_slot *slot = free_slot(role, &one_is_leaving);
        if (slot || !one_is_leaving)
            return slot;
        int64_t now = hr_nanoseconds(CLOCK_MONOTONIC);
        deadline = deadline ? deadline : now + PATIENCE_NS;
        if (now > deadline)
            return NULL;
        hr_unlock(&hr_slots_lock);
        sched_yield();
        hr_lock(&hr_slots_lock);
    }
}

struct hr_slot *hr_slot_reserve(enum hr_role role) {
    if (abandoned)
        return NULL;
    hr_lock(&hr_slots_lock);
    struct hr_slot *slot = await_free_slot(role);
    if (!slot && slot_count < HR_MAX_SLOTS && (slot = hr_allocate(sizeof *slot)))
        list(slot);
    if (slot) {
        slot->tenancy = HR_RESERVED;
        slot->role = role;
        HR_STORE(slot->start, NULL);
        slot->stack_bytes = 0;
        program_threads += role != HR_ROLE_MPI;
    } else if (role != HR_ROLE_MPI) {
        hr_note("threads", "Some threads were not measured: memory ran out, or more than 8192 ran "
                           "at once in one process.");
    }
    hr_unlock(&hr_slots_lock);
    return slot;
}

void hr_slot_unreserve(struct hr_slot *slot) {
    hr_lock(&hr_slots_lock);
    slot->tenancy = HR_FREE;
    HR_STORE(slot->record.ends_with_region, false);
    bool was_last = slot->role != HR_ROLE_MPI && --program_threads == 0;
    hr_unlock(&hr_slots_lock);
    /* After pthread_exit in main, our thread must not be what keeps the process alive. */
    if (was_last)
        hr_service_join();
}

static void find_stack(struct hr_slot *slot) {
    enum { PAGE = 4096, UNLIMITED = 1 << 30 };
    if (slot->tid == getpid()) {
        struct rlimit limit = {0};
        getrlimit(RLIMIT_STACK, &limit);
        slot->stack_high = (uintptr_t)__libc_stack_end;
        slot->stack_low =
            slot->stack_high - (limit.rlim_cur < UNLIMITED ? limit.rlim_cur : UNLIMITED);
    } else {
        /* glibc keeps a thread's descriptor in the top page of its stack. */
        slot->stack_high = (uintptr_t)pthread_self();
        slot->stack_low = slot->stack_high - slot->stack_bytes + PAGE;
    }
}

static void account(struct hr_slot *slot, bool counts) {
    hr_counters_account(&slot->counters, counts);
    hr_usage_account(&slot->usage, slot->tid, slot->cpu_clock, counts);
}

void hr_slots_account(bool counts) {
    HR_EACH_SLOT(slot)
        if (slot->tenancy == HR_RUNNING)
            account(slot, counts);
}

static void begin_counting(void *slot) {
    hr_counters_begin_life(&((struct hr_slot *)slot)->counters);
}

static void end_counting(void *occupied) {
    struct hr_slot *slot = occupied;
    account(slot, hr_clock_runs());
    hr_counters_end_life(&slot->counters);
}

void hr_slot_occupy(struct hr_slot *slot) {
    static const enum hr_state first_state[] = {[HR_ROLE_MAIN] = HR_USEFUL,
                                                [HR_ROLE_PROGRAM] = HR_USEFUL,
                                                [HR_ROLE_OPENMP] = HR_IDLE,
                                                [HR_ROLE_MPI] = HR_MPI};
    hr_lock(&hr_slots_lock);
    slot->tenancy = HR_RUNNING;
    slot->lives++;
    slot->tid = gettid();
    pthread_getcpuclockid(pthread_self(), &slot->cpu_clock);
    find_stack(slot);
    hr_usage_begin_life(&slot->usage);
    HR_STORE(slot->sampler.stack, HR_STACK_NONE);
    /* Only a thread itself can install its stack, and measuring may begin later. The first thread
     * puts that off, as most processes are never measured and have no other. */
    if (slot->role != HR_ROLE_MAIN)
        hr_signal_stack_install(slot);
    if (instrumented) {
        hr_call_on_own_stack(begin_counting, slot);
        hr_sampler_begin_life(slot);
    }
    hr_unlock(&hr_slots_lock);
    hr_sampler_unblock();
    pthread_setspecific(exit_key, slot);
    slot->record.entered_at = 0;
    hr_switch(&slot->record, first_state[slot->role], hr_now());
    hr_self = &slot->record;
}

static void vacate(void *occupied) {
    struct hr_slot *slot = occupied;
    if (abandoned)
        return;
    /* The thread may have been cancelled, or have called pthread_exit, inside a runtime. */
    hr_recover_from_jump(slot->stack_high - 1);
    hr_self = NULL;
    hr_keep_order();
    hr_switch(&slot->record, HR_IDLE, hr_now());
    HR_STORE(slot->record.region_ticks, NULL);
    hr_lock(&hr_slots_lock);
    if (instrumented) {
        hr_sampler_end_life(slot);
        hr_call_on_own_stack(end_counting, slot);
    }
    hr_signal_stack_remove();
    slot->tenancy = HR_RESERVED;
    hr_unlock(&hr_slots_lock);
    hr_slot_unreserve(slot);
}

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

void hr_slot_prepare_for_signals(void) {
    if (hr_self && hr_self->listed)
        hr_signal_stack_install((struct hr_slot *)hr_self);
}

void hr_slots_instrument(void) {
    hr_lock(&hr_slots_lock);
    instrumented = true;
    hr_slot_prepare_for_signals();
    HR_EACH_SLOT(slot) {
        if (slot->tenancy != HR_RUNNING)
            continue;
        if (&slot->record == hr_self)
            hr_call_on_own_stack(begin_counting, slot);
        else if (slot->role != HR_ROLE_MPI)
            hr_counters_missed(&slot->counters, "its thread was older than the measurement");
        hr_sampler_begin_life(slot);
    }
    hr_unlock(&hr_slots_lock);
    hr_sampler_unblock();
}

void hr_slots_start(void) {
    if (slot_count) {
        slot_count = 0;
        memset(&first_slot, 0, offsetof(struct hr_slot, history));
        hr_slots_lock = (struct hr_lock)HR_UNLOCKED;
    } else if (hr_sanitizer_forbids_measuring() || pthread_key_create(&exit_key, vacate) != 0) {
        abandoned = true;
        return;
    }
    program_threads = 1;
    list(&first_slot);
    hr_slot_occupy(&first_slot);
}

void hr_slots_abandon(void) {
    abandoned = true;
    hr_self = NULL;
}
