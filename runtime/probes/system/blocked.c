#include "runtime/probes/system/blocked.h"

#include "runtime/base/options.h"
#include "runtime/base/sanitizers.h"
#include "runtime/probes/paths/paths.h"
#include "runtime/probes/system/files.h"
#include "runtime/probes/system/hidden_waits.h"
#include "runtime/probes/system/look.h"
#include "runtime/probes/system/pace.h"

#include <math.h>
#include <sys/resource.h>

/* Where a thread was last found blocked. */
struct sighting {
    int64_t cpu_ns; /* While its CPU time stays at this, it is still there. 0 for none. */
    enum hr_state seen_in, counts_as;
    struct hr_kernel_call call;
    int file;
    int64_t unbooked; /* Ticks of a sleep that waits to see whether a poll follows. */
    int64_t *poll_site_ticks;
    struct hr_path path;
};

/* Times are in ticks, unless they say otherwise. */
struct watch {
    int64_t visited_at, cpu_ns;
    int64_t off_cpu; /* Not yet booked: no sample may weigh more. */
    int64_t weighed[HR_STATE_COUNT];
    int64_t looks;
    /* Of `switches`: at the last visit, and at some moment before the thread was last awake. */
    int64_t switches_at_visit, switches_before_awake;
    bool is_refused;
    struct hr_found_blocked found;
    struct sighting last;
};

static double seconds_per_tick; /* Guarded by hr_slots_lock. */
/* How often the program's threads have given up a core to wait. While this stands still, one that
 * is off its core has only been preempted, and needs no look. */
static int64_t switches;

static struct hr_pace pace; /* Guarded by hr_slots_lock. */

static int64_t count_switches(void) {
    struct rusage all, own;
    if (getrusage(RUSAGE_SELF, &all) != 0 || getrusage(RUSAGE_THREAD, &own) != 0 || !own.ru_nvcsw)
        return switches + 1; /* This kernel does not say. */
    return all.ru_nvcsw - own.ru_nvcsw;
}

static struct watch *watch_of(const struct hr_slot *slot) {
    return hr_probe_data(&hr_blocked_probe, slot);
}

static bool is_watched(enum hr_state state) { return state == HR_USEFUL || state == HR_LOCK; }

static void book(struct hr_slot *slot, enum hr_state state, int64_t ticks) {
    struct watch *watch = watch_of(slot);
    const struct sighting *last = &watch->last;
    int64_t nanoseconds = (int64_t)(1e9 * seconds_per_tick * (double)ticks);
    if (last->seen_in == HR_USEFUL || state == HR_USEFUL)
        hr_book_blocked(slot, &watch->found, last->seen_in, state, ticks);
    if (state == HR_MPI)
        HR_BUMP(*last->poll_site_ticks, ticks);
    hr_book_request(last->file, &last->call, nanoseconds);
    hr_push_path(hr_own_paths(), &last->path,
                 &(struct hr_path_event){.time = nanoseconds,
                                         .file = (int16_t)last->file,
                                         .slot = (int16_t)slot->position,
                                         .system_call = (int16_t)last->call.number,
                                         .state = (uint8_t)state,
                                         .activity = HR_IS_BLOCKED});
}

static void settle_sleep(struct hr_slot *slot) {
    struct sighting *last = &watch_of(slot)->last;
    const struct hr_polls *polls = &slot->record.polls;
    if (last->unbooked)
        book(slot, HR_LOAD(polls->answered) == polls->asked ? HR_MPI : HR_USEFUL, last->unbooked);
    HR_STORE(last->unbooked, 0);
}

/* Waking takes a thread longer than a look takes us, unless we lose our core in the middle. Its
 * stack and its descriptors may then have changed under our eyes. */
static bool may_be_stale(const struct hr_slot *slot, int64_t began_at, int64_t cpu_ns) {
    static const double LONG_LOOK_S = 200e-6;
    return seconds_per_tick * (double)(hr_now() - began_at) > LONG_LOOK_S &&
           hr_nanoseconds(slot->cpu_clock) != cpu_ns;
}

/* Returns whether the thread is blocked. */
static bool look(struct hr_slot *slot, enum hr_state state, int64_t cpu_ns) {
    struct watch *watch = watch_of(slot);
    struct sighting *last = &watch->last;
    struct hr_polls *polls = &slot->record.polls;
    HR_STORE(polls->asked, HR_LOAD(polls->failed_at));
    last->poll_site_ticks = HR_LOAD(polls->site_ticks);
    int64_t began_at = hr_now();
    hr_sanitizer_look_away(true);
    enum hr_sight sight = hr_look_at(slot, &last->call, &last->path);
    hr_sanitizer_look_away(false);
    watch->looks++;
    pace.last_look = hr_nanoseconds(CLOCK_MONOTONIC);
    watch->is_refused = sight == HR_NOT_ALLOWED;
    if (sight == HR_SEEN_RUNNING)
        watch->switches_before_awake = switches;
    if (sight != HR_SEEN_BLOCKED || HR_LOAD(slot->record.state) != state)
        return false;
    last->file = hr_file_of_call(&last->call);
    if (may_be_stale(slot, began_at, cpu_ns))
        return false;
    last->cpu_ns = cpu_ns;
    last->seen_in = state;
    last->counts_as = state == HR_USEFUL ? hr_state_of_call(slot, &last->call) : state;
    if ((last->counts_as == HR_MPI && !last->poll_site_ticks) ||
        hr_is_wait_for_gpu(&last->path.frames))
        last->counts_as = HR_USEFUL;
    return true;
}

static int64_t measured_ticks(const struct hr_slot *slot, enum hr_state state, int64_t now) {
    return hr_record_totals(&slot->record, now).ticks[state] - slot->record.moved[state];
}

/* Asking first whether it runs just now would be cheaper, but brief waits would end meanwhile and
 * so be found too seldom. */
static bool may_be_blocked(const struct hr_slot *slot, int64_t off_cpu, int64_t passed) {
    /* Our own thread and interrupts take a little from one that never blocks. */
    enum { NEGLIGIBLE_PART = 32 };
    const struct watch *watch = watch_of(slot);
    return off_cpu > passed / NEGLIGIBLE_PART && switches != watch->switches_before_awake;
}

/* A visit that finds a thread in a state stands for its time in that state since the last such
 * visit. Returns whether it found the thread newly blocked. */
static bool visit(struct hr_slot *slot) {
    struct watch *watch = watch_of(slot);
    struct sighting *last = &watch->last;
    enum hr_state state = HR_LOAD(slot->record.state);
    int64_t now = hr_now(), cpu_ns = hr_nanoseconds(slot->cpu_clock);
    bool stayed = cpu_ns == last->cpu_ns && state == last->seen_in;
    if (!stayed) {
        settle_sleep(slot);
        last->cpu_ns = 0;
    }
    if (cpu_ns < 0 || !is_watched(state))
        return false;
    int64_t passed = now - watch->visited_at, in_state = measured_ticks(slot, state, now);
    int64_t off_cpu =
        passed - (int64_t)(1e-9 * (double)(cpu_ns - watch->cpu_ns) / seconds_per_tick);
    watch->off_cpu += hr_max(off_cpu, 0);
    int64_t ticks = hr_min(in_state - watch->weighed[state], watch->off_cpu);
    watch->visited_at = now;
    if (cpu_ns != watch->cpu_ns)
        watch->switches_before_awake = watch->switches_at_visit;
    watch->switches_at_visit = switches;
    watch->cpu_ns = cpu_ns;
    bool is_blocked =
        ticks > 0 &&
        (stayed || (may_be_blocked(slot, off_cpu, passed) && look(slot, state, cpu_ns)));
    /* The gaps between spins are booked to MPI, so they stand for no useful time. */
    if (is_blocked || !hr_is_between_spins(&slot->record, now))
        watch->weighed[state] = in_state;
    if (!is_blocked)
        return false;
    watch->off_cpu -= ticks;
    if (last->counts_as == HR_MPI)
        HR_BUMP(last->unbooked, ticks);
    else
        book(slot, last->counts_as, ticks);
    return !stayed;
}

static void make_room_for_path(void) {
    if (HR_LOAD(hr_own_paths()->has_asked))
        hr_paths_probe.flush();
}

/* The lock is taken for one thread at a time, so that one which starts or ends hardly waits. */
static bool visit_all(void) {
    bool any_blocked = false;
    HR_STORE(switches, count_switches());
    HR_EACH_SLOT(slot) {
        struct watch *watch = watch_of(slot);
        if (HR_LOAD(watch->is_refused) || HR_LOAD(slot->role) == HR_ROLE_MPI ||
            (!is_watched(HR_LOAD(slot->record.state)) && !HR_LOAD(watch->last.unbooked)))
            continue;
        make_room_for_path();
        hr_lock(&hr_slots_lock);
        if (slot->state == HR_OCCUPIED && hr_clock_runs())
            any_blocked |= visit(slot);
        hr_unlock(&hr_slots_lock);
    }
    return any_blocked;
}

static bool is_on(void) { return hr_options()->sample_period_s > 0; }

static int64_t glance(void) {
    if (!is_on())
        return HR_WITH_NEXT_TICK;
    int64_t start_ns = hr_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    hr_lock(&hr_slots_lock);
    seconds_per_tick = hr_seconds_per_tick();
    hr_unlock(&hr_slots_lock);
    bool any_blocked = hr_clock_runs() && visit_all();
    int64_t cost_ns = hr_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    hr_lock(&hr_slots_lock);
    int64_t pause_ns = hr_next_pause(&pace, hr_nanoseconds(CLOCK_MONOTONIC), cost_ns, any_blocked);
    hr_unlock(&hr_slots_lock);
    return pause_ns;
}

static void begin_thread(struct hr_slot *slot) {
    struct watch *watch = watch_of(slot);
    settle_sleep(slot);
    watch->visited_at = hr_now();
    watch->cpu_ns = watch->last.cpu_ns = 0;
    watch->switches_at_visit = watch->switches_before_awake = HR_LOAD(switches);
}

static void reset(int64_t now) {
    pace = hr_first_pace(hr_nanoseconds(CLOCK_MONOTONIC));
    HR_EACH_SLOT(slot) {
        struct watch *watch = watch_of(slot);
        watch->visited_at = now;
        watch->cpu_ns = slot->state == HR_OCCUPIED ? hr_nanoseconds(slot->cpu_clock) : 0;
        watch->off_cpu = watch->looks = 0;
        HR_STORE(watch->last.unbooked, 0);
        watch->found = (struct hr_found_blocked){0};
        watch->weighed[HR_USEFUL] = measured_ticks(slot, HR_USEFUL, now);
        watch->weighed[HR_LOCK] = measured_ticks(slot, HR_LOCK, now);
    }
}

/* A sleep that is still open stays so, unless it is long enough to be missed in a snapshot. */
static void flush(void) {
    static const double LONG_SLEEP_S = 1;
    HR_EACH_SLOT(slot) {
        struct sighting *last = &watch_of(slot)->last;
        if (!HR_LOAD(last->unbooked))
            continue;
        hr_lock(&hr_slots_lock);
        if (!hr_clock_runs() || seconds_per_tick * (double)last->unbooked > LONG_SLEEP_S)
            settle_sleep(slot);
        hr_unlock(&hr_slots_lock);
    }
}

static void collect_thread(const struct hr_snapshot *snapshot, struct hr_slot *slot,
                           struct hr_thread *thread) {
    const struct watch *watch = watch_of(slot);
    hr_fit_hidden_waits(snapshot, &watch->found, thread);
    thread->failed_polls = HR_LOAD(slot->record.polls.failed);
    thread->polled_waits = HR_LOAD(slot->record.polls.waits);
    thread->looks = watch->is_refused || !is_on() ? -1 : watch->looks;
    if (thread->looks < 0 && watch->found.samples == 0)
        thread->seen_blocked_s = thread->futex_s = thread->polling_s = NAN;
}

struct hr_probe hr_blocked_probe = {
    .thread_bytes = sizeof(struct watch),
    .begin_thread = begin_thread,
    .reset = reset,
    .glance = glance,
    .flush = flush,
    .collect_thread = collect_thread,
};
