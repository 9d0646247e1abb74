/* Finds the OpenMP runtime that a call was meant for. Python's packages each load a private copy,
 * and a region that went to another copy than its body's calls would give wrong results. */
#ifndef HR_OMP_LIBRARIES_H
#define HR_OMP_LIBRARIES_H

#include "runtime/api.h"

/* The versions of the lock functions that gcc's programs and clang's are linked to. */
#define HR_GNU_LOCKS "OMP_3.0"
#define HR_LLVM_LOCKS "VERSION"

enum hr_omp_entry {
#define HR_REGION(name, arity) HR_ENTRY_##name,
#define HR_SPLIT_REGION(name, arity) HR_ENTRY_##name,
#define HR_OTHER(name) HR_ENTRY_##name,
#define HR_TASK(name, arity) HR_ENTRY_##name,
#define HR_BARRIER(name) HR_ENTRY_##name,
#define HR_GNU_WAIT(name, arity, state) HR_ENTRY_##name,
#define HR_LLVM_WAIT(name, arity, state) HR_ENTRY_##name,
#define HR_LOCK_WAIT(name) HR_ENTRY_##name,
#define HR_LOCK_TEST(name) HR_ENTRY_##name, HR_ENTRY_llvm_##name,
#include "omp/entry_points.def"
    HR_OMP_ENTRY_COUNT
};

struct hr_omp_library {
    bool is_gnu; /* Otherwise OMPT measures it, although it has the GOMP_ names too. */
    int (*thread_number)(void), (*team_size)(void), (*max_threads)(void), (*level)(void);
    int (*device_count)(void); /* NULL before gcc 4.9. */
    void *entries[HR_OMP_ENTRY_COUNT];
};

/* The GOMP_ and omp_ names, which every runtime has, and the __kmpc_ names, which libgomp lacks. In
 * a process with both runtimes, the two families may lead to different libraries. */
enum hr_omp_family { HR_COMMON_NAMES, HR_LLVM_NAMES, HR_OMP_FAMILIES };

/* Set if the program was linked with a runtime: all calls of that family then go there. */
extern const struct hr_omp_library *hr_linked_omp_libraries[HR_OMP_FAMILIES];

const struct hr_omp_library *hr_find_omp_library(enum hr_omp_family family, const void *caller);

/* `caller` is any address in the calling module. Never NULL. */
HR_INLINE const struct hr_omp_library *hr_omp_library_of(enum hr_omp_family family,
                                                         const void *caller) {
    const struct hr_omp_library *linked = HR_ACQUIRE(hr_linked_omp_libraries[family]);
    return HR_UNLIKELY(!linked) ? hr_find_omp_library(family, caller) : linked;
}

/* For an entry point that the library lacks: one of a newer runtime, or a program's own stub. */
void *hr_find_omp_entry(enum hr_omp_entry entry, const void *caller);

/* The library of the region that the thread is in, for tail calls, whose caller is unknown. */
extern HR_THREAD_LOCAL const struct hr_omp_library *hr_current_omp_library;

#endif
