/* Finds and ends what a stopped command leaves behind. A signal to its process group is not enough:
 * a script dies before its mpirun does, and ranks have groups of their own. */
#ifndef HR_POSTPROC_LAUNCH_SWEEP_ORPHANS_H
#define HR_POSTPROC_LAUNCH_SWEEP_ORPHANS_H

#include <glib.h>
#include <sys/types.h>

/* From now on, a descendant whose parent dies becomes our child. Returns the children that we have
 * already, such as a shell's `> >(tee log)`, as an array of pid_t that the caller frees. */
GArray *hr_adopt_orphans(void);

/* Asks every child but the `earlier` ones to end, and kills those left after `grace_s`. The
 * process group `asked_group`, unless that is 0, has been asked already. */
void hr_end_orphans(const GArray *earlier, pid_t asked_group, unsigned grace_s);

#endif
