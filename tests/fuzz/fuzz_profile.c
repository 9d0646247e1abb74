/* The input is a profile. Checksums cover all of it, so hardly a plain mutation would get past the
 * reader. Most are therefore made to a table's rows and written back through HDF5, which mends the
 * checksums. FUZZ_REPORT names a command that is run on each profile that the reader accepts. */
#include "runtime/format/hdf5/file.h"
#include "runtime/format/hdf5/file_layout.h"
#include "tests/fuzz/fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);

/* Changes a few bytes of one row, and moves none beyond those. */
static bool mutate_row(hid_t dataset, unsigned *seed) {
    enum { SPAN = 8, MOST_ROW_BYTES = 1 << 16 };
    static uint8_t row[MOST_ROW_BYTES];
    hid_t type = H5Dget_type(dataset), space = H5Dget_space(dataset), in_file = -1, in_memory = -1;
    size_t row_bytes = H5Tget_size(type), span = row_bytes < SPAN ? row_bytes : SPAN;
    hssize_t rows = H5Sget_simple_extent_npoints(space);
    bool done = rows > 0 && row_bytes > 0 && row_bytes <= sizeof row &&
                hr_select_rows(dataset, (size_t)(rand_r(seed) % rows), 1, &in_file, &in_memory) &&
                H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, row) >= 0;
    if (done)
        LLVMFuzzerMutate(row + (size_t)rand_r(seed) % (row_bytes - span + 1), span, span);
    done = done && H5Dwrite(dataset, type, in_memory, in_file, H5P_DEFAULT, row) >= 0;
    hr_release(in_memory);
    hr_release(in_file);
    hr_release(space);
    hr_release(type);
    return done;
}

static bool mutate_table(const char *path, unsigned *seed) {
    hid_t file = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT), dataset = -1;
    for (int tries = 0; file >= 0 && dataset < 0 && tries < HR_TABLE_COUNT; tries++)
        dataset = H5Dopen2(file, hr_schema[rand_r(seed) % HR_TABLE_COUNT].name, H5P_DEFAULT);
    bool done = dataset >= 0 && mutate_row(dataset, seed);
    hr_release(dataset);
    return hr_release(file) && done;
}

/* HDF5 does not always recover from a damaged file that it has opened for writing. */
static bool is_sound(const char *path) {
    struct hr_profile profile = {0};
    struct hr_error error;
    bool sound = hr_file_read(path, &profile, &error);
    hr_profile_free(&profile);
    return sound;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
    hr_save_input("mutant.h5", bytes, size);
    if (rand_r(&seed) % 8 == 0 || !is_sound("mutant.h5") || !mutate_table("mutant.h5", &seed))
        return LLVMFuzzerMutate(bytes, size, room);
    FILE *file = fopen("mutant.h5", "rb");
    hr_require(file);
    size = fread(bytes, 1, room, file);
    fclose(file);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    hr_save_input("input.h5", bytes, size);
    struct hr_profile profile = {0};
    struct hr_error error;
    if (hr_file_read("input.h5", &profile, &error)) {
        hr_follow_indexes(&profile);
        const char *report = getenv("FUZZ_REPORT");
        hr_require(!report || system(report) == 0); /* NOLINT(cert-env33-c): the test's own. */
    }
    hr_profile_free(&profile);
    return 0;
}
