#include "postproc/util/complain.h"

#include "postproc/util/words.h"

#include <stdio.h>

static G_GNUC_PRINTF(2, 0) void print_line(const char *prefix, const char *format,
                                           va_list arguments) {
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autoptr(GString) line = g_string_new(prefix);
    hr_append_printable(line, message);
    fprintf(stderr, "%s\n", line->str);
}

void hr_tell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

int hr_complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line("headroom: ", format, arguments);
    va_end(arguments);
    return HR_EXIT_ERROR;
}
