#include "runtime/base/own_descriptors.h"

#include "runtime/format/folder.h"

#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

struct side {
    sem_t turn;
    void (*work)(void *); /* NULL if the turn is an answer. */
    void *argument;
};

static struct side keeper, owner;
static HR_THREAD_LOCAL struct side *own_side;
static char keepers_folder[48];

static struct side *other_side(void) { return own_side == &keeper ? &owner : &keeper; }

static void work_until_answer(void) {
    for (;;) {
        while (sem_wait(&own_side->turn) != 0)
            continue;
        void (*work)(void *) = own_side->work;
        if (!work)
            return;
        own_side->work = NULL;
        work(own_side->argument);
        sem_post(&other_side()->turn);
    }
}

static void run_on(struct side *side, void (*work)(void *), void *argument) {
    if (!own_side || own_side == side) {
        work(argument);
        return;
    }
    side->work = work;
    side->argument = argument;
    sem_post(&side->turn);
    work_until_answer();
}

void hr_with_program_descriptors(void (*work)(void *), void *argument) {
    run_on(&keeper, work, argument);
}

void hr_with_own_descriptors(void (*work)(void *), void *argument) {
    run_on(&owner, work, argument);
}

void hr_prepare_keeper(void) {
    sem_init(&keeper.turn, 0, 0);
    sem_init(&owner.turn, 0, 0);
}

void hr_act_as_keeper(void) {
    own_side = &keeper;
    snprintf(keepers_folder, sizeof keepers_folder, "/proc/self/task/%d/fd/", gettid());
    sem_post(&owner.turn);
    work_until_answer();
}

void hr_dismiss_keeper(void) { sem_post(&keeper.turn); }

/* Before Linux 5.9 the table can only be copied. The copies would keep the program's pipes open. */
static bool leave_by_copying(void) {
    if (access("/proc/thread-self/fd", R_OK) != 0 || syscall(SYS_unshare, CLONE_FILES) != 0)
        return false;
    syscall(SYS_close, STDIN_FILENO); /* The table may be full. */
    struct hr_listing listing = {
        .folder =
            (int)syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/fd", O_RDONLY | O_DIRECTORY)};
    for (const char *name; (name = hr_next_name(&listing));) {
        long descriptor = strtol(name, NULL, 10);
        if (descriptor != listing.folder)
            syscall(SYS_close, descriptor);
    }
    syscall(SYS_close, listing.folder);
    return true;
}

void hr_take_own_descriptors(void) {
    while (sem_wait(&owner.turn) != 0)
        continue;
    if (hr_start_empty_table() || leave_by_copying())
        own_side = &owner;
}

bool hr_has_own_descriptors(void) { return own_side == &owner; }

const char *hr_program_descriptors_folder(void) {
    return hr_has_own_descriptors() ? keepers_folder : "/proc/thread-self/fd/";
}
