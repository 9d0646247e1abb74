#include "postproc/analysis/run/free_team.h"

#include "postproc/analysis/run/useful_time.h"

#include <math.h>
#include <string.h>

/* The same work takes this much more or less CPU time when its caches and core are shared. */
static const double CPU_TIME_ERROR = 0.06;
/* Serial code may have had a core this much less often than the rest of its thread's work. */
static const double LEAST_SERIAL = 0.75;

static double outside_mpi_s(const struct hr_run_thread *thread) {
    return fmax(thread->rank->span_s - thread->state_s[HR_MPI] - thread->state_s[HR_MPI_IDLE], 0);
}

/* Its waits for a core outside useful time are taken to divide as its other waits do. */
static double wake_s(const struct hr_run_thread *thread, double delay_s, double in_waits_s) {
    double waits_s = thread->rank->span_s - thread->state_s[HR_USEFUL];
    return waits_s > 0 ? fmax(hr_core_wait_s(thread) - delay_s, 0) * in_waits_s / waits_s : 0;
}

static struct hr_worker worker_of(const struct hr_run_model *run,
                                  const struct hr_run_thread *thread) {
    struct hr_useful_time time = hr_useful_time_of(run, thread);
    double useful_s = thread->state_s[HR_USEFUL], delay_s = fmax(time.core_wait_s, 0);
    /* Only samples tell the CPU time of work from that of spinning. */
    double spun_s = fmin(fmax(hr_row_of(thread).cpu_s - time.cpu_s, 0), time.cpu_s);
    double error_s = CPU_TIME_ERROR * time.cpu_s + 0.5 * sqrt(spun_s * run->sample_weight_s);
    return (struct hr_worker){
        .work_s = useful_s - delay_s,
        .measured_s = useful_s,
        .wake_s = wake_s(thread, delay_s, fmax(outside_mpi_s(thread) - useful_s, 0)),
        .error_s = fmin(error_s, 0.5 * fmax(hr_core_wait_s(thread), 0))};
}

/* A thread that runs alone may be slowed less than a team is. So the main thread's work beyond the
 * others' is serial, as far as the measured time allows. */
static double serial_work_s(const struct hr_worker *workers, size_t count, double serial_s) {
    if (count < 2 || serial_s <= 0 || workers[0].measured_s <= 0)
        return 0;
    double others_s = 0, even_s = serial_s * workers[0].work_s / workers[0].measured_s;
    for (size_t i = 1; i < count; i++)
        others_s += workers[i].work_s / (double)(count - 1);
    return fmin(fmax(workers[0].work_s - others_s, LEAST_SERIAL * even_s), serial_s);
}

/* Deals `seconds` out to the states in proportion to what is left of their measured times, and no
 * further. Returns the rest. */
static double deal_out(double seconds, unsigned states, const double *measured_s, double *free_s) {
    double room_s[HR_STATE_COUNT] = {0}, all_room_s = 0;
    for (int state = 0; state < HR_STATE_COUNT; state++)
        if (states >> state & 1)
            all_room_s += room_s[state] = fmax(measured_s[state] - free_s[state], 0);
    double dealt_s = fmax(fmin(seconds, all_room_s), 0);
    for (int state = 0; dealt_s > 0 && state < HR_STATE_COUNT; state++)
        free_s[state] += dealt_s * room_s[state] / all_room_s;
    return fmax(seconds - dealt_s, 0);
}

/* What a thread waits for, in the order in which its time is given to that. */
struct waits {
    double serial_s, busiest_s, turns_s;
};

static void set_states(const struct hr_run_thread *thread, double useful_s, double outside_s,
                       struct waits waits, double *free_s) {
    enum { FOR_OTHERS = 1 << HR_OMP_IMBALANCE | 1 << HR_LOCK };
    bool in_team = hr_row_of(thread).team_member;
    double left_s = fmax(outside_s - useful_s, 0);
    memset(free_s, 0, sizeof thread->state_s);
    free_s[HR_USEFUL] = useful_s;
    left_s -= free_s[HR_IDLE] = fmin(waits.serial_s, left_s);
    double turns_s = fmin(waits.turns_s, fmax(left_s - waits.busiest_s, 0));
    left_s = deal_out(left_s - turns_s, FOR_OTHERS | (in_team ? 0 : 1 << HR_IDLE), thread->state_s,
                      free_s);
    left_s += deal_out(turns_s, FOR_OTHERS | 1 << HR_OMP_OVERHEAD, thread->state_s, free_s);
    /* A thread with little work and a busy core may have been seen to wait less than it would. */
    free_s[in_team ? HR_OMP_IMBALANCE : HR_LOCK] +=
        deal_out(left_s, 1 << HR_IDLE, thread->state_s, free_s);
}

/* What a team's locks would cost if its waits for them are its own. Those who get a lock first wait
 * as long again at the barrier. */
static double queueing_s(const struct hr_run_rank *rank, const size_t *slots, size_t count) {
    double lock_s = 0;
    for (size_t i = 0; i < count; i++) {
        const struct hr_run_thread *thread = &rank->threads[slots[i]];
        if (hr_row_of(thread).team_member)
            lock_s += thread->state_s[HR_LOCK] * hr_share_on_core(thread);
    }
    return 2 * lock_s / (double)count;
}

struct hr_free_team hr_free_the_team(const struct hr_run_model *run, const struct hr_run_rank *rank,
                                     double serial_s, struct hr_run_thread *free_threads) {
    g_autofree struct hr_worker *workers = g_new(struct hr_worker, rank->thread_count);
    g_autofree size_t *slots = g_new(size_t, rank->thread_count);
    struct hr_worker whole = {0};
    size_t count = 0;
    for (size_t slot = 0; slot < rank->thread_count; slot++) {
        const struct hr_run_thread *thread = &rank->threads[slot];
        if (!hr_enters_efficiencies(run, thread))
            continue;
        struct hr_worker worker = workers[count] = worker_of(run, thread);
        slots[count++] = slot;
        whole.measured_s = fmax(whole.measured_s, outside_mpi_s(thread));
        whole.error_s = fmax(whole.error_s, worker.error_s);
        whole.wake_s += wake_s(thread, worker.measured_s - worker.work_s, thread->state_s[HR_MPI]);
    }
    if (count == 0 || whole.measured_s <= 0)
        return (struct hr_free_team){whole, 0};
    double alone_s = slots[0] == 0 ? serial_work_s(workers, count, serial_s) : 0;
    double alone_delay_s = alone_s > 0 ? serial_s - alone_s : 0;
    workers[0].work_s -= alone_s;
    workers[0].measured_s -= alone_s + alone_delay_s;
    double busiest_s = hr_level_work(workers, count);
    struct hr_turns turns = hr_own_turns(workers, count, whole.measured_s - alone_s - alone_delay_s,
                                         busiest_s, INFINITY);
    whole.work_s = alone_s + busiest_s + turns.certain_s;
    for (size_t i = 0; i < count; i++) {
        const struct hr_run_thread *thread = &rank->threads[slots[i]];
        struct waits waits = {i ? alone_s : 0, busiest_s - workers[i].work_s, turns.certain_s};
        /* A thread that makes the rank's MPI calls has less time outside them. */
        double in_mpi_s =
            thread->state_s[HR_MPI] > 0 ? whole.measured_s - outside_mpi_s(thread) : 0;
        set_states(thread, workers[i].work_s + (i ? 0 : alone_s),
                   whole.work_s * (1 - in_mpi_s / whole.measured_s), waits,
                   free_threads[slots[i]].state_s);
    }
    double uneven_s = 0;
    for (size_t i = 0; i < count; i++)
        uneven_s += (busiest_s - workers[i].work_s) / (double)count;
    double likely_s = fmax(turns.likely_s, queueing_s(rank, slots, count) - 2 * uneven_s);
    return (struct hr_free_team){whole, likely_s - turns.certain_s};
}
