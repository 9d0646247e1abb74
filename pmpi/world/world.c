#include "pmpi/world/world.h"

#include "pmpi/calls/tables.h"
#include "pmpi/calls/wrappers.h"
#include "pmpi/finish/finish.h"
#include "pmpi/finish/roll_call.h"

#include <stdarg.h>
#include <string.h>

static void **slots;
static int open_models; /* Sessions, and the world model, that are not finalised. */

static void route(bool through_wrappers);

static bool has_started(void) { return hr_reason_to_profile() == HR_USES_MPI; }
static bool is_measured(void) { return has_started() && hr_is_measuring() && hr_is_own_process(); }
static bool is_finalised(void) { return HR_LOAD(open_models) == 0; }

/* Threads that MPI starts are its own, and calls that it makes are not the program's. */
struct visit {
    struct hr_record *self;
    enum hr_state resumed;
};

HR_INLINE struct visit enter_mpi(void) {
    struct hr_record *self = hr_this_thread();
    struct visit visit = {self, self->state};
    if (self->state != HR_MPI)
        hr_mark_frame(self, __builtin_frame_address(0));
    hr_switch_slowly(self, HR_MPI, hr_now());
    return visit;
}

static void leave_mpi(struct visit visit) { hr_switch_slowly(visit.self, visit.resumed, hr_now()); }

struct start {
    MPI_Group world;
    bool spawned;
    struct visit visit;
};

static void prepare(const struct start *start) {
    static char library[MPI_MAX_LIBRARY_VERSION_STRING];
    struct hr_world world = {.mpi_library = library, .spawned = start->spawned};
    int length;
    PMPI_Group_rank(start->world, &world.rank);
    PMPI_Group_size(start->world, &world.size);
    PMPI_Get_library_version(library, &length);
    library[strcspn(library, "\n")] = '\0';
    for (char *tab = library; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    static const struct hr_mpi_exit on_exit = {is_finalised, hr_leave_job_at_exit};
    hr_on_mpi_exit(&on_exit);
    hr_polls_start();
    hr_add_probe(&hr_mpi_probe);
    hr_mpi_prepare(&world);
    if (!hr_may_write_together())
        hr_roll_call_decline();
}

/* Also for a program that starts MPI again after it has finalised all its sessions. */
static void start_measuring(void *start) {
    struct hr_thread_state programs_state;
    hr_begin_own_work(&programs_state);
    hr_communicators_start(((const struct start *)start)->world);
    if (!has_started())
        prepare(start);
    route(true);
    hr_end_own_work(&programs_state);
    /* Or the window would begin with time in MPI that is no call's. */
    leave_mpi(((const struct start *)start)->visit);
    hr_mpi_pause(false);
}

/* Returns whether this call starts the measurement, or takes it up again. */
static bool begin_initialising(struct visit *visit) {
    bool starts = hr_stage() < HR_CLOSED && open_models == 0 && hr_this_thread()->state != HR_MPI;
    if (starts && !has_started())
        hr_mpi_starting();
    *visit = enter_mpi();
    return starts;
}

static int end_initialising(struct visit visit, bool starts, int result) {
    open_models += result == MPI_SUCCESS && visit.resumed != HR_MPI;
    if (starts && result == MPI_SUCCESS) {
        MPI_Group group;
        MPI_Comm parent;
        int level;
        PMPI_Query_thread(&level);
        hr_request_table.is_shared |= level == MPI_THREAD_MULTIPLE;
        PMPI_Comm_group(MPI_COMM_WORLD, &group);
        PMPI_Comm_get_parent(&parent);
        hr_call_on_own_stack(start_measuring,
                             &(struct start){group, parent != MPI_COMM_NULL, visit});
    }
    leave_mpi(visit);
    return result;
}

static void write_profile(void *unused) {
    (void)unused;
    struct hr_thread_state programs_state;
    struct hr_profile snapshot = {0};
    hr_begin_own_work(&programs_state);
    route(false);
    hr_mpi_ending(&snapshot);
    struct visit visit = enter_mpi();
    hr_finish_profile(&snapshot, visit.resumed == HR_MPI, slots);
    route(false);
    leave_mpi(visit);
    hr_profile_free(&snapshot);
    hr_end_own_work(&programs_state);
}

static void become_idle(void *unused) {
    (void)unused;
    hr_mpi_pause(true);
    route(false);
}

static void decline_writing(void *unused) {
    (void)unused;
    hr_roll_call_decline();
}

static void conclude(void *unused) {
    (void)unused;
    struct hr_thread_state programs_state;
    hr_begin_own_work(&programs_state);
    hr_roll_call_conclude();
    hr_end_own_work(&programs_state);
}

/* Another tool's MPI_Finalize calls our PMPI_Finalize. */
static HR_THREAD_LOCAL int finalising_depth;

/* Only MPI_Finalize is called by all ranks, and is sure to be the end of MPI. After the last
 * session another may start, so the profile of such a program is made as it exits. */
static struct visit begin_finalising(bool ends_world_model) {
    if (finalising_depth++ == 0 && is_measured()) {
        if (--open_models == 0)
            hr_call_on_own_stack(ends_world_model ? write_profile : become_idle, NULL);
        else if (ends_world_model)
            hr_call_on_own_stack(decline_writing, NULL);
    }
    return enter_mpi();
}

static int end_finalising(struct visit visit, int result) {
    if (--finalising_depth == 0 && hr_stage() == HR_OVER)
        hr_call_on_own_stack(conclude, NULL);
    leave_mpi(visit);
    return result;
}

/* Other tools take further arguments, which are passed on unseen. */
static int control(__typeof__(&PMPI_Pcontrol) real, int level, va_list rest) {
    void *more[4];
    for (size_t i = 0; i < HR_LENGTH(more); i++)
        more[i] = va_arg(rest, void *);
    if (is_measured() && open_models > 0 && hr_this_thread()->state != HR_MPI &&
        (level == 0 || level == 1))
        hr_window_pause(level == 0);
    return real(level, more[0], more[1], more[2], more[3]);
}

#define WORLD_WRAPPERS(prefix)                                                                     \
    static int prefix##_init_wrapper(int *count, char ***arguments) {                              \
        struct visit visit;                                                                        \
        bool starts = begin_initialising(&visit);                                                  \
        return end_initialising(visit, starts, HR_REAL(prefix, Init)(count, arguments));           \
    }                                                                                              \
    static int prefix##_init_thread_wrapper(int *count, char ***arguments, int required,           \
                                            int *provided) {                                       \
        struct visit visit;                                                                        \
        bool starts = begin_initialising(&visit);                                                  \
        int result = HR_REAL(prefix, Init_thread)(count, arguments, required, provided);           \
        return end_initialising(visit, starts, result);                                            \
    }                                                                                              \
    static int prefix##_finalize_wrapper(void) {                                                   \
        if (is_measured() && finalising_depth == 0)                                                \
            hr_mark_final_call(__builtin_frame_address(0));                                        \
        struct visit visit = begin_finalising(true);                                               \
        return end_finalising(visit, HR_REAL(prefix, Finalize)());                                 \
    }                                                                                              \
    static int prefix##_abort_wrapper(MPI_Comm comm, int code) {                                   \
        hr_mpi_aborting(code);                                                                     \
        return HR_REAL(prefix, Abort)(comm, code);                                                 \
    }                                                                                              \
    static int prefix##_control_wrapper(int level, ...) {                                          \
        va_list rest;                                                                              \
        va_start(rest, level);                                                                     \
        int result = control(HR_REAL(prefix, Pcontrol), level, rest);                              \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }
WORLD_WRAPPERS(MPI)
WORLD_WRAPPERS(PMPI)

#ifdef HR_HAS_SESSIONS
static int end_session_init(struct visit visit, bool starts, int result,
                            const MPI_Session *session) {
    MPI_Group group;
    HR_STORE(hr_request_table.is_shared, true);
    open_models += result == MPI_SUCCESS && visit.resumed != HR_MPI;
    if (starts && result == MPI_SUCCESS &&
        PMPI_Group_from_session_pset(*session, "mpi://WORLD", &group) == MPI_SUCCESS)
        hr_call_on_own_stack(start_measuring, &(struct start){group, false, visit});
    leave_mpi(visit);
    return result;
}

#define SESSION_WRAPPERS(prefix)                                                                   \
    static int prefix##_session_init_wrapper(MPI_Info info, MPI_Errhandler handler,                \
                                             MPI_Session *session) {                               \
        struct visit visit;                                                                        \
        bool starts = begin_initialising(&visit);                                                  \
        int result = HR_REAL(prefix, Session_init)(info, handler, session);                        \
        return end_session_init(visit, starts, result, session);                                   \
    }                                                                                              \
    static int prefix##_session_finalize_wrapper(MPI_Session *session) {                           \
        struct visit visit = begin_finalising(false);                                              \
        return end_finalising(visit, HR_REAL(prefix, Session_finalize)(session));                  \
    }
SESSION_WRAPPERS(MPI)
SESSION_WRAPPERS(PMPI)
#endif

#define USE(name, wrapper)                                                                         \
    (targets[HR_ENTRY(MPI, name)] = (void *)MPI_##wrapper,                                         \
     targets[HR_ENTRY(PMPI, name)] = (void *)PMPI_##wrapper)

/* Outside the window calls go straight to MPI, so the wrappers need not ask whether it is open. */
static void route(bool through_wrappers) {
    void *targets[HR_ENTRY_COUNT];
    memcpy(targets, hr_real_functions, sizeof targets);
    if (through_wrappers)
        hr_list_wrappers(targets);
    USE(Init, init_wrapper);
    USE(Init_thread, init_thread_wrapper);
    USE(Finalize, finalize_wrapper);
    USE(Abort, abort_wrapper);
    USE(Pcontrol, control_wrapper);
#ifdef HR_HAS_SESSIONS
    USE(Session_init, session_init_wrapper);
    USE(Session_finalize, session_finalize_wrapper);
#endif
    for (int entry = 0; entry < HR_ENTRY_COUNT; entry++)
        HR_STORE(slots[entry], hr_real_functions[entry] ? targets[entry] : NULL);
}

void hr_attach_world(const struct hr_attachment *attachment) {
    memcpy(hr_real_functions, attachment->real, sizeof hr_real_functions);
    hr_prepare_wait_all(attachment->library);
    slots = attachment->slots;
    hr_use_writer(attachment->writer);
    route(false);
}
