#include "postproc/model/run.h"
#include "runtime/profile/file.h"

bool hr_load_profile(const char *path, struct hr_profile *profile, struct hr_error *error) {
    return hr_file_read(path, profile, error);
}
