/* What libheadroom.so sees of this plugin. */
#include "pmpi/finish/finish.h"
#include "pmpi/world/world.h"
#include "source_stamp.h"

/* It may have been a collective or a send, which ours could then be matched with. */
static void miss_call(void) { hr_use_writer(NULL); }

#define IS_WRAPPED(key) [HR_##key] = true,

HR_EXPORT const struct hr_mpi_plugin hr_mpi_plugin = {
    .source_stamp = HR_SOURCE_STAMP,
    .abi = HR_MPI_ABI,
    .title = HR_MPI_TITLE,
    .mark = HR_MPI_MARK,
    .soname = HR_MPI_SONAME,
    .has_writer = HR_HAS_WRITER,
    .writer_stamp = HR_WRITER_STAMP,
    .wraps = {HR_WRAPPED_FUNCTIONS(IS_WRAPPED)},
    .attach = hr_attach_world,
    .miss_call = miss_call,
};
