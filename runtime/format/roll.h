/* The roll call in a spool, by which ranks learn without a message who else has come.
 *
 * Each rank appends a record to its node's file `roll-<node>` when it joins, and another when it
 * leaves. Two empty files serve as tokens, since only one process can succeed in renaming or
 * removing a file, and neither needs a lock or free space:
 *
 *   undecided   becomes `together` if all ranks will write the profile together, or else is removed
 *   unclaimed   is removed by the one process that makes the profile from the spool
 *
 * Whoever decides also marks the token by its size, for ranks that hold it open. Should the spool
 * be deleted, they can then still tell what was decided, if anything.
 *
 * Nothing here allocates. */
#ifndef HR_FORMAT_ROLL_H
#define HR_FORMAT_ROLL_H

#include "runtime/format/spool.h"

/* On what a rank would write the profile together with the others. Zeroed, it will not. */
struct hr_terms {
    int64_t willing;
    uint64_t collectives;    /* The same in all ranks. */
    int64_t message_balance; /* Sums to 0 over the ranks. */
};

struct hr_attendance {
    int64_t joined, left;
    struct hr_terms terms; /* Of those who have left: willing only if all are, and agree. */
    int failure;           /* Why the roll could not be read, as an errno. */
};

enum hr_verdict { HR_UNDECIDED, HR_TOGETHER, HR_APART, HR_SPOOL_DELETED };

/* Whether a rank has joined before, which shows that the folder is an earlier run's. Other nodes
 * are read only if the roll is older than `start_unix_s`. */
bool hr_roll_lists(const char *folder, const char *node, int rank, double start_unix_s);

/* For the process that made the folder, once. These three set errno. */
bool hr_roll_open(const struct hr_spool *spool);
bool hr_roll_join(const struct hr_spool *spool, int rank);
bool hr_roll_leave(const struct hr_spool *spool, int rank, struct hr_terms terms);

/* Whether all ranks that have joined have also left. Only then is `all` complete. Most callers read
 * nothing but their own node's file. */
bool hr_roll_all_left(const struct hr_spool *spool, struct hr_attendance *all);

/* Has no effect once there is a verdict. */
void hr_roll_decide(const struct hr_spool *spool, enum hr_verdict verdict);

/* Opens the token of the verdict, for hr_roll_verdict. The caller closes it, unless it is -1. */
int hr_roll_watch(const struct hr_spool *spool);

/* Without a `token`, a deleted spool reads as HR_APART. With one, any verdict may read as
 * HR_SPOOL_DELETED for a moment. */
enum hr_verdict hr_roll_verdict(const struct hr_spool *spool, int token);

/* True for the first caller. */
bool hr_roll_claim(const struct hr_spool *spool);

bool hr_is_roll_file(const char *name);

#endif
