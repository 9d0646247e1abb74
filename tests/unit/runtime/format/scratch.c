#include "tests/unit/runtime/format/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

int hr_enter_scratch(void **state) {
    *state = g_dir_make_tmp("headroom-test-XXXXXX", NULL);
    return *state ? chdir(*state) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int hr_leave_scratch(void **state) {
    g_autofree char *folder = *state;
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int hr_count_entries(const char *folder) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    int count = 0;
    while (entries && g_dir_read_name(entries))
        count++;
    return count;
}
