/* When a rank saves. These are pure functions of the time since the ranks left MPI_Init together,
 * so ranks agree without a message.
 *
 * Snapshots are taken at round times, the same on all ranks. Their figures then cover the same part
 * of the run, and ranks that wait for each other are all held up at once, not one after another.
 * Only the writes are staggered. */
#ifndef HR_FORMAT_SAVE_SCHEDULE_H
#define HR_FORMAT_SAVE_SCHEDULE_H

#include <stdbool.h>
#include <stddef.h>

/* The budget of a whole job, of which each rank has an equal share. */
enum { HR_JOB_WRITES_PER_S = 5000, HR_JOB_BYTES_PER_S = 100000000 };

/* A few ranks show this often that the job is running, however seldom it saves. */
enum { HR_HEARTBEAT_S = 4 };

/* Starts with zeros after the first three. */
struct hr_schedule {
    int rank, ranks;
    double interval_s; /* As the site set it: 0 to go by the run's age, INFINITY for never. */

    double saved_s;       /* The last snapshot. */
    double paid_s;        /* When the rank's share of the budget has covered that. */
    double moved_s;       /* When the program was last seen to make progress. */
    double usual_stall_s; /* How long it has lately stood still, and then gone on. */
};

/* When the next snapshot is due. An urgent one waits only for the budget. */
double hr_next_snapshot_s(const struct hr_schedule *schedule, bool is_urgent);

/* Books a snapshot, and returns when its `bytes` are to be written. */
double hr_book_snapshot(struct hr_schedule *schedule, double now_s, size_t bytes);

/* Without calls of this the rank seems to hang, and saves sooner. */
void hr_book_progress(struct hr_schedule *schedule, double now_s);

bool hr_keeps_heartbeat(const struct hr_schedule *schedule);

#endif
