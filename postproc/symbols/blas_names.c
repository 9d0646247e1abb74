#include "postproc/symbols/blas_names.h"

#include "postproc/symbols/instructions.h"

#include <glib.h>

enum { NAME_LENGTH = 6, LARGEST_ROUTINE_BYTES = 64 << 10 };

static int level_of(const char *name) {
    /* Without the letter for the type. Rotations are left out: tuned libraries do some in plain
     * loops too. */
    static const char *const operations[] = {
        [1] = " axpy dot dotc dotu scal dscal sscal copy swap nrm2 znrm2 cnrm2 asum zasum casum "
              "samax damax camax zamax ",
        [2] =
            " gemv gbmv symv sbmv spmv hemv hbmv hpmv trmv tbmv tpmv trsv tbsv tpsv ger geru gerc "
            "syr spr syr2 spr2 her hpr her2 hpr2 ",
        [3] = " gemm symm hemm syrk herk syr2k her2k trmm trsm "};
    if (!*name || !strchr("sdczi", *name) || strchr(name, ' '))
        return 0;
    g_autofree char *word = g_strdup_printf(" %s ", name + 1);
    for (int level = 1; level <= 3; level++)
        if (strstr(operations[level], word))
            return level;
    return 0;
}

int hr_blas_level(const char *symbol) {
    static const char *const prefixes[] = {"cblas_", "f2c_"};
    bool has_prefix = false;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes) && !has_prefix; i++)
        if ((has_prefix = g_str_has_prefix(symbol, prefixes[i])))
            symbol += strlen(prefixes[i]);
    size_t length = strcspn(symbol, "_.");
    /* The compiler adds .part.0 and the like to its copies. */
    g_autofree char *ending = g_strndup(symbol + length, strcspn(symbol + length, "."));
    if (length > NAME_LENGTH ||
        !(*ending ? g_strv_contains((const char *[]){"_", "_64_", NULL}, ending) : has_prefix))
        return 0;
    g_autofree char *name = g_strndup(symbol, length);
    return level_of(name);
}

/* "DGEMM " gives "dgemm". */
static char *name_at(const struct hr_image *image, uint64_t address) {
    const uint8_t *text = address ? hr_image_bytes(image, address, NAME_LENGTH) : NULL;
    for (int i = 0; text && i < NAME_LENGTH; i++)
        if (!g_ascii_isupper(text[i]) && text[i] != '2' && text[i] != ' ')
            return NULL;
    return text ? g_strchomp(g_ascii_strdown((const char *)text, NAME_LENGTH)) : NULL;
}

char *hr_blas_symbol_in(const struct hr_image *image, const struct hr_extent *extent) {
    struct hr_segment segment;
    if (extent->size > LARGEST_ROUTINE_BYTES || !hr_image_segment(image, extent->start, &segment))
        return NULL;
    for (uint64_t at = 0; at < extent->size; at++) {
        uint64_t address = hr_operand_address(&segment, extent->start - segment.start + at);
        g_autofree char *name = name_at(image, address);
        if (name && level_of(name) >= 2)
            return g_strconcat(name, "_", NULL);
    }
    return NULL;
}
