/* Makes the folders on the way to a profile.
 *
 * A *tree* is an output that the site's file names, or one whose folders come from patterns under a
 * folder that anyone can write in. There each user gets a folder that is closed to other users, and
 * all below it is readable, whatever the umask. So who may enter that one folder decides who sees
 * the profiles: its owner, and the group that a set-group-id folder above hands down, which is the
 * site's staff. No folder that exists is ever changed. */
#ifndef HR_FOLDERS_H
#define HR_FOLDERS_H

#include "runtime/format/spool.h"
#include "runtime/process/naming.h"

/* Sets `file_mode`, and may move both outputs to another folder: one that is not another user's, or
 * yesterday's. Every rank arrives at the same. Uses no malloc. */
bool hr_make_folders(struct hr_naming *naming, struct hr_error *error);

/* Whether that is likely to work, without making anything. */
bool hr_check_folders(const struct hr_naming *naming, struct hr_error *error);

/* Lets those read a new spool who may read its profile. */
void hr_share_spool(const struct hr_naming *naming, const struct hr_spool *spool);

#endif
