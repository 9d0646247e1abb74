/* A rank's time by call path, in bounded memory: a calling context tree. When it is full, rare
 * paths lose detail and then join their callers, so the time under every frame that is left stays
 * right. Guarded by hr_modules_lock. */
#ifndef HR_CONTEXT_TREE_H
#define HR_CONTEXT_TREE_H

#include "runtime/probes/paths/ring.h"
#include "runtime/threads/probe.h"

enum { HR_MAX_CONTEXTS = 8192, HR_MAX_PATH_TIMES = 8192 };

/* NULL without memory. Never freed. */
struct hr_context_tree *hr_context_tree_create(void);

/* `frames` are outermost first. The modules must be fresh. */
void hr_context_tree_add(struct hr_context_tree *tree, const struct hr_frames *frames,
                         const struct hr_path_event *event);

void hr_context_tree_clear(struct hr_context_tree *tree);

/* Fills /contexts, /path_times and /mpi_paths. `threads` has the row of /threads for each slot. */
void hr_context_tree_collect(const struct hr_context_tree *tree, const struct hr_snapshot *snapshot,
                             const int16_t *threads);

#endif
