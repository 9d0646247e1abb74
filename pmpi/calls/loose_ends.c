#include "pmpi/calls/loose_ends.h"

#include "pmpi/calls/sites.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

uint64_t hr_begun_on_world;
bool hr_has_cancelled;

static int64_t cancelled;

static pthread_mutex_t attribute_lock = PTHREAD_MUTEX_INITIALIZER;
static struct attribute {
    int key;
    const void *set_by; /* NULL in an unused entry. */
} attributes[32];
static bool has_unlisted_attribute;

static struct attribute *entry_for(int key) {
    struct attribute *unused = NULL;
    for (struct attribute *entry = attributes; entry < attributes + HR_LENGTH(attributes); entry++)
        if (!entry->set_by)
            unused = entry;
        else if (entry->key == key)
            return entry;
    return unused;
}

static void set_entry(int key, const void *set_by) {
    pthread_mutex_lock(&attribute_lock);
    struct attribute *entry = entry_for(key);
    if (entry)
        *entry = (struct attribute){key, set_by};
    else if (set_by)
        has_unlisted_attribute = true;
    pthread_mutex_unlock(&attribute_lock);
}

void hr_note_set_attr(MPI_Comm comm, int key, const void *caller) {
    bool by_mpi_itself = hr_self && hr_self->state == HR_MPI;
    if (comm == MPI_COMM_SELF && !by_mpi_itself)
        set_entry(key, caller);
}

void hr_note_delete_attr(MPI_Comm comm, int key) {
    if (comm == MPI_COMM_SELF)
        set_entry(key, NULL);
}

void hr_note_cancel(void) { __atomic_add_fetch(&cancelled, 1, __ATOMIC_RELAXED); }

/* HDF5's callback only closes files, which have communicators of their own. */
static bool is_in_hdf5(const void *address) {
    Dl_info module;
    return dladdr(address, &module) &&
           strncmp(basename(module.dli_fname), "libhdf5", strlen("libhdf5")) == 0;
}

bool hr_finalize_calls_program(void) {
    struct attribute listed[HR_LENGTH(attributes)];
    /* A signal handler that finalises may have interrupted the holder. */
    if (pthread_mutex_trylock(&attribute_lock) != 0)
        return true;
    memcpy(listed, attributes, sizeof listed);
    bool calls = has_unlisted_attribute;
    pthread_mutex_unlock(&attribute_lock);
    for (size_t i = 0; i < HR_LENGTH(listed); i++)
        calls |= listed[i].set_by && !is_in_hdf5(listed[i].set_by);
    return calls;
}

int64_t hr_message_balance(void) {
    /* A receive counts once it is posted. If what was cancelled was a send, this errs safely. */
    int64_t balance = HR_LOAD(cancelled);
    HR_EACH_SLOT(slot) {
        const struct hr_mpi_thread *mpi = HR_ACQUIRE(slot->record.mpi);
        if (!mpi)
            continue;
        balance += HR_LOAD(mpi->other_peers.messages) - HR_LOAD(mpi->receives);
        for (size_t i = 0; i < HR_ACQUIRE(mpi->peer_count); i++)
            balance += HR_LOAD(mpi->peers[i].messages);
    }
    return balance;
}
