/* Parallel regions and barriers, for any OpenMP runtime.
 *
 * The shortest wait at a barrier is overhead and the rest is imbalance, but no thread sees the
 * others' waits. Sharing them at once would put cache misses into every barrier. So each thread
 * logs its own waits, and the primary thread settles the logs in batches: it compares them, and
 * gives each thread corrections to add to its states.
 *
 * A fork starts a region and a join ends it. Each run of a region is an instance, numbered from 1
 * within its team. */
#ifndef HR_OMP_TEAMS_H
#define HR_OMP_TEAMS_H

#include "omp/regions.h"

enum { HR_FORKS = 8, HR_LOGGED_JOINS = 128, HR_LOGGED_BARRIERS = 128 };

/* Two ring buffers for each member of a team. Their times leave out the main thread's time in MPI,
 * which is HR_MPI_IDLE. */
struct hr_member_log {
    struct hr_join_entry {
        uint64_t instance;
        struct hr_region_row *region;
        int64_t waited; /* The wait so far, between tasks. */
        int64_t since;  /* When the rest of the wait began. */
    } joins[HR_LOGGED_JOINS];
    struct hr_barrier_entry {
        uint64_t instance, number;
        struct hr_region_row *region;
        int64_t waited;
    } barriers[HR_LOGGED_BARRIERS];
};

/* One thread's part in a team. */
struct hr_membership {
    struct hr_member_log *log;
    struct hr_join_entry *join;
    struct hr_region_row *region;
    uint64_t instance, next_barrier;
    int64_t
        imbalance_at_arrival;  /* What the thread books beyond this is its wait at the barrier. */
    int64_t imbalance_at_task; /* When it last ended a task there. */
    bool is_primary, in_barrier;
};

/* What workers need to know of one instance. It fills one cache line, so it costs each one miss. */
struct hr_fork {
    _Alignas(HR_CACHE_LINE) struct {
        void *first_word; /* Of the program's data, where libgomp looks for task reductions. */
        void (*body)(void *);
        void *data;
    } gnu; /* libgomp gets the fork in place of the program's data. */
    struct hr_team *team;
    uint64_t instance, first_barrier;
    uintptr_t address;
    int64_t time;
};

/* A primary thread keeps one team for each nesting depth at which it starts regions. */
struct hr_team {
    /* A ring buffer, so that a later entry can be prefetched for writing while workers read this
     * one. */
    struct hr_fork forks[HR_FORKS];

    /* Workers read these too. They are written only when they change. */
    _Alignas(HR_CACHE_LINE) struct hr_member_log *logs;
    const struct hr_omp_library *library;
    int capacity;
    bool workers_exit_at_join; /* As in libgomp's nested teams, which have no pool. */

    _Alignas(HR_CACHE_LINE) struct hr_membership primary;
    struct hr_open_region open;
    struct hr_membership *outer_membership;
    struct hr_region_row *outer_region;
    enum hr_state outer_state;
    uintptr_t frame; /* A longjmp that leaves it ends the region. 0 if unknown. */
    int size;
    /* Copies from the fork, whose cache line the workers have taken by the time that they are read.
     */
    int64_t fork_time;
    uint64_t first_barrier;
    uint64_t instance, settled_instance, settled_barrier;
    int64_t settled_at;
    struct {
        int64_t end;
        int size;
    } joins[HR_LOGGED_JOINS];
    int barrier_sizes[HR_LOGGED_BARRIERS];
    int64_t shortest[HR_LOGGED_JOINS]; /* Scratch space for settle.c, off the stack. */
    struct hr_team *inner, *outer;
};

HR_INLINE struct hr_fork *hr_fork_of(struct hr_team *team, uint64_t instance) {
    return &team->forks[instance % HR_FORKS];
}

struct hr_omp_thread {
    struct hr_membership *membership; /* In its innermost team, or NULL. */
    struct hr_membership as_worker;
    const struct hr_fork *likely_next_fork;
    struct hr_team *outermost, *innermost; /* `innermost` runs a region, or is NULL. */
    int depth;
    int unmeasured_depth;       /* Regions inside the innermost team that are not measured. */
    uintptr_t unmeasured_frame; /* Of the outermost of those. */
    struct hr_places regions;
};

/* After hr_openmp_used: the thread starts a region of at most `max_threads`. Returns NULL if it is
 * not measured. Each call is matched by hr_team_join, with the team of what it returned. `caller`
 * is the program's frame that starts the region, or all zeros if that is unknown. */
struct hr_fork *hr_team_fork(struct hr_record *self, uintptr_t address, int max_threads,
                             struct hr_frame caller);
void hr_team_join(struct hr_record *self, struct hr_team *team);

/* The address of the innermost measured region that the thread is in, or 0. */
uintptr_t hr_region_around(const struct hr_record *self);

/* An exception takes the thread out of the region that it started last. */
void hr_team_abandon(struct hr_record *self);

/* The thread starts on the region's body. Only the primary thread, index 0, must give the size. */
void hr_team_enter(struct hr_record *self, const struct hr_fork *fork, int index, int size);

/* If the barrier may be the region's last, a worker need not call hr_barrier_leave. */
void hr_barrier_arrive(struct hr_record *self, bool may_be_last);
void hr_barrier_leave(struct hr_record *self);

/* The thread starts running a task. Pass the result to hr_task_end, which restores that state. */
enum hr_state hr_task_begin(struct hr_record *self);
void hr_task_end(struct hr_record *self, enum hr_state resumed);

#endif
