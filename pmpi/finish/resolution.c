#include "pmpi/finish/resolution.h"

#include "runtime/format/pack.h"
#include "runtime/format/publish.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *run_helper(void *argument) {
    static const char *const arguments[] = {"headroom/headroom-resolve", NULL};
    struct hr_resolution *resolution = argument;
    resolution->ran =
        hr_helper_run(arguments, resolution->request, resolution->result, &resolution->error);
    return NULL;
}

void hr_resolution_start(struct hr_resolution *resolution, const struct hr_profile *tables) {
    size_t size = 0;
    void *packed = hr_pack(tables, false, &size);
    *resolution = (struct hr_resolution){0};
    resolution->request = memfd_create("headroom", MFD_CLOEXEC);
    resolution->result = memfd_create("headroom", MFD_CLOEXEC);
    if (!packed || resolution->request < 0 || resolution->result < 0 ||
        !hr_write_at(resolution->request, packed, size, 0))
        hr_fail(&resolution->error, "%s", strerror(errno));
    else if (hr_start_own_thread(&resolution->waiter, run_helper, resolution) == 0)
        resolution->has_waiter = true;
    else
        run_helper(resolution);
    free(packed);
}

static bool read_result(struct hr_resolution *resolution, struct hr_profile *resolved) {
    off_t size = lseek(resolution->result, 0, SEEK_END);
    void *packed = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, resolution->result, 0);
    if (packed == MAP_FAILED)
        return hr_fail(&resolution->error, "headroom-resolve gave no result");
    bool unpacked = hr_unpack(packed, (size_t)size, resolved, &resolution->error);
    munmap(packed, (size_t)size);
    return unpacked;
}

bool hr_resolution_finish(struct hr_resolution *resolution, struct hr_profile *tables) {
    struct hr_profile resolved = {0};
    if (resolution->has_waiter)
        pthread_join(resolution->waiter, NULL);
    if (resolution->ran && read_result(resolution, &resolved)) {
        hr_profile_free(tables);
        *tables = resolved;
    } else {
        hr_profile_free(&resolved);
        hr_fail(&resolution->error, "Addresses have no names: %s", resolution->error.message);
        hr_profile_note(tables, HR_NOTE_EXPLAINS, "symbols", resolution->error.message);
    }
    if (resolution->request >= 0)
        close(resolution->request);
    if (resolution->result >= 0)
        close(resolution->result);
    return !tables->out_of_memory;
}
