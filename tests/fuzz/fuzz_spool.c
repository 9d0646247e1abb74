/* The input is a node's file. Its first records get right checksums, or hardly a mutation would
 * reach the code behind them. */
#include "runtime/format/spool.h"
#include "runtime/format/spool_record.h"
#include "tests/fuzz/fuzz.h"

#include <sys/stat.h>

static void mend_checksums(char *at, const char *end) {
    struct hr_spool_record record = {0};
    for (int mended = 0; mended < 16; mended++, at++) {
        at = memmem(at, (size_t)(end - at), HR_SPOOL_WHOLE, HR_SPOOL_MAGIC_BYTES - 1);
        if (!at || (size_t)(end - at) < sizeof record)
            return;
        uint64_t before = record.checksum;
        memcpy(&record, at, sizeof record);
        uint64_t start = hr_record_is(&record, HR_SPOOL_CHANGES) ? before : HR_HASH_START;
        if (record.size <= (size_t)(end - at) - sizeof record)
            record.checksum = hr_spool_checksum(start, &record, at + sizeof record);
        memcpy(at, &record, sizeof record);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *mended = malloc(size + 1);
    hr_require(mended);
    memcpy(mended, bytes, size);
    mend_checksums(mended, mended + size);
    mkdir("input", 0700);
    hr_save_input("input/" HR_SPOOL_FILE_PREFIX "a", mended, size);
    free(mended);
    struct hr_profile profile = {0};
    struct hr_error error;
    if (hr_spool_read("input", &profile, &error))
        hr_follow_indexes(&profile);
    hr_profile_free(&profile);
    return 0;
}
