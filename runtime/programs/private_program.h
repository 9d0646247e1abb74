/* For our own programs in lib/headroom/. */
#ifndef HR_PRIVATE_PROGRAM_H
#define HR_PRIVATE_PROGRAM_H

/* The path of a file in the running program's folder. It lasts until the next call. */
const char *hr_beside_program(const char *file);

/* For a helper that runs another project's library on behalf of a profiled program: whatever that
 * does, the helper prints nothing, ends soon and leaves no core file. Returns the descriptor for
 * its answer, which was its standard output. */
int hr_contain_helper(void);

/* A line for `headroom doctor`, of three fields between tabs. `status` is ok, limited or missing.
 */
void hr_print_check(const char *topic, const char *status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
