/* Measures libgomp, which has no tools interface, by wrapping its entry points. */
#include "omp/libraries.h"
#include "omp/ompt.h"
#include "omp/task_stubs.h"
#include "omp/teams.h"

/* Integers and pointers are passed alike, so one type serves for every argument and result. */
typedef uintptr_t word;

/* clang-format off */
#define LIST_0(each, none) none
#define LIST_1(each, none) each(0)
#define LIST_2(each, none) LIST_1(each, none), each(1)
#define LIST_3(each, none) LIST_2(each, none), each(2)
#define LIST_4(each, none) LIST_3(each, none), each(3)
#define LIST_5(each, none) LIST_4(each, none), each(4)
#define LIST_6(each, none) LIST_5(each, none), each(5)
#define LIST_7(each, none) LIST_6(each, none), each(6)
#define LIST_8(each, none) LIST_7(each, none), each(7)
#define LIST_9(each, none) LIST_8(each, none), each(8)
#define LIST_10(each, none) LIST_9(each, none), each(9)
#define LIST_11(each, none) LIST_10(each, none), each(10)
/* clang-format on */
#define PARAMETER(number) word word##number
#define ARGUMENT(number) word##number
#define PARAMETERS(arity) LIST_##arity(PARAMETER, void)
#define CALL_REAL(name, arity)                                                                     \
    ((word(*)(PARAMETERS(arity)))real_entry(                                                       \
        library, HR_ENTRY_##name, __builtin_return_address(0)))(LIST_##arity(ARGUMENT, ))

HR_INLINE void *real_entry(const struct hr_omp_library *library, enum hr_omp_entry entry,
                           const void *caller) {
    void *real = library->entries[entry];
    return HR_UNLIKELY(!real) ? hr_find_omp_entry(entry, caller) : real;
}

static int region_unwound(int version, int actions) {
    (void)version;
    if (actions & HR_CLEANUP_PHASE && hr_self)
        hr_team_abandon(hr_self);
    return HR_CONTINUE_UNWINDING;
}

HR_PERSONALITY(region_unwound);
HR_PERSONALITY(hr_wait_unwound);

static void run_body(void *started) {
    const struct hr_fork *fork = started;
    const struct hr_omp_library *library = fork->team->library;
    struct hr_record *self = hr_this_thread();
    int index = library->thread_number();
    hr_current_omp_library = library;
    __builtin_prefetch(fork->gnu.data);
    hr_team_enter(self, fork, index, index == 0 ? library->team_size() : 0);
    fork->gnu.body(fork->gnu.data);
    hr_barrier_arrive(self, true);
}

/* Makes libgomp call run_body with the fork, in place of the program's body and data. Returns NULL
 * if the region is not measured, or is left to OMPT. */
static struct hr_team *begin_region(const struct hr_omp_library *library, word *body, word *data,
                                    unsigned threads, bool has_reductions,
                                    const void *frame_address) {
    if (!library->is_gnu) {
        hr_ompt_region_body = *body;
        return NULL;
    }
    hr_openmp_used();
    struct hr_fork *fork =
        hr_team_fork(hr_this_thread(), *body, threads ? (int)threads : library->max_threads(),
                     hr_caller_frame(frame_address));
    if (!fork)
        return NULL;
    struct hr_team *team = fork->team;
    /* libgomp keeps a pool only for the outermost regions. */
    bool is_nested = library->level() > 0;
    if (team->library != library || team->workers_exit_at_join != is_nested) {
        team->library = library;
        team->workers_exit_at_join = is_nested;
    }
    fork->gnu.first_word = has_reductions ? *(void **)*data : NULL;
    fork->gnu.body = (void (*)(void *))(*body);
    fork->gnu.data = (void *)*data;
    *body = (word)run_body;
    *data = (word)fork;
    return team;
}

/* The thread's open regions, for GOMP_parallel_end. Some builds of libgomp call that themselves to
 * end any region, and a tail call does not show which copy of the library it is meant for. */
enum { MOST_OPEN_REGIONS = 64 };
static HR_THREAD_LOCAL struct {
    size_t count;
    uint64_t are_split; /* A bit for each. */
    const struct hr_omp_library *libraries[MOST_OPEN_REGIONS];
} open_regions;

/* Returns how many were open before. */
HR_INLINE size_t open_region(const struct hr_omp_library *library, bool is_split) {
    size_t depth = open_regions.count++;
    if (depth < MOST_OPEN_REGIONS) {
        uint64_t bit = UINT64_C(1) << depth;
        open_regions.libraries[depth] = library;
        open_regions.are_split = (open_regions.are_split & ~bit) | (is_split ? bit : 0);
    }
    return depth;
}

#define HR_SPLIT_REGION(name, arity)                                                               \
    HR_EXPORT word name(PARAMETERS(arity)) {                                                       \
        const struct hr_omp_library *library = hr_omp_library_of(HR_COMMON_NAMES, (void *)word0);  \
        struct hr_team *team = open_region(library, true) < MOST_OPEN_REGIONS                      \
                                   ? begin_region(library, &word0, &word1, (unsigned)word2, false, \
                                                  __builtin_frame_address(0))                      \
                                   : NULL;                                                         \
        word result = CALL_REAL(name, arity);                                                      \
        if (team)                                                                                  \
            hr_team_enter(hr_this_thread(), (const struct hr_fork *)word1, 0,                      \
                          library->team_size());                                                   \
        return result;                                                                             \
    }

HR_EXPORT word GOMP_parallel_end(void) {
    size_t depth = open_regions.count - 1;
    bool is_known = depth < MOST_OPEN_REGIONS;
    const struct hr_omp_library *library =
        is_known ? open_regions.libraries[depth]
                 : hr_omp_library_of(HR_COMMON_NAMES, __builtin_return_address(0));
    bool is_split = is_known && open_regions.are_split >> depth & 1;
    struct hr_record *self = is_split && library->is_gnu ? hr_this_thread() : NULL;
    if (self)
        hr_barrier_arrive(self, true);
    word result = CALL_REAL(GOMP_parallel_end, 0);
    if (self && self->omp)
        hr_team_join(self, self->omp->unmeasured_depth ? NULL : self->omp->innermost);
    /* The wrapper of a region that is not split restores the count in any case. */
    if (is_split || open_regions.count > MOST_OPEN_REGIONS)
        open_regions.count = depth;
    return result;
}

#define HR_REGION(name, arity)                                                                     \
    HR_EXPORT word name(PARAMETERS(arity)) {                                                       \
        const struct hr_omp_library *library = hr_omp_library_of(HR_COMMON_NAMES, (void *)word0);  \
        struct hr_team *team = begin_region(library, &word0, &word1, (unsigned)word2,              \
                                            HR_ENTRY_##name == HR_ENTRY_GOMP_parallel_reductions,  \
                                            __builtin_frame_address(0));                           \
        HR_WHEN_UNWOUND(region_unwound);                                                           \
        size_t depth = open_region(library, false);                                                \
        word result = CALL_REAL(name, arity);                                                      \
        open_regions.count = depth;                                                                \
        if (library->is_gnu)                                                                       \
            hr_team_join(hr_this_thread(), team);                                                  \
        return result;                                                                             \
    }

/* A task with if(0) also waits for its dependences, and a taskloop for its tasks, unless its flags
 * say nogroup. The arguments are a task's `if` and flags, or a taskloop's flags. */
static enum hr_state task_creation_state(enum hr_omp_entry entry, word sixth, word seventh) {
    enum { DEPEND = 1 << 3, NOGROUP = 1 << 11 };
    bool waits =
        entry == HR_ENTRY_GOMP_task ? !(uint8_t)sixth && seventh & DEPEND : !(sixth & NOGROUP);
    return waits ? HR_OMP_IMBALANCE : HR_OMP_OVERHEAD;
}

#define HR_TASK(name, arity)                                                                       \
    HR_EXPORT word name(PARAMETERS(arity)) {                                                       \
        const struct hr_omp_library *library = hr_omp_library_of(HR_COMMON_NAMES, (void *)word0);  \
        HR_WHEN_UNWOUND(hr_wait_unwound);                                                          \
        struct hr_record *entered = NULL;                                                          \
        if (library->is_gnu && hr_stub_task_body(&word0) && (!word2 || hr_stub_task_body(&word2))) \
            entered = hr_enter(task_creation_state(HR_ENTRY_##name, word5, word6));                \
        word result = CALL_REAL(name, arity);                                                      \
        hr_leave(entered);                                                                         \
        return result;                                                                             \
    }

/* Without a device, a target region is a task that the host runs, perhaps at a barrier. With one,
 * libgomp looks the body up by its address, which must therefore stay. */
HR_EXPORT word GOMP_target_ext(PARAMETERS(9)) {
    enum { NOWAIT = 1 };
    const struct hr_omp_library *library = hr_omp_library_of(HR_COMMON_NAMES, (void *)word1);
    HR_WHEN_UNWOUND(hr_wait_unwound);
    bool is_deferred = word6 & NOWAIT, has_dependences = word7;
    struct hr_record *entered = NULL;
    if (library->is_gnu && (is_deferred || has_dependences) && library->device_count &&
        library->device_count() == 0 && hr_stub_task_body(&word1))
        entered = hr_enter(is_deferred ? HR_OMP_OVERHEAD : HR_OMP_IMBALANCE);
    word result = CALL_REAL(GOMP_target_ext, 9);
    hr_leave(entered);
    return result;
}

#define HR_OTHER(name)

#define CALLERS_LIBRARY(family) hr_omp_library_of(family, __builtin_return_address(0))

#define HR_BARRIER(name)                                                                           \
    HR_EXPORT word name(void) {                                                                    \
        const struct hr_omp_library *library = CALLERS_LIBRARY(HR_COMMON_NAMES);                   \
        HR_WHEN_UNWOUND(hr_wait_unwound);                                                          \
        struct hr_record *self = library->is_gnu ? hr_self : NULL;                                 \
        if (self)                                                                                  \
            hr_barrier_arrive(self, false);                                                        \
        word result = CALL_REAL(name, 0);                                                          \
        if (self)                                                                                  \
            hr_barrier_leave(self);                                                                \
        return result;                                                                             \
    }

#define WAIT(name, arity, state, family, measured)                                                 \
    {                                                                                              \
        const struct hr_omp_library *library = CALLERS_LIBRARY(family);                            \
        HR_WHEN_UNWOUND(hr_wait_unwound);                                                          \
        struct hr_record *entered = measured ? hr_enter(state) : NULL;                             \
        word result = CALL_REAL(name, arity);                                                      \
        hr_leave(entered);                                                                         \
        return result;                                                                             \
    }
#define HR_GNU_WAIT(name, arity, state)                                                            \
    HR_EXPORT word name(PARAMETERS(arity))                                                         \
        WAIT(name, arity, state, HR_COMMON_NAMES, library->is_gnu)
#define HR_LLVM_WAIT(name, arity, state)                                                           \
    HR_EXPORT word name(PARAMETERS(arity)) WAIT(name, arity, state, HR_LLVM_NAMES, hr_ompt_active)

/* clang's programs use another symbol version and never come here. OMPT reports their waits. */
#define HR_LOCK_WAIT(name)                                                                         \
    HR_EXPORT_VERSION(versioned_##name, name, HR_GNU_LOCKS)                                        \
    word versioned_##name(word word0) WAIT(name, 1, HR_LOCK, HR_COMMON_NAMES, library->is_gnu)

#define LOCK_TEST(entry, name, version, family)                                                    \
    HR_EXPORT_VERSION(versioned_##entry, name, version) word versioned_##entry(word word0) {       \
        const struct hr_omp_library *library = CALLERS_LIBRARY(family);                            \
        hr_ompt_testing_lock = true;                                                               \
        word result = CALL_REAL(entry, 1);                                                         \
        hr_ompt_testing_lock = false;                                                              \
        return result;                                                                             \
    }
#define HR_LOCK_TEST(name)                                                                         \
    LOCK_TEST(name, name, HR_GNU_LOCKS, HR_COMMON_NAMES)                                           \
    LOCK_TEST(llvm_##name, name, HR_LLVM_LOCKS, HR_LLVM_NAMES)

#include "omp/entry_points.def"
