/* The calls that start, pause and end the measurement. */
#include "pmpi/plugin/finish.h"
#include "pmpi/plugin/hidden_faults.h"
#include "pmpi/plugin/tables.h"
#include "pmpi/plugin/wrappers.h"

#include <stdarg.h>
#include <string.h>

void *hr_real_functions[HR_ENTRY_COUNT];

static void **slots;
static MPI_Comm private_world = MPI_COMM_NULL; /* Null when no collective call may be made. */
static struct hr_naming naming;
static enum { NOT_STARTED, RUNNING, FINISHED } stage;
static int open_models; /* Sessions, and the world model, that are not finalised. */

static void route(bool through_wrappers);

/* Threads that MPI starts are its own, and calls that it makes are not the program's. */
struct visit {
    struct hr_record *self;
    enum hr_state resumed;
};

static struct visit enter_mpi(void) {
    struct hr_record *self = hr_this_thread();
    struct visit visit = {self, self->state};
    hr_switch_slowly(self, HR_MPI, hr_now());
    return visit;
}

static void leave_mpi(struct visit visit) { hr_switch_slowly(visit.self, visit.resumed, hr_now()); }

static void start(MPI_Group group, bool collective, bool spawned) {
    static char library[MPI_MAX_LIBRARY_VERSION_STRING];
    struct hr_shield shield;
    hr_shield_raise(&shield);
    struct hr_world world = {.mpi_library = library, .naming = &naming};
    int length;
    PMPI_Group_rank(group, &world.rank);
    PMPI_Group_size(group, &world.size);
    PMPI_Get_library_version(library, &length);
    library[strcspn(library, "\n")] = '\0';
    for (char *tab = library; (tab = strchr(tab, '\t'));)
        *tab = ' ';

    /* The name that was asked for belongs to the world that the user started. */
    const char *tag = spawned ? "-spawned" : "";
    if (collective && PMPI_Comm_dup(MPI_COMM_WORLD, &private_world) == MPI_SUCCESS) {
        PMPI_Comm_set_errhandler(private_world, MPI_ERRORS_RETURN);
        hr_name_run(&naming, tag);
        PMPI_Bcast(&naming, sizeof naming, MPI_BYTE, 0, private_world);
    } else {
        private_world = MPI_COMM_NULL;
        hr_name_run_alone(&naming, tag);
        hr_note("waits",
                "Ranks made no collective call of Headroom's, so the wait at collectives is "
                "bounded by the network model and not measured.");
    }
    world.speaks = world.rank == 0 || private_world == MPI_COMM_NULL;
    hr_communicators_start(group);
    hr_add_part(&hr_mpi_tables);
    hr_mpi_prepare(&world);
    /* Or the ranks that were quick to prepare would seem to wait for the others. */
    if (private_world != MPI_COMM_NULL)
        PMPI_Barrier(private_world);
    stage = RUNNING;
    route(true);
    hr_shield_lower(&shield);
    hr_window_pause(false);
}

/* Returns whether this call is the one that starts the measurement. */
static bool begin_initialising(struct visit *visit) {
    bool first = stage == NOT_STARTED && hr_this_thread()->state != HR_MPI;
    if (first)
        hr_mpi_starting();
    *visit = enter_mpi();
    return first;
}

static int end_initialising(struct visit visit, bool first, int result) {
    open_models += result == MPI_SUCCESS && visit.resumed != HR_MPI;
    if (first && result == MPI_SUCCESS) {
        MPI_Group group;
        MPI_Comm parent;
        PMPI_Comm_group(MPI_COMM_WORLD, &group);
        PMPI_Comm_get_parent(&parent);
        start(group, hr_options()->collective, parent != MPI_COMM_NULL);
    }
    leave_mpi(visit);
    return result;
}

/* Returns whether the profile is still to be made from the spool, once all ranks have saved. */
static bool begin_finalising(struct visit *visit) {
    struct hr_record *self = hr_this_thread();
    bool last = self->state != HR_MPI && --open_models == 0 && stage == RUNNING;
    if (last)
        hr_window_close();
    *visit = enter_mpi();
    if (!last)
        return false;
    struct hr_shield shield;
    hr_shield_raise(&shield);
    stage = FINISHED;
    route(false);
    leave_mpi(*visit);
    struct hr_profile snapshot = {0};
    hr_mpi_ending(&snapshot);
    enter_mpi();
    hr_hide_write_faults(slots);
    bool written =
        private_world != MPI_COMM_NULL && hr_write_profile(private_world, &snapshot, &naming);
    route(false);
    hr_profile_free(&snapshot);
    if (private_world != MPI_COMM_NULL)
        PMPI_Comm_free(&private_world);
    hr_shield_lower(&shield);
    return !written;
}

/* MPI_Finalize returns only when every rank has called it. */
static int end_finalising(struct visit visit, bool from_spool, int result) {
    if (from_spool)
        hr_output_finish();
    leave_mpi(visit);
    return result;
}

/* Other tools take further arguments, which are passed on unseen. */
static int control(__typeof__(&PMPI_Pcontrol) real, int level, va_list rest) {
    void *more[4];
    for (size_t i = 0; i < HR_LENGTH(more); i++)
        more[i] = va_arg(rest, void *);
    if (stage == RUNNING && hr_this_thread()->state != HR_MPI && (level == 0 || level == 1))
        hr_window_pause(level == 0);
    return real(level, more[0], more[1], more[2], more[3]);
}

#define WORLD_WRAPPERS(prefix)                                                                     \
    static int prefix##_init_wrapper(int *count, char ***arguments) {                              \
        struct visit visit;                                                                        \
        bool first = begin_initialising(&visit);                                                   \
        return end_initialising(visit, first, HR_REAL(prefix, Init)(count, arguments));            \
    }                                                                                              \
    static int prefix##_init_thread_wrapper(int *count, char ***arguments, int required,           \
                                            int *provided) {                                       \
        struct visit visit;                                                                        \
        bool first = begin_initialising(&visit);                                                   \
        int result = HR_REAL(prefix, Init_thread)(count, arguments, required, provided);           \
        return end_initialising(visit, first, result);                                             \
    }                                                                                              \
    static int prefix##_finalize_wrapper(void) {                                                   \
        struct visit visit;                                                                        \
        bool from_spool = begin_finalising(&visit);                                                \
        return end_finalising(visit, from_spool, HR_REAL(prefix, Finalize)());                     \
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
/* Ranks need not all start a session, so nothing collective can be done in one. */
static int end_session_init(struct visit visit, bool first, int result,
                            const MPI_Session *session) {
    MPI_Group group;
    open_models += result == MPI_SUCCESS && visit.resumed != HR_MPI;
    if (first && result == MPI_SUCCESS &&
        PMPI_Group_from_session_pset(*session, "mpi://WORLD", &group) == MPI_SUCCESS)
        start(group, false, false);
    leave_mpi(visit);
    return result;
}

#define SESSION_WRAPPERS(prefix)                                                                   \
    static int prefix##_session_init_wrapper(MPI_Info info, MPI_Errhandler handler,                \
                                             MPI_Session *session) {                               \
        struct visit visit;                                                                        \
        bool first = begin_initialising(&visit);                                                   \
        int result = HR_REAL(prefix, Session_init)(info, handler, session);                        \
        return end_session_init(visit, first, result, session);                                    \
    }                                                                                              \
    static int prefix##_session_finalize_wrapper(MPI_Session *session) {                           \
        struct visit visit;                                                                        \
        bool from_spool = begin_finalising(&visit);                                                \
        return end_finalising(visit, from_spool, HR_REAL(prefix, Session_finalize)(session));      \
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
        HR_STORE(slots[entry], targets[entry]);
}

void hr_mpi_attach(void *const real[HR_ENTRY_COUNT], void *forwarder_slots[HR_ENTRY_COUNT]) {
    memcpy(hr_real_functions, real, sizeof hr_real_functions);
    slots = forwarder_slots;
    route(false);
}
