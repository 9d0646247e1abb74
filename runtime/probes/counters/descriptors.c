#include "runtime/probes/counters/descriptors.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <unistd.h>

/* A sixteenth of this is enough. High numbers cost the kernel a long table, which fork copies. */
enum { AMPLE_LIMIT = 32768 };

static rlim_t held_within_limit;

/* The kernel applies the soft limit only as a descriptor is made, so it is raised for that one
 * call. Most of the room up to the hard limit stays free, for a program that raises its own. */
static int copy_beyond_limit(int number, struct rlimit limit) {
    if (limit.rlim_cur >= AMPLE_LIMIT || limit.rlim_cur >= limit.rlim_max)
        return -1;
    rlim_t room = limit.rlim_max / 8 < AMPLE_LIMIT ? limit.rlim_max / 8 : AMPLE_LIMIT;
    struct rlimit raised = {limit.rlim_cur + room, limit.rlim_max}, programs, found;
    if (raised.rlim_cur > limit.rlim_max)
        raised.rlim_cur = limit.rlim_max;
    if (prlimit(0, RLIMIT_NOFILE, &raised, &programs) != 0)
        return -1;
    int copy = fcntl(number, F_DUPFD_CLOEXEC, (int)limit.rlim_cur);
    /* If another thread set a limit meanwhile, that one holds. */
    if (prlimit(0, RLIMIT_NOFILE, &programs, &found) == 0 && found.rlim_cur != raised.rlim_cur)
        setrlimit(RLIMIT_NOFILE, &found);
    return copy;
}

/* The numbers below FD_SETSIZE are the only ones that the program can pass to select. */
static int copy_within_limit(int number, rlim_t limit) {
    rlim_t share = limit / 16;
    if (held_within_limit >= share)
        return -1;
    return fcntl(number, F_DUPFD_CLOEXEC,
                 limit - share < FD_SETSIZE ? (int)(limit - share) : FD_SETSIZE);
}

bool hr_descriptor_move_away(int number, struct hr_descriptor *moved) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    *moved = (struct hr_descriptor){.number = copy_beyond_limit(number, limit)};
    if (moved->number < 0) {
        moved->number = copy_within_limit(number, limit.rlim_cur);
        moved->within_limit = moved->number >= 0;
    }
    held_within_limit += moved->within_limit;
    close(number);
    return moved->number >= 0;
}

void hr_descriptor_release(struct hr_descriptor descriptor) {
    held_within_limit -= descriptor.within_limit;
}

void hr_descriptors_make_room(void) {
    struct hr_descriptor moved;
    int any = open("/", O_PATH | O_CLOEXEC);
    if (any < 0 || !hr_descriptor_move_away(any, &moved))
        return;
    close(moved.number);
    hr_descriptor_release(moved);
}
