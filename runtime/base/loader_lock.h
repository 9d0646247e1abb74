/* A child of fork inherits the lock of dl_iterate_phdr from any thread that was in dlopen, dlclose
 * or that function. The program's dlsym and lazy binding do not take it, but our look-ups do. */
#ifndef HR_LOADER_LOCK_H
#define HR_LOADER_LOCK_H

/* Before fork. Takes no lock. */
void hr_find_loader_lock(void);

/* In the child, while it has one thread. */
void hr_free_inherited_loader_lock(void);

#endif
