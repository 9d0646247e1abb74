/* Measures LLVM's and Intel's OpenMP runtime through its tools interface. */
#include "omp/ompt.h"

#include "omp/libraries.h"
#include "omp/teams.h"

#include <dlfcn.h>
#include <omp-tools.h>
#include <stdlib.h>

HR_THREAD_LOCAL uintptr_t hr_ompt_region_body;
HR_THREAD_LOCAL bool hr_ompt_testing_lock;
bool hr_ompt_active;

/* The frame in which the program called the runtime, or zeros if unknown. OMPT reports a frame
 * that may be a call or two deeper, so this unwinds to the return address. The reported frame
 * itself will not do: in a serialised region, the body's frames can lie above it. */
static struct hr_frame program_frame(const ompt_frame_t *reported, const void *return_address) {
    enum { NEAR_BYTES = 16 << 10, MOST_STEPS = 2 };
    static const struct hr_frame unknown;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (!reported || (uintptr_t)reported->enter_frame.ptr - here > NEAR_BYTES)
        return unknown;
    struct hr_frame frame = hr_caller_frame(reported->enter_frame.ptr);
    for (int step = 0; frame.pc + 1 != (uintptr_t)return_address; step++) {
        struct hr_frame_rule rule = hr_frame_rule_at(frame.pc);
        if (step == MOST_STEPS || !hr_can_step_by(rule) ||
            hr_caller_sp(&frame, rule) - here > NEAR_BYTES)
            return unknown;
        hr_frame_step(&frame, rule);
    }
    return frame;
}

/* An address in the runtime's code. */
static uintptr_t runtime_code;

/* False for a runtime that is linked statically, whose code cannot be told from the program's. */
static bool is_in_runtime(const void *address) {
    static const struct hr_loaded_module *found;
    const struct hr_loaded_module *runtime = HR_ACQUIRE(found);
    if (!runtime && (runtime = hr_module_at(HR_LOAD(runtime_code))))
        HR_PUBLISH(found, runtime);
    return runtime && runtime->category == HR_CATEGORY_OPENMP &&
           hr_module_holds(runtime, (uintptr_t)address);
}

/* libomp reports two kinds of fork that are none of the program's. Each thread of a `teams`
 * construct makes one to set its team up, and one starts the helpers that run target tasks. */
static HR_THREAD_LOCAL bool has_joined_league;
static HR_THREAD_LOCAL uint64_t internal_forks; /* A bit for each open fork, innermost lowest. */

/* For a fork that the runtime's own code makes. */
static bool starts_helpers(void) {
    const struct hr_slot *slot = hr_own_slot();
    return slot && is_in_runtime((const void *)slot->start) &&
           slot->role != HR_ROLE_OPENMP_HELPER && !hr_region_around(hr_self);
}

/* Returns whether the fork is the runtime's own. */
static bool begin_internal_fork(bool is_by_runtime) {
    bool sets_team_up = has_joined_league, is_for_helpers = is_by_runtime && starts_helpers();
    has_joined_league = false;
    if (sets_team_up)
        hr_enter(HR_OMP_OVERHEAD);
    else if (is_for_helpers)
        hr_become_openmp_helper();
    internal_forks = internal_forks << 1 | (sets_team_up || is_for_helpers);
    return internal_forks & 1;
}

/* A region that ends the body of another is a tail call, which seems to come from the runtime. It
 * gets an address of its own inside the call that started the other. */
static uintptr_t address_of_region(const void *return_address, bool is_by_runtime) {
    uintptr_t outer = hr_self && is_by_runtime ? hr_region_around(hr_self) : 0;
    return (outer ? outer : (uintptr_t)return_address) - 1;
}

static void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                              unsigned requested, int flags, const void *return_address) {
    (void)task;
    hr_openmp_used(); /* First, as what follows needs the modules. */
    bool is_by_runtime = is_in_runtime(return_address);
    uintptr_t address = hr_ompt_region_body ? hr_ompt_region_body
                                            : address_of_region(return_address, is_by_runtime);
    hr_ompt_region_body = 0;
    parallel->ptr = NULL;
    if (begin_internal_fork(is_by_runtime))
        return;
    has_joined_league = flags & ompt_parallel_league;
    struct hr_fork *fork = hr_team_fork(hr_this_thread(), address, (int)requested,
                                        program_frame(frame, return_address));
    if (fork && fork->team->workers_exit_at_join)
        fork->team->workers_exit_at_join = false;
    parallel->ptr = fork;
}

/* By now the runtime may have given the region's data to another team, so the thread's own
 * innermost team is used. */
static void on_parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags,
                            const void *return_address) {
    (void)parallel, (void)task, (void)flags, (void)return_address;
    struct hr_record *self = hr_self;
    bool is_internal = internal_forks & 1;
    internal_forks >>= 1;
    if (self && self->omp && !is_internal)
        hr_team_join(self, self->omp->unmeasured_depth ? NULL : self->omp->innermost);
}

static HR_THREAD_LOCAL const ompt_data_t *last_parallel;

/* A worker hears that its last region has ended as it is woken for the next. What the primary
 * thread has just written for us then arrives while the runtime waits for its own data. */
static void prefetch_next_fork(const struct hr_record *self) {
    __builtin_prefetch(last_parallel);
    if (self->omp)
        __builtin_prefetch(self->omp->likely_next_fork);
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                             ompt_data_t *task, unsigned size, unsigned index, int flags) {
    (void)task;
    if (endpoint != ompt_scope_begin || !parallel)
        return;
    if (HR_UNLIKELY(internal_forks & 1) && hr_self && hr_self->state == HR_OMP_OVERHEAD)
        hr_leave(hr_self);
    last_parallel = parallel;
    const struct hr_fork *fork = parallel->ptr;
    if (!fork)
        return;
    if (flags & ompt_task_initial)
        has_joined_league = true;
    struct hr_record *self = hr_this_thread();
    if (index != 0 || (self->omp && fork->team == self->omp->innermost))
        hr_team_enter(self, fork, (int)index, (int)size);
}

static __attribute__((noinline)) void wait_or_resume(struct hr_record *self, enum hr_state wait,
                                                     bool begins) {
    if (self->state != (begins ? HR_USEFUL : wait))
        return;
    hr_mark_frame(self, __builtin_frame_address(0));
    hr_switch(self, begins ? wait : HR_USEFUL, hr_now());
}

static void on_sync_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                         ompt_data_t *parallel, ompt_data_t *task, const void *return_address) {
    (void)task, (void)return_address;
    struct hr_record *self = hr_self;
    bool begins = endpoint == ompt_scope_begin;
    if (!self || kind == ompt_sync_region_reduction)
        return;
    if (kind == ompt_sync_region_taskwait || kind == ompt_sync_region_taskgroup)
        wait_or_resume(self, HR_OMP_IMBALANCE, begins);
    else if (begins)
        hr_barrier_arrive(self, kind != ompt_sync_region_barrier_explicit);
    else if (parallel) /* NULL at a region's last barrier, whose end a worker hears late. */
        hr_barrier_leave(self);
    else
        prefetch_next_fork(self);
}

/* What we keep in a task's OMPT data: 0 if it is new, RUNNING, or SUSPENDED plus the thread state
 * to restore when it is resumed. */
enum { RUNNING = 1, SUSPENDED };

static void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next) {
    struct hr_record *self = hr_self;
    if (!self || !next || !prior)
        return;
    bool suspends = status == ompt_task_switch || status == ompt_task_yield;
    /* A cancelled task is reported as ended without having begun. */
    if (!suspends && prior->value != RUNNING)
        return;
    if (next->value >= SUSPENDED) {
        prior->value = SUSPENDED + HR_USEFUL;
        hr_task_end(self, (enum hr_state)(next->value - SUSPENDED));
    } else {
        prior->value = SUSPENDED + hr_task_begin(self);
    }
    next->value = RUNNING;
}

/* In a large team, threads combine their parts of a reduction while they are at the barrier. */
static void on_reduction(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                         ompt_data_t *parallel, ompt_data_t *task, const void *return_address) {
    (void)kind, (void)parallel, (void)task, (void)return_address;
    static HR_THREAD_LOCAL enum hr_state resumed;
    if (!hr_self)
        return;
    if (endpoint == ompt_scope_begin) {
        resumed = hr_task_begin(hr_self);
    } else if (resumed != HR_USEFUL) {
        hr_task_end(hr_self, resumed);
        resumed = HR_USEFUL;
    }
}

static void on_mutex_acquire(ompt_mutex_t kind, unsigned hint, unsigned implementation,
                             ompt_wait_id_t lock, const void *return_address) {
    (void)hint, (void)implementation, (void)lock, (void)return_address;
    bool tests = kind == ompt_mutex_test_lock || kind == ompt_mutex_test_nest_lock;
    if (hr_self && !tests && !hr_ompt_testing_lock)
        wait_or_resume(hr_self, HR_LOCK, true);
}

static void on_mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t lock, const void *return_address) {
    (void)kind, (void)lock, (void)return_address;
    if (hr_self)
        wait_or_resume(hr_self, HR_LOCK, false);
}

/* Takes the place of on_mutex_acquired when the thread holds the lock already. */
static void on_nest_lock(ompt_scope_endpoint_t endpoint, ompt_wait_id_t lock,
                         const void *return_address) {
    if (endpoint == ompt_scope_begin)
        on_mutex_acquired(ompt_mutex_nest_lock, lock, return_address);
}

static void note_unreported_worker(struct hr_slot *slot) {
    const struct hr_loaded_module *runtime = hr_module_at(HR_LOAD(runtime_code));
    if (runtime && hr_module_holds(runtime, (uintptr_t)HR_LOAD(slot->start)))
        hr_note(HR_NOTE_HIDES_WAITS, "openmp",
                "The OpenMP runtime was used after a hard pause, and since then reports nothing "
                "to tools. Use omp_pause_soft.");
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *tool) {
    (void)device, (void)tool;
    static const struct {
        ompt_callbacks_t event;
        ompt_callback_t callback;
    } callbacks[] = {
        {ompt_callback_parallel_begin, (ompt_callback_t)on_parallel_begin},
        {ompt_callback_parallel_end, (ompt_callback_t)on_parallel_end},
        {ompt_callback_implicit_task, (ompt_callback_t)on_implicit_task},
        {ompt_callback_sync_region_wait, (ompt_callback_t)on_sync_wait},
        {ompt_callback_task_schedule, (ompt_callback_t)on_task_schedule},
        {ompt_callback_mutex_acquire, (ompt_callback_t)on_mutex_acquire},
        {ompt_callback_mutex_acquired, (ompt_callback_t)on_mutex_acquired},
        {ompt_callback_nest_lock, (ompt_callback_t)on_nest_lock},
    };
    ompt_set_callback_t set_callback = (ompt_set_callback_t)lookup("ompt_set_callback");
    for (size_t i = 0; i < HR_LENGTH(callbacks); i++)
        if (set_callback(callbacks[i].event, callbacks[i].callback) != ompt_set_always)
            hr_note(HR_NOTE_HIDES_WAITS, "openmp",
                    "The OpenMP runtime does not report all of its waits to tools.");
    set_callback(ompt_callback_reduction, (ompt_callback_t)on_reduction); /* It is optional. */
    HR_STORE(runtime_code, (uintptr_t)lookup);
    hr_note_openmp_runtime((uintptr_t)lookup);
    hr_ompt_active = true;
    return 1;
}

/* Comes at exit, and at a hard pause. That ends the runtime's threads, and libomp starts its tool
 * only once, so new threads are the only sign that the program goes on using it. */
static void finalize(ompt_data_t *tool) {
    static struct hr_probe probe = {.begin_thread = note_unreported_worker};
    (void)tool;
    hr_add_probe(&probe);
}

static void note_other_tool(void) {
    hr_openmp_used();
    hr_note(HR_NOTE_HIDES_WAITS, "openmp",
            "Another OMPT tool is loaded, and the OpenMP runtime serves only one. Run "
            "without that tool and without OMP_TOOL_LIBRARIES.");
}

/* The runtime will never call us if it finds a tool in the program, or one preloaded before us. The
 * runtime's own weak ompt_start_tool comes after ours, so it is not mistaken for one. */
static __attribute__((constructor)) void look_for_an_earlier_tool(void) {
    void *first = dlsym(RTLD_DEFAULT, "ompt_start_tool");
    if (first && !hr_is_own_code(first) && hr_next_symbol("__kmpc_fork_call")) {
        hr_begin_process();
        note_other_tool();
    }
}

typedef ompt_start_tool_result_t *start_tool(unsigned version, const char *runtime);

struct tool_start {
    unsigned version;
    const char *runtime;
    ompt_start_tool_result_t *chosen;
};

/* A runtime serves one tool. Headroom may be preloaded into every job, so it gives way to one that
 * the user chose. */
static void choose_tool(void *request) {
    static ompt_start_tool_result_t ours = {initialize, finalize, {0}};
    struct tool_start *start = request;
    struct hr_interruptions before = hr_block_interruptions();
    start_tool *next = (start_tool *)hr_global_symbol("ompt_start_tool", NULL);
    hr_restore_interruptions(before);
    start->chosen = next ? next(start->version, start->runtime) : NULL;
    const char *named = getenv("OMP_TOOL_LIBRARIES");
    hr_begin_process();
    if (!hr_may_measure())
        return;
    if (start->chosen || (named && *named))
        note_other_tool();
    else
        start->chosen = &ours;
}

HR_EXPORT ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
    struct tool_start start = {version, runtime, NULL};
    hr_call_on_own_stack(choose_tool, &start);
    return start.chosen;
}
