#include "postproc/survey/version.h"

#include "postproc/analysis/machine/rates.h"
#include "postproc/isa/mca.h"

#include <sys/stat.h>

static uint64_t add_text(uint64_t hash, const char *text) {
    return text ? hr_hash(hash, text, strlen(text) + 1) : hr_hash(hash, "", 1);
}

static uint64_t add_content(uint64_t hash, const char *path) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    return file ? hr_hash(hash, g_mapped_file_get_contents(file), g_mapped_file_get_length(file))
                : hash;
}

/* The program's bytes may not be readable, so its size and date count too. */
static uint64_t add_date(uint64_t hash, const char *path) {
    struct stat status;
    if (!path || stat(path, &status) != 0)
        return hash;
    const int64_t facts[] = {status.st_size, status.st_mtim.tv_sec};
    return hr_hash(hash, facts, sizeof facts);
}

uint64_t hr_analysis_version(void) {
    static const char self[] = "/proc/self/exe";
    g_autofree char *mca = hr_mca_find();
    uint64_t hash = add_date(add_content(HR_HASH_START, self), self);
    hash = add_date(hash, mca);
    hash = add_text(hash, g_getenv("HEADROOM_NETWORK"));
    g_autoptr(GPtrArray) rates = hr_rate_files();
    for (guint i = 0; i < rates->len; i++)
        hash = add_content(hash, rates->pdata[i]);
    return hash;
}
