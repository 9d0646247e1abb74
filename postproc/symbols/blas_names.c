#include "postproc/symbols/blas_names.h"

#include "postproc/symbols/instructions.h"

#include <glib.h>

enum { NAME_LENGTH = 6, LARGEST_ROUTINE_BYTES = 64 << 10 };

static int level_of(const char *name) {
    /* By the first letter, which gives the type. Rotations are left out: tuned libraries do some in
     * plain loops too. */
    static const struct {
        int level;
        const char *types, *operations;
    } routines[] = {{1, "sdcz", " axpy scal copy swap "},
                    {1, "sd", " dot nrm2 asum "},
                    {1, "cz", " dotc dotu "},
                    {1, "s", " cnrm2 casum "},
                    {1, "d", " znrm2 zasum "},
                    {1, "c", " sscal "},
                    {1, "z", " dscal "},
                    {1, "i", " samax damax camax zamax "},
                    {2, "sdcz", " gemv gbmv trmv tbmv tpmv trsv tbsv tpsv "},
                    {2, "sd", " symv sbmv spmv ger syr spr syr2 spr2 "},
                    {2, "cz", " hemv hbmv hpmv geru gerc her hpr her2 hpr2 "},
                    {3, "sdcz", " gemm symm syrk syr2k trmm trsm "},
                    {3, "cz", " hemm herk her2k "}};
    if (!*name || strchr(name, ' '))
        return 0;
    g_autofree char *word = g_strdup_printf(" %s ", name + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(routines); i++)
        if (strchr(routines[i].types, *name) && strstr(routines[i].operations, word))
            return routines[i].level;
    return 0;
}

const char *hr_blas_unprefixed(const char *symbol) {
    static const char *const prefixes[] = {"cblas_", "f2c_"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(symbol, prefixes[i]))
            return symbol + strlen(prefixes[i]);
    return symbol;
}

int hr_blas_level(const char *whole_symbol) {
    const char *symbol = hr_blas_unprefixed(whole_symbol);
    bool has_prefix = symbol != whole_symbol;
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
