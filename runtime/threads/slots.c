#include "runtime/threads/slots.h"

#include "runtime/base/memory.h"
#include "runtime/base/messages.h"
#include "runtime/base/own_stack.h"
#include "runtime/base/small_file.h"
#include "runtime/threads/escapes.h"
#include "runtime/threads/own_time.h"
#include "runtime/threads/probe.h"
#include "runtime/threads/sample_signal.h"
#include "runtime/threads/signal_stack.h"
#include "runtime/threads/stage.h"

#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

extern void *__libc_stack_end;

static struct hr_slot first_slot;
static struct hr_slot template_slot = {.record.state = HR_IDLE};
static struct hr_slot *slots[HR_MAX_SLOTS];
static size_t slot_count, program_threads;
static void (*after_last_thread)(void);
static pthread_key_t exit_key;

struct hr_lock hr_slots_lock = HR_UNLOCKED;
HR_THREAD_LOCAL struct hr_record *hr_self;
struct hr_record *hr_main = &first_slot.record;

struct hr_slot *hr_slot_at(size_t position) {
    return position < HR_ACQUIRE(slot_count) ? slots[position] : NULL;
}

void hr_slots_visit_totals(int64_t now,
                           void (*visit)(struct hr_slot *, const struct hr_totals *, int),
                           int argument) {
    struct hr_totals totals = hr_record_totals(&template_slot.record, now);
    visit(&template_slot, &totals, argument);
    HR_EACH_SLOT(slot) {
        totals = hr_record_totals(&slot->record, now);
        visit(slot, &totals, argument);
    }
}

static void list(struct hr_slot *slot) {
    slot->record.state = HR_IDLE;
    slot->record.listed = true;
    slot->position = slot_count;
    slots[slot_count] = slot;
    HR_PUBLISH(slot_count, slot_count + 1);
}

static struct hr_slot *new_slot(void) {
    struct hr_slot *slot = hr_allocate(sizeof *slot + hr_probe_bytes());
    if (!slot)
        return NULL;
    slot->probe_data = (char *)(slot + 1);
    slot->at_window_start = template_slot.at_window_start;
    HR_EACH_PROBE(probe)
        if (probe->copies_template)
            memcpy(hr_probe_data(probe, slot), hr_probe_data(probe, &template_slot),
                   probe->thread_bytes);
    list(slot);
    return slot;
}

/* MPI's threads have slots of their own, since they do not count as the program's. */
static struct hr_slot *free_slot(enum hr_role role, bool *one_is_leaving) {
    HR_EACH_SLOT(slot) {
        if (slot->role == HR_ROLE_MAIN || (slot->role == HR_ROLE_MPI) != (role == HR_ROLE_MPI))
            continue;
        if (slot->state == HR_FREE)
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
    if (hr_stage() == HR_ABANDONED)
        return NULL;
    hr_lock(&hr_slots_lock);
    struct hr_slot *slot = await_free_slot(role);
    if (!slot && slot_count < HR_MAX_SLOTS)
        slot = new_slot();
    if (slot) {
        slot->state = HR_RESERVED;
        HR_STORE(slot->role, role);
        HR_STORE(slot->start, NULL);
        slot->stack_bytes = 0;
        program_threads += role != HR_ROLE_MPI;
    } else if (role != HR_ROLE_MPI) {
        hr_note(HR_NOTE_HIDES_WAITS, "threads",
                "Some threads were not measured: memory ran out, or more than 8192 ran "
                "at once in one process.");
    }
    hr_unlock(&hr_slots_lock);
    return slot;
}

void hr_slot_unreserve(struct hr_slot *slot) {
    hr_lock(&hr_slots_lock);
    slot->state = HR_FREE;
    HR_STORE(slot->record.ends_with_region, false);
    bool was_last = slot->role != HR_ROLE_MPI && --program_threads == 0;
    hr_unlock(&hr_slots_lock);
    if (was_last)
        after_last_thread();
}

static void find_stack(struct hr_slot *slot) {
    enum { PAGE = 4096, UNLIMITED = 1 << 30 };
    slot->handle = pthread_self();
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

void hr_slots_account(bool counts) {
    HR_EACH_SLOT(slot)
        if (slot->state == HR_OCCUPIED)
            HR_TELL_PROBES(account, slot, counts);
    HR_TELL_PROBES(account_process, counts);
}

static void begin_probes(void *slot) { HR_TELL_PROBES(begin_thread, slot); }

static void end_probes(void *slot) {
    if (hr_is_measuring())
        HR_TELL_PROBES(account, slot, hr_clock_runs());
    HR_TELL_PROBES(end_thread, slot);
}

void hr_slot_occupy(struct hr_slot *slot) {
    static const enum hr_state first_state[] = {[HR_ROLE_MAIN] = HR_USEFUL,
                                                [HR_ROLE_PROGRAM] = HR_USEFUL,
                                                [HR_ROLE_OPENMP] = HR_IDLE,
                                                [HR_ROLE_MPI] = HR_MPI,
                                                [HR_ROLE_OPENMP_HELPER] = HR_IDLE};
    int64_t begun = hr_measured_cpu_ns();
    hr_lock(&hr_slots_lock);
    slot->state = HR_OCCUPIED;
    slot->generations++;
    slot->tid = gettid();
    pthread_getcpuclockid(pthread_self(), &slot->cpu_clock);
    find_stack(slot);
    slot->own_bytes_read = &hr_own_bytes_read;
    HR_STORE(slot->signal_stack_kind, HR_STACK_NONE);
    /* Only a thread itself can install its stack, and measuring may begin later. The first thread
     * puts that off, as most processes are never measured and have no other. */
    if (slot->role != HR_ROLE_MAIN)
        hr_signal_stack_install(slot);
    if (hr_is_measuring())
        hr_call_uninterrupted(begin_probes, slot);
    hr_unlock(&hr_slots_lock);
    hr_sample_signal_unblock();
    pthread_setspecific(exit_key, slot);
    slot->record.entered_at = 0;
    HR_STORE(slot->entry_cpu_ns, hr_max(0, hr_measured_cpu_ns()));
    HR_BUMP(slot->own_time.lifecycle_ns, begun >= 0 ? hr_max(0, slot->entry_cpu_ns - begun) : 0);
    hr_switch(&slot->record, first_state[slot->role], hr_now());
    hr_self = &slot->record;
}

/* The destructors of the program's keys come after ours, and are its work too. A key that is set
 * again gets another call once those have run. */
static bool waits_for_other_destructors(struct hr_slot *slot) {
    static HR_THREAD_LOCAL bool has_waited;
    if (has_waited)
        return false;
    has_waited = true;
    return pthread_setspecific(exit_key, slot) == 0;
}

static void vacate(void *occupied) {
    struct hr_slot *slot = occupied;
    if (hr_stage() == HR_ABANDONED)
        return;
    /* The thread may have been cancelled, or have called pthread_exit, inside a runtime. */
    hr_recover_from_jump(HR_THREAD_EXIT);
    if (waits_for_other_destructors(slot))
        return;
    hr_self = NULL;
    hr_keep_order();
    hr_switch(&slot->record, HR_IDLE, hr_now());
    HR_STORE(slot->record.region_ticks, NULL);
    slot->exit_cpu_ns = hr_measured_cpu_ns();
    hr_wait_for_zero(&slot->stack_readers);
    hr_lock(&hr_slots_lock);
    if (hr_stage() != HR_DORMANT)
        hr_call_uninterrupted(end_probes, slot);
    hr_signal_stack_remove();
    if (slot->exit_cpu_ns >= 0)
        HR_BUMP(slot->own_time.lifecycle_ns, hr_max(0, hr_measured_cpu_ns() - slot->exit_cpu_ns));
    slot->state = HR_RESERVED;
    hr_unlock(&hr_slots_lock);
    hr_slot_unreserve(slot);
}

void hr_become_openmp_helper(void) {
    hr_lock(&hr_slots_lock);
    HR_STORE(hr_own_slot()->role, HR_ROLE_OPENMP_HELPER);
    hr_unlock(&hr_slots_lock);
    hr_switch_from(hr_self, HR_IDLE, HR_IDLE, hr_now());
}

void hr_slot_prepare_for_signals(void) {
    if (hr_own_slot())
        hr_signal_stack_install(hr_own_slot());
}

void hr_slots_begin_measuring(void) {
    hr_lock(&hr_slots_lock);
    hr_change_stage(HR_START);
    hr_slot_prepare_for_signals();
    HR_EACH_SLOT(slot)
        if (slot->state == HR_OCCUPIED)
            hr_call_uninterrupted(begin_probes, slot);
    hr_unlock(&hr_slots_lock);
}

static void occupy_first_slot(void) {
    program_threads = 1;
    list(&first_slot);
    hr_slot_occupy(&first_slot);
}

bool hr_slots_start(void (*on_last_thread)(void)) {
    after_last_thread = on_last_thread;
    first_slot.probe_data = hr_allocate(2 * hr_probe_bytes());
    if (!first_slot.probe_data || pthread_key_create(&exit_key, vacate) != 0)
        return false;
    template_slot.probe_data = first_slot.probe_data + hr_probe_bytes();
    occupy_first_slot();
    return true;
}

void hr_slots_restart(void) {
    slot_count = 0;
    hr_slots_lock = (struct hr_lock)HR_UNLOCKED;
    first_slot = (struct hr_slot){.probe_data = first_slot.probe_data};
    HR_EACH_PROBE(probe)
        if (!probe->copies_template)
            memset(hr_probe_data(probe, &first_slot), 0, probe->thread_bytes);
    occupy_first_slot();
}
