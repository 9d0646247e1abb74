/* The input is a profile. */
#include "runtime/format/hdf5/file.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    hr_save_input("input.h5", bytes, size);
    struct hr_profile profile = {0};
    struct hr_error error;
    if (hr_file_read("input.h5", &profile, &error))
        hr_follow_indexes(&profile);
    hr_profile_free(&profile);
    return 0;
}
