/* Lists a folder for a save. opendir calls malloc; see heap.h. */
#ifndef HR_FORMAT_FOLDER_H
#define HR_FORMAT_FOLDER_H

#include <dirent.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Starts as {.folder = descriptor}. `size` ends below 0 if the folder could not be read. */
struct hr_listing {
    int folder;
    long size, next;
    _Alignas(struct dirent64) char entries[1 << 15];
};

/* NULL at the end. */
static inline const char *hr_next_name(struct hr_listing *listing) {
    if (listing->next >= listing->size) {
        listing->size =
            syscall(SYS_getdents64, listing->folder, listing->entries, sizeof listing->entries);
        listing->next = 0;
    }
    if (listing->size <= 0)
        return NULL;
    const struct dirent64 *entry = (const struct dirent64 *)(listing->entries + listing->next);
    listing->next += entry->d_reclen;
    return entry->d_name;
}

#endif
