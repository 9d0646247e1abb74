#include "runtime/format/error.h"

#include <stdarg.h>
#include <stdio.h>

bool hr_fail(struct hr_error *error, const char *format, ...) {
    struct hr_error formatted;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(formatted.message, sizeof formatted.message, format, arguments);
    va_end(arguments);
    *error = formatted;
    return false;
}
