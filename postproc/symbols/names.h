/* Turns a linker's symbol into the name that the programmer wrote. The caller frees each result. */
#ifndef HR_POSTPROC_SYMBOLS_NAMES_H
#define HR_POSTPROC_SYMBOLS_NAMES_H

#include <stdbool.h>

/* Demangles C++, Rust and Fortran, and drops versions and the suffixes of a compiler's copies and
 * parts, such as .isra.0 and .cold. Only `is_fortran` tells `solve_` from a C function of that
 * name. */
char *hr_readable_name(const char *symbol, bool is_fortran);

/* If the symbol is an outlined OpenMP body, gives what sets it apart from its parent's others, as
 * in "OpenMP body 2", and else NULL. `*parent` is then the parent's symbol, or "" where the
 * compiler leaves that out. */
char *hr_outlined_body(const char *symbol, char **parent);
bool hr_is_outlined_body(const char *symbol);

#endif
