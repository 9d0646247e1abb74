#include "postproc/util/complain.h"

#include "postproc/util/words.h"

#include <stdio.h>

int hr_complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) line = g_string_new("headroom: ");
    hr_append_printable(line, message);
    fprintf(stderr, "%s\n", line->str);
    return HR_EXIT_ERROR;
}
