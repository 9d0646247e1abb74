/* Gives addresses their names, source lines, compiler flags and machine code. */
#ifndef HR_POSTPROC_SYMBOLS_RESOLVE_H
#define HR_POSTPROC_SYMBOLS_RESOLVE_H

#include "runtime/format/profile.h"

/* /code holds the functions with a `sampled` location, user code first, up to this size. */
enum { HR_MAX_CODE_BYTES = 4 << 20 };

/* From /modules and the sorted /locations, fills in the locations and /functions, /sources, the
 * tables of inlining and of code, and the compiler's checksums in /source_files. A module whose
 * file is gone or changed gets a note and no names. It may end the process when memory runs out, so
 * the runtime calls it through the helper `headroom-resolve`, which reads a packed profile on
 * standard input and writes the resolved one on standard output. */
void hr_resolve_symbols(struct hr_profile *profile);

/* The same, and reads the source files to record their checksums. Whoever reads a spool later must
 * not vouch for their own files because someone else's data names them. */
void hr_resolve_own_job(struct hr_profile *profile);

#endif
