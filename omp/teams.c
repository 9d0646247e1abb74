#include "omp/teams.h"

#include "omp/ompt.h"
#include "omp/settle.h"

/* Regions nested deeper than this come from a recursion and have one thread. They are not measured.
 */
enum { MAX_DEPTH = 32 };

/* The logs are settled at least this often, in ticks, so that a snapshot is nearly up to date. */
enum { SETTLE_INTERVAL = 1 << 21 };

/* In ticks: 0.1 to 0.3 ms, which is more than it takes to wake a thread. */
enum { LONGEST_GAP_BETWEEN_TASKS = 1 << 18 };

/* Settling moves the logs into the primary thread's cache. A worker's next store would then miss,
 * and delay the runtime's next atomic operation. So it takes back this many entries ahead of time,
 * and all at once, as it may have to wait for them at its next reading of the clock. */
enum { PREFETCHED_ENTRIES = 32 };

HR_INLINE void prefetch_ahead(const void *ring, size_t entries, size_t entry_bytes,
                              uint64_t number) {
    if (!HR_UNLIKELY(number % PREFETCHED_ENTRIES == 0))
        return;
    const char *first = (const char *)ring + (number + PREFETCHED_ENTRIES) % entries * entry_bytes;
    for (size_t at = 0; at < PREFETCHED_ENTRIES * entry_bytes; at += HR_CACHE_LINE)
        hr_prefetch_for_writing(first + at);
}

static const char out_of_memory[] = "Some parallel regions were not measured: memory ran out.";

static void settle_own_teams(void) {
    struct hr_omp_thread *omp = hr_self ? hr_self->omp : NULL;
    for (struct hr_team *team = omp ? omp->outermost : NULL; team; team = team->inner)
        hr_settle_team(team, hr_now());
}

static void abandon_barrier(struct hr_record *self, int64_t now) {
    (void)now;
    if (self->state != HR_MPI && self->omp && self->omp->membership)
        self->omp->membership->in_barrier = false;
}

void hr_team_abandon(struct hr_record *self) {
    if (!self->omp)
        return;
    hr_record_repair(self);
    hr_team_join(self, self->omp->unmeasured_depth ? NULL : self->omp->innermost);
}

static void end_regions_left_by_jump(struct hr_record *self, uintptr_t target) {
    struct hr_omp_thread *omp = self->omp;
    hr_ompt_testing_lock = false;
    if (!omp)
        return;
    if (omp->unmeasured_depth && hr_jump_discards(target, omp->unmeasured_frame))
        omp->unmeasured_depth = 0;
    while (omp->innermost && omp->innermost->open.instance &&
           hr_jump_discards(target, omp->innermost->frame)) {
        hr_record_repair(self);
        hr_team_join(self, omp->innermost);
    }
}

static struct hr_omp_thread *create_tables(struct hr_record *self) {
    static struct hr_probe probe = {.settle = settle_own_teams,
                                    .reset = hr_regions_reset,
                                    .glance = hr_regions_glance,
                                    .collect_thread = hr_regions_collect,
                                    .abandon = abandon_barrier,
                                    .jump = end_regions_left_by_jump};
    struct hr_omp_thread *omp = hr_allocate(sizeof *omp);
    if (!omp || !hr_regions_create(&omp->regions)) {
        hr_deallocate(omp, sizeof *omp);
        hr_note(HR_NOTE_HIDES_WAITS, "openmp", out_of_memory);
        return NULL;
    }
    hr_add_probe(&probe);
    HR_PUBLISH(self->omp, omp);
    return omp;
}

HR_INLINE struct hr_omp_thread *thread_tables(struct hr_record *self) {
    return HR_UNLIKELY(!self->omp && self->listed) ? create_tables(self) : self->omp;
}

static struct hr_team *team_for_fork(struct hr_record *self, int max_threads) {
    struct hr_omp_thread *omp = self->omp;
    struct hr_team **link = omp->innermost ? &omp->innermost->inner : &omp->outermost;
    struct hr_team *team = *link;
    if (!team && (team = hr_allocate(sizeof *team))) {
        team->outer = omp->innermost;
        team->open.primary = self;
        HR_PUBLISH(*link, team);
    }
    if (team && team->capacity < max_threads) {
        /* The old logs stay, as idle workers still point into them. */
        int capacity = (int)hr_max(max_threads, 2 * (int64_t)team->capacity);
        struct hr_member_log *logs = hr_allocate((size_t)capacity * sizeof *logs);
        hr_settle_team(team, hr_now());
        if (logs) {
            team->logs = logs;
            team->capacity = capacity;
        }
    }
    if (team && team->capacity >= max_threads)
        return team;
    hr_note(HR_NOTE_HIDES_WAITS, "openmp", out_of_memory);
    return NULL;
}

HR_INLINE void become_member(struct hr_record *self, struct hr_membership *membership,
                             const struct hr_fork *fork, int index) {
    struct hr_member_log *log = &fork->team->logs[index];
    membership->log = log;
    membership->join = &log->joins[fork->instance % HR_LOGGED_JOINS];
    prefetch_ahead(log->joins, HR_LOGGED_JOINS, sizeof *log->joins, fork->instance);
    HR_PUBLISH(membership->region, hr_region_at(&self->omp->regions, fork->address, self));
    membership->instance = fork->instance;
    membership->next_barrier = fork->first_barrier;
    membership->is_primary = index == 0;
    membership->in_barrier = false;
    self->omp->membership = membership;
    HR_STORE(self->region_ticks, membership->region->ticks);
    HR_STORE(self->team_member, true);
}

struct hr_fork *hr_team_fork(struct hr_record *self, uintptr_t address, int max_threads,
                             struct hr_frame caller) {
    uintptr_t frame = caller.sp ? caller.sp - 1 : 0;
    struct hr_omp_thread *omp = thread_tables(self);
    if (!omp)
        return NULL;
    bool measured = self->state != HR_MPI && omp->depth < MAX_DEPTH && !omp->unmeasured_depth;
    struct hr_team *team = measured ? team_for_fork(self, (int)hr_max(max_threads, 1)) : NULL;
    if (!team) {
        if (omp->unmeasured_depth++ == 0)
            omp->unmeasured_frame = frame;
        return NULL;
    }
    int64_t now = hr_now();
    team->outer_membership = omp->membership;
    HR_STORE(team->outer_region, self->region_ticks ? omp->membership->region : NULL);
    team->outer_state = self->state;
    team->size = 1;
    hr_mark_frame(self, __builtin_frame_address(0));
    hr_switch_usually_from(self, HR_USEFUL, HR_OMP_OVERHEAD, now);
    omp->innermost = team;
    omp->depth++;

    struct hr_fork *fork = hr_fork_of(team, ++team->instance);
    fork->team = team;
    fork->instance = team->instance;
    fork->first_barrier = team->first_barrier = team->primary.next_barrier;
    fork->address = address;
    fork->time = now;
    HR_STORE(team->fork_time, now);
    HR_STORE(team->open.fork_frame.pc, caller.pc);
    HR_STORE(team->open.fork_frame.sp, caller.sp);
    HR_STORE(team->open.fork_frame.fp, caller.fp);
    HR_PUBLISH(team->open.instance, team->instance);
    become_member(self, &team->primary, fork, 0);
    hr_keep_order();
    team->frame = frame;
    return fork;
}

void hr_team_enter(struct hr_record *self, const struct hr_fork *fork, int index, int size) {
    struct hr_team *team = fork->team;
    int64_t now = hr_now();
    if (index == 0) {
        team->size = (int)hr_min(size, team->capacity);
        hr_switch_usually_from(self, HR_OMP_OVERHEAD, HR_USEFUL, now);
        /* Not before the fork, which the workers are waiting for. */
        hr_prefetch_for_writing(hr_fork_of(team, team->instance + HR_FORKS / 2));
        return;
    }
    if (!thread_tables(self) || index >= team->capacity)
        return;
    /* The time since the fork is overhead. The time before it is idle, even for a thread that the
     * runtime started outside any region, and that was therefore taken for one of the program's. */
    hr_switch_from(self, HR_IDLE, HR_OMP_OVERHEAD, fork->time);
    become_member(self, &self->omp->as_worker, fork, index);
    self->omp->likely_next_fork = hr_fork_of(team, fork->instance + 1);
    HR_STORE(self->region_instance, fork->instance);
    HR_PUBLISH(self->open_region, &team->open);
    HR_STORE(self->ends_with_region, team->workers_exit_at_join);
    hr_switch_from(self, HR_OMP_OVERHEAD, HR_USEFUL, now);
}

uintptr_t hr_region_around(const struct hr_record *self) {
    const struct hr_team *team = self->omp ? self->omp->innermost : NULL;
    if (team)
        return team->forks[team->instance % HR_FORKS].address;
    if (!hr_region_is_open(self))
        return 0;
    team = (const void *)((const char *)self->open_region - offsetof(struct hr_team, open));
    return team->forks[self->region_instance % HR_FORKS].address;
}

static struct hr_membership *membership_of(const struct hr_record *self) {
    return self->omp && !self->omp->unmeasured_depth ? self->omp->membership : NULL;
}

HR_INLINE void wait_for_join(struct hr_record *self, struct hr_membership *membership,
                             int64_t now) {
    hr_switch_usually_from(self, HR_USEFUL, HR_IDLE, now);
    *membership->join =
        (struct hr_join_entry){self->region_instance, membership->region,
                               self->ticks[HR_OMP_IMBALANCE] - membership->imbalance_at_arrival,
                               self->since - self->main_mpi_since};
}

void hr_barrier_arrive(struct hr_record *self, bool may_be_last) {
    struct hr_membership *membership = membership_of(self);
    if (!membership || self->state != HR_USEFUL)
        return;
    hr_mark_frame(self, __builtin_frame_address(0));
    membership->in_barrier = true;
    membership->imbalance_at_arrival = self->ticks[HR_OMP_IMBALANCE];
    if (may_be_last && !membership->is_primary)
        wait_for_join(self, membership, hr_now());
    else
        hr_switch_from(self, HR_USEFUL, HR_OMP_IMBALANCE, hr_now());
}

HR_INLINE void settle_if_due(struct hr_team *team, int64_t now) {
    if (team->instance - team->settled_instance >= HR_LOGGED_JOINS / 2 ||
        team->primary.next_barrier - team->settled_barrier >= HR_LOGGED_BARRIERS / 2 ||
        now - team->settled_at > SETTLE_INTERVAL)
        hr_settle_team(team, now);
}

void hr_barrier_leave(struct hr_record *self) {
    struct hr_membership *membership = membership_of(self);
    if (!membership || !membership->in_barrier)
        return;
    int64_t now = hr_now();
    membership->in_barrier = false;
    hr_switch_from(self, HR_OMP_IMBALANCE, HR_USEFUL, now);
    uint64_t number = membership->next_barrier++;
    prefetch_ahead(membership->log->barriers, HR_LOGGED_BARRIERS, sizeof(struct hr_barrier_entry),
                   number);
    membership->log->barriers[number % HR_LOGGED_BARRIERS] =
        (struct hr_barrier_entry){membership->instance, number, membership->region,
                                  self->ticks[HR_OMP_IMBALANCE] - membership->imbalance_at_arrival};
    if (membership->is_primary) {
        struct hr_team *team = self->omp->innermost;
        team->barrier_sizes[number % HR_LOGGED_BARRIERS] = team->size;
        settle_if_due(team, now);
    }
}

void hr_team_join(struct hr_record *self, struct hr_team *team) {
    struct hr_omp_thread *omp = self->omp;
    if (HR_UNLIKELY(!team || !team->open.instance)) {
        if (!team && omp && omp->unmeasured_depth)
            omp->unmeasured_depth--;
        else if (omp)
            hr_note(HR_NOTE_HIDES_WAITS, "openmp",
                    "A parallel region went on after a longjmp that seemed to end it. Give fibres "
                    "stacks of 16 KiB or more, outside the thread's own stack.");
        return;
    }
    team->frame = 0;
    omp->unmeasured_depth = 0;
    struct hr_membership *primary = &team->primary;
    int64_t now = hr_now();
    if (HR_UNLIKELY(team->outer_state != HR_USEFUL))
        hr_switch(self, team->outer_state, now);
    else
        hr_switch_usually_from(self, HR_OMP_IMBALANCE, HR_USEFUL, now);
    int64_t end = now - hr_main_mpi_ticks(now);
    int64_t waited =
        primary->in_barrier ? self->ticks[HR_OMP_IMBALANCE] - primary->imbalance_at_arrival : 0;
    *primary->join = (struct hr_join_entry){team->instance, primary->region, waited, end};
    team->joins[team->instance % HR_LOGGED_JOINS].end = end;
    team->joins[team->instance % HR_LOGGED_JOINS].size = team->size;
    HR_STORE(team->open.instance, 0);
    hr_region_count_start(primary->region, team->outer_region, team->fork_time, now);

    HR_STORE(self->region_ticks, team->outer_region ? team->outer_region->ticks : NULL);
    omp->membership = team->outer_membership;
    omp->innermost = team->outer;
    omp->depth--;
    settle_if_due(team, now);
}

static bool waits_for_join(const struct hr_record *self, enum hr_state state) {
    struct hr_membership *membership = membership_of(self);
    return state == HR_IDLE && membership && membership->in_barrier && !membership->is_primary;
}

/* A long wait before or inside a task that runs at a barrier is a wait for other tasks. It stays
 * imbalance, even if every thread has such waits. The short gaps between tasks may be overhead. */
static void exclude_wait_for_tasks(const struct hr_record *self) {
    struct hr_membership *membership = self->omp ? self->omp->membership : NULL;
    if (!membership || !membership->in_barrier)
        return;
    int64_t imbalance = self->ticks[HR_OMP_IMBALANCE];
    int64_t waited =
        imbalance - hr_max(membership->imbalance_at_task, membership->imbalance_at_arrival);
    if (waited > LONGEST_GAP_BETWEEN_TASKS)
        membership->imbalance_at_arrival += waited;
    membership->imbalance_at_task = imbalance;
}

enum hr_state hr_task_begin(struct hr_record *self) {
    enum hr_state state = self->state;
    if (state != HR_USEFUL && state != HR_MPI)
        hr_switch_from(self, waits_for_join(self, state) ? HR_OMP_IMBALANCE : state, HR_USEFUL,
                       hr_now());
    return state;
}

void hr_task_end(struct hr_record *self, enum hr_state resumed) {
    if (resumed == HR_OMP_IMBALANCE || resumed == HR_IDLE)
        exclude_wait_for_tasks(self);
    if (self->state != HR_MPI)
        hr_mark_frame(self, __builtin_frame_address(0));
    if (waits_for_join(self, resumed))
        wait_for_join(self, self->omp->membership, hr_now());
    else if (resumed != self->state)
        hr_switch(self, resumed, hr_now());
}
