/* The file in which a program announces the code that it generates: /tmp/perf-PID.map, with lines
 * of a start, a size and a name. Guarded by hr_modules_lock. */
#ifndef HR_PERF_MAP_H
#define HR_PERF_MAP_H

#include "runtime/base/base.h"

/* Reads what the file has gained, and returns whether that was anything. Takes the lock itself. */
bool hr_perf_map_catch_up(void);

/* Whether the process has written one. Needs no lock; safe in a signal handler. */
bool hr_perf_map_exists(void);

/* The address from named_code.h for the last whole line that covers an address, or 0. */
uintptr_t hr_perf_map_name(uintptr_t address);

/* The same for a last line that has no end yet, and whose name may still grow. */
uintptr_t hr_perf_map_unfinished_name(uintptr_t address);

/* A note on why the file may have left code without a name, or NULL. */
const char *hr_perf_map_trouble(void);

#endif
