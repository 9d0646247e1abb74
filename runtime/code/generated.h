/* Names for addresses in no module, from the perf map file. The file may announce code long after
 * it first ran, so an address that has no name yet gets a stand-in, which a snapshot replaces. */
#ifndef HR_GENERATED_H
#define HR_GENERATED_H

#include "runtime/base/base.h"
#include "runtime/format/profile.h"

/* An address from named_code.h, or 0. The caller holds hr_modules_lock. */
uintptr_t hr_name_generated_code(uintptr_t address);

/* For an address in no module: whether the file is likely to name it. Safe in a signal handler. */
bool hr_may_be_generated(uintptr_t address);

/* These two take that lock themselves. The second is for when /samples and /contexts are full. */
void hr_generated_code_catch_up(void);
void hr_replace_stand_ins(struct hr_profile *profile);

#endif
