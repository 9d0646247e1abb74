/* What a thread can be doing. docs/metrics.md defines the states; files store their numbers. */
#ifndef HR_FORMAT_STATES_H
#define HR_FORMAT_STATES_H

enum hr_state {
    HR_USEFUL,
    HR_MPI,
    HR_MPI_IDLE,
    HR_OMP_IMBALANCE,
    HR_OMP_OVERHEAD,
    HR_LOCK,
    HR_IDLE,
    HR_STATE_COUNT
};

/* Who started a thread. */
enum hr_role { HR_ROLE_MAIN, HR_ROLE_PROGRAM, HR_ROLE_OPENMP, HR_ROLE_MPI, HR_ROLE_COUNT };

/* What a note means for the figures. */
enum hr_note_effect {
    HR_NOTE_UNSTATED,    /* Or -1, in a profile that lacks the column. */
    HR_NOTE_EXPLAINS,    /* What it is about is marked as unknown in the tables themselves. */
    HR_NOTE_HIDES_WAITS, /* Thread states take waits for work, so efficiencies are unknown. */
};

enum { HR_SIZE_BINS = 16, HR_MAX_COUNTERS = 8 };

/* "useful", "mpi" and so on. */
extern const char *const hr_state_names[HR_STATE_COUNT];

/* Whose count a counter is. */
enum hr_counter_scope { HR_COUNTS_THREAD, HR_COUNTS_PROCESS, HR_COUNTS_NODE };

#endif
