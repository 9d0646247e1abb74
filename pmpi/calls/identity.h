/* Names for communicators that all members derive alike, with no message. 0 is no name. Two
 * communicators share a name only if their 64-bit hashes collide. */
#ifndef HR_PMPI_IDENTITY_H
#define HR_PMPI_IDENTITY_H

#include <mpi.h>
#include <stdint.h>

enum { HR_WORLD_ID = 1 };

/* For a constructor that all members of the parent call, so that they agree on its `number` there.
 * The children of one call have no member in common, so their first ranks tell them apart. */
uint64_t hr_id_by_descent(uint64_t parent_id, int64_t number, MPI_Group members, MPI_Group world);

/* For a constructor that only the new members call. They agree on how often they have called it
 * with the same members and `tag`. */
uint64_t hr_id_by_members(uint64_t tag, MPI_Group members, MPI_Group world);

#endif
