#include "runtime/probes/system/file_table.h"

#include "runtime/base/memory.h"
#include "runtime/format/name_patterns.h"

#include <sched.h>
#include <string.h>

/* Ways in which names can be alike, the closest first. */
enum likeness { SAME_SHAPE, SAME_LENGTH, SAME_FOLDER, LIKENESS_COUNT };

struct key {
    uint64_t name, groups[LIKENESS_COUNT];
    bool is_pattern;
    enum likeness likeness; /* Of a pattern's names. */
};

struct file {
    char path[HR_FILE_NAME_BYTES];
    struct hr_file_use use;
};

/* Mapped for the first file. The keys are apart, so that a search reads few pages. */
static struct key *keys;
static struct file *files;
static int count;
static bool is_taken;

/* A spin lock that gives up, since its holder may be the parent of a fork, or wait for this core.
 */
static bool try_to_take(void) {
    enum { MOST_TRIES = 16 };
    for (int try = 0; try < MOST_TRIES; try++) {
        if (!__atomic_test_and_set(&is_taken, __ATOMIC_ACQUIRE))
            return true;
        sched_yield();
    }
    return false;
}

static void give_back(void) { __atomic_clear(&is_taken, __ATOMIC_RELEASE); }

static struct key key_of(const char *path) {
    size_t length = strlen(path);
    uint64_t folder = hr_name_folder(path);
    return (struct key){.name = hr_hash(HR_HASH_START, path, length),
                        .groups = {hr_name_shape(path), folder + length, folder}};
}

static int add(struct key key, const char *path) {
    keys[count] = key;
    memcpy(files[count].path, path, strnlen(path, HR_FILE_NAME_BYTES - 1));
    HR_PUBLISH(count, count + 1);
    return count - 1;
}

/* The pattern for a name's like, made now if enough of them have rows; or HR_NO_FILE_ROW. */
static int pattern_for(struct key key, enum likeness likeness) {
    enum { MOST_IN_CROWDED_FOLDER = 4 };
    bool is_crowded = count > HR_MAX_FILES / 2;
    const int most[] = {HR_MOST_LIKE_NAMES, HR_MOST_NAMES_OF_ONE_LENGTH,
                        is_crowded ? MOST_IN_CROWDED_FOLDER : HR_MAX_FILES};
    int like = 0, last = 0;
    for (int row = 0; row < count; row++) {
        if (keys[row].groups[likeness] != key.groups[likeness])
            continue;
        if (keys[row].is_pattern && keys[row].likeness == likeness)
            return row;
        like++;
        last = row;
    }
    if (like < most[likeness] || count >= HR_MAX_FILES - 1)
        return HR_NO_FILE_ROW;
    key.is_pattern = true;
    key.likeness = likeness;
    return add(key, files[last].path);
}

static int find_or_add(const char *path) {
    struct key key = key_of(path);
    for (int row = 0; row < count; row++)
        if (keys[row].name == key.name && !keys[row].is_pattern)
            return row;
    for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
        int row = pattern_for(key, likeness);
        if (row != HR_NO_FILE_ROW) {
            hr_widen_pattern(files[row].path, HR_FILE_NAME_BYTES, path);
            return row;
        }
    }
    if (count < HR_MAX_FILES - 1)
        return add(key, path);
    return count < HR_MAX_FILES ? add((struct key){.is_pattern = true}, "") : count - 1;
}

static bool has_table(void) {
    if (!keys && (keys = hr_allocate(HR_MAX_FILES * (sizeof *keys + sizeof *files))))
        files = (struct file *)(keys + HR_MAX_FILES);
    return keys;
}

int hr_file_row(const char *path) {
    if (!try_to_take())
        return HR_NO_FILE_ROW;
    int row = has_table() ? find_or_add(path) : HR_NO_FILE_ROW;
    give_back();
    return row;
}

struct hr_file_use *hr_file_use(int row) {
    return &files[row].use;
}

void hr_file_table_clear(void) {
    if (!try_to_take())
        return;
    if (count > 0)
        memset(files, 0, (size_t)count * sizeof *files);
    count = 0;
    give_back();
}

/* Without the lock, which must not cost a snapshot. At worst a pattern is read as it widens. */
void hr_file_table_collect(struct hr_profile *profile, int rank, double seconds_per_tick) {
    int listed = HR_ACQUIRE(count);
    struct hr_file *rows = hr_profile_add(profile, HR_TABLE_files, (size_t)listed);
    for (int i = 0; rows && i < listed; i++) {
        const struct hr_file_use *use = &files[i].use;
        rows[i] = (struct hr_file){.rank = rank,
                                   .path = hr_profile_text(profile, files[i].path),
                                   .folded = keys[i].is_pattern,
                                   .kind = (int32_t)HR_LOAD(use->kind),
                                   .synchronous = HR_LOAD(use->is_synchronous),
                                   .mpi_calls = HR_LOAD(use->mpi_calls),
                                   .mpi_s = seconds_per_tick * (double)HR_LOAD(use->mpi_ticks),
                                   .mpi_bytes_written = HR_LOAD(use->mpi_bytes_written),
                                   .mpi_bytes_read = HR_LOAD(use->mpi_bytes_read)};
        for (int bin = 0; bin < HR_SIZE_BINS; bin++) {
            rows[i].read_s[bin] = 1e-9F * (float)HR_LOAD(use->read_ns[bin]);
            rows[i].write_s[bin] = 1e-9F * (float)HR_LOAD(use->write_ns[bin]);
        }
    }
}
