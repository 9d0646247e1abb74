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

/* What the kernel would say that a thread does, in any state. */
enum hr_activity {
    HR_COMPUTES,
    HR_FAULTS,
    HR_CALLS_SYSTEM,
    HR_IS_BLOCKED, /* The only one that takes no CPU time. */
    HR_ACTIVITY_COUNT
};

/* What a system call is for. */
enum hr_call_family {
    HR_CALL_OTHER,
    HR_CALL_READ,
    HR_CALL_WRITE,
    HR_CALL_SYNC,
    HR_CALL_METADATA, /* Opens, closes, examines, renames or removes. */
    HR_CALL_MEMORY,
    HR_CALL_SLEEP,
    HR_CALL_FUTEX,
    HR_CALL_POLL,
    HR_CALL_CHILD,
    HR_CALL_FAMILY_COUNT
};

enum hr_file_kind { HR_FILE_STORED, HR_FILE_PIPE, HR_FILE_SOCKET, HR_FILE_DEVICE, HR_FILE_KINDS };

/* What a row of /contexts is. Only the first two have an address. */
enum hr_context_kind {
    HR_CONTEXT_ADDRESS,
    HR_CONTEXT_FUNCTION,   /* Rare addresses, moved to the start of their function. */
    HR_CONTEXT_CUT,        /* Outermost: the callers of the next frame are unknown. */
    HR_CONTEXT_RECURSION,  /* Frames are left out, each of which is further in on this path too. */
    HR_CONTEXT_RARE_CALLS, /* Innermost: callees that were too rare to keep apart. */
    HR_CONTEXT_FORK,       /* Between the path of a fork and the whole stack of a worker. */
    HR_CONTEXT_KIND_COUNT
};

/* What sets the lowest limit on a rank's memory. */
enum hr_limit_kind {
    HR_LIMIT_NODE,
    HR_LIMIT_SLURM,
    HR_LIMIT_CGROUP,
    HR_LIMIT_ULIMIT,
    HR_LIMIT_KIND_COUNT
};

/* Who started a thread. */
enum hr_role {
    HR_ROLE_MAIN,
    HR_ROLE_PROGRAM,
    HR_ROLE_OPENMP,
    HR_ROLE_MPI,
    HR_ROLE_GPU,           /* Only in a profile: while it runs, it passes for the program's. */
    HR_ROLE_OPENMP_HELPER, /* In no team of the program's: it sleeps until a task comes. */
    HR_ROLE_COUNT
};

/* What a note means for the figures. */
enum hr_note_effect {
    HR_NOTE_UNSTATED,    /* Or -1, in a profile that lacks the column. */
    HR_NOTE_EXPLAINS,    /* What it is about is marked as unknown in the tables themselves. */
    HR_NOTE_HIDES_WAITS, /* Thread states take waits for work, so efficiencies are unknown. */
};

/* What a row of /source_files rests on. Only two of these come with a checksum. */
enum hr_source_evidence {
    HR_SOURCE_UNREAD,
    HR_SOURCE_BY_COMPILER,
    HR_SOURCE_AS_FOUND, /* When the profile was written, and nothing spoke against it. */
    HR_SOURCE_NEWER,    /* Than the binary, or for a script than the start of the run. */
    HR_SOURCE_MISFIT,   /* Its functions were not on the lines that the binary gives them. */
};

/* The shape of /registers, whose words are in register_words.h. Samples are kept in bursts, each
 * from a sequence number that is a multiple of its length. */
enum { HR_ROW_WORDS = 12, HR_BURST = 4 };

enum { HR_SIZE_BINS = 16, HR_MAX_COUNTERS = 8 };

/* "useful", "mpi" and so on. */
extern const char *const hr_state_names[HR_STATE_COUNT];

/* Whose count a counter is. */
enum hr_counter_scope { HR_COUNTS_THREAD, HR_COUNTS_PROCESS, HR_COUNTS_NODE };

#endif
