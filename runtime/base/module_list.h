/* The loader's list of modules, and the lock that it holds during dl_iterate_phdr. */
#ifndef HR_MODULE_LIST_H
#define HR_MODULE_LIST_H

#include <link.h>

/* Makes sure that no forked child inherits the loader's lock, or a call of ours that is half done.
 */
void hr_module_list_start(void);

/* dl_iterate_phdr, for a caller that cannot be interrupted and holds no lock of ours. `visit` may
 * take those, and may call this or dl_iterate_phdr itself. */
int hr_each_module(int (*visit)(struct dl_phdr_info *, size_t, void *), void *argument);

#endif
