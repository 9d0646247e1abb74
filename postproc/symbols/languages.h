/* The language of a source file, as far as its text is checked in different ways. */
#ifndef HR_POSTPROC_SYMBOLS_LANGUAGES_H
#define HR_POSTPROC_SYMBOLS_LANGUAGES_H

enum hr_language {
    HR_NO_KNOWN_LANGUAGE,
    HR_C_FAMILY,
    HR_FIXED_FORTRAN,
    HR_FREE_FORTRAN,
    HR_OTHER_LANGUAGE
};

/* By its ending. */
enum hr_language hr_language_of(const char *file);

#endif
