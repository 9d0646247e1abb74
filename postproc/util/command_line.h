/* Command lines, as arrays of words that end with NULL. */
#ifndef HR_POSTPROC_UTIL_COMMAND_LINE_H
#define HR_POSTPROC_UTIL_COMMAND_LINE_H

/* The words as one line for a shell, which the caller frees. */
char *hr_quote_command(char **command);
/* The same for a terminal: control characters become escapes that bash reads, as in $'\033'. */
char *hr_printable_command(char **command);

/* In `mpirun -n 2 ./app input`, guesses ./app: the first word after a launcher that has a folder,
 * or else that is neither an option nor an option's value. Without a launcher, returns `words`. */
char **hr_skip_launcher(char **words);

#endif
