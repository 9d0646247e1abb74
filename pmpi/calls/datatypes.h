/* Sizes of datatypes, without harm from a handle that is invalid or freed.
 *
 * Before a call, a handle may be invalid, and a query of ours would call the program's error
 * handler. After it, another thread or a callback may have freed the type. So we note sizes at
 * commit, and ask MPI about other types only after a successful call, and only if nothing under
 * that handle has been freed since the call began. */
#ifndef HR_PMPI_DATATYPES_H
#define HR_PMPI_DATATYPES_H

#include "runtime/api.h"

#include <mpi.h>

enum { HR_CACHED_TYPE_BITS = 7 };

/* An entry of a thread's cache. It holds while no type has been freed. */
struct hr_cached_type {
    MPI_Datatype type;
    uint64_t types_freed;
    int64_t size;
};

/* Counts freed types from 1: after one, a handle may mean another. */
extern __attribute__((visibility("hidden"))) uint64_t hr_types_freed;

/* Forgets all types, whose handles mean nothing once MPI has ended. */
void hr_datatypes_start(void);

/* After a successful call that gives the program a type to use, and before one that frees it. */
void hr_note_type(MPI_Datatype type);
void hr_forget_type(const MPI_Datatype *type);

/* The size of a type that a successful call has used. `types_freed` is hr_types_freed from before
 * that call. Fills `cached` unless it is NULL. */
int64_t hr_look_up_type(MPI_Datatype type, uint64_t types_freed, struct hr_cached_type *cached);

#endif
