#include "postproc/symbols/languages.h"

#include <glib.h>

enum hr_language hr_language_of(const char *file) {
    static const char *const endings[] = {
        [HR_C_FAMILY] = " c h cc hh cpp hpp cxx hxx c++ h++ tcc icc tpp ipp txx inl cu cuh hip ",
        [HR_FIXED_FORTRAN] = " f for ftn fpp f77 ",
        [HR_FREE_FORTRAN] = " f90 f95 f03 f08 f18 fypp ",
        [HR_OTHER_LANGUAGE] = " inc def rs py pyx pxd y l s "};
    const char *dot = strrchr(file, '.');
    g_autofree char *word = dot && !strchr(dot, ' ') ? g_strdup_printf(" %s ", dot + 1) : NULL;
    for (int language = HR_C_FAMILY; word && language <= HR_OTHER_LANGUAGE; language++)
        if (strcasestr(endings[language], word))
            return (enum hr_language)language;
    return HR_NO_KNOWN_LANGUAGE;
}
