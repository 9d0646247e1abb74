#include "runtime/process/topology.h"

#include "runtime/base/helper.h"
#include "runtime/format/pack.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool unpack_file(int file, struct hr_profile *profile, struct hr_error *error) {
    off_t size = lseek(file, 0, SEEK_END);
    if (size <= 0)
        return hr_fail(error, "headroom-topology gave no answer");
    void *bytes = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        return hr_fail(error, "cannot read the topology: %s", strerror(errno));
    bool unpacked = hr_unpack(bytes, (size_t)size, profile, error);
    munmap(bytes, (size_t)size);
    return unpacked;
}

bool hr_describe_node(struct hr_profile *profile, int rank, const char *host,
                      struct hr_error *error) {
    int answer = memfd_create("headroom-topology", MFD_CLOEXEC);
    if (answer < 0)
        return hr_fail(error, "cannot ask for the topology: %s", strerror(errno));
    char rank_text[16];
    snprintf(rank_text, sizeof rank_text, "%d", rank);
    const char *const arguments[] = {"headroom/headroom-topology", rank_text, host, NULL};
    bool described =
        hr_helper_run(arguments, -1, answer, error) && unpack_file(answer, profile, error);
    close(answer);
    if (!described)
        hr_profile_free(profile);
    return described;
}
