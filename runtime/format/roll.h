/* The roll call in a spool, by which ranks learn without a message who else has come.
 *
 * Each rank appends a record to its node's file `roll-<node>` when it joins, and another when it
 * leaves. Two empty files serve as tokens, since only one process can succeed in renaming or
 * removing a file, and neither needs a lock or free space:
 *
 *   undecided   becomes `together` if all ranks will write the profile together, or else is removed
 *   unclaimed   is removed by the one process that makes the profile from the spool
 *
 * Nothing here allocates. */
#ifndef HR_FORMAT_ROLL_H
#define HR_FORMAT_ROLL_H

#include "runtime/format/spool.h"

/* The terms of a rank that will enter no collective. */
enum { HR_UNWILLING = 0 };

struct hr_attendance {
    int64_t joined, left;
    uint64_t terms; /* On which all who have left agree, or else HR_UNWILLING. */
};

enum hr_verdict { HR_UNDECIDED, HR_TOGETHER, HR_APART };

/* Whether a rank has joined before, which shows that the folder is an earlier run's. */
bool hr_roll_lists(const char *folder, const char *node, int rank);

/* For the process that made the folder, once. These three set errno. */
bool hr_roll_open(const struct hr_spool *spool);
bool hr_roll_join(const struct hr_spool *spool, int rank);
bool hr_roll_leave(const struct hr_spool *spool, int rank, uint64_t terms);

/* Whether all ranks that have joined have also left. Only then is `all` complete. Most callers read
 * nothing but their own node's file. */
bool hr_roll_all_left(const struct hr_spool *spool, struct hr_attendance *all);

/* Has no effect once there is a verdict. */
void hr_roll_decide(const struct hr_spool *spool, enum hr_verdict verdict);
enum hr_verdict hr_roll_verdict(const struct hr_spool *spool);

/* True for the first caller. */
bool hr_roll_claim(const struct hr_spool *spool);

bool hr_is_roll_file(const char *name);

#endif
