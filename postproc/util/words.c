#include "postproc/util/words.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static struct hr_shown shown(const char *format, ...) G_GNUC_PRINTF(1, 2);
static struct hr_shown shown(const char *format, ...) {
    struct hr_shown result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

static struct hr_shown with_separators(double value) {
    if (fabs(value) >= 1e18)
        return shown("%.3g", value);
    struct hr_shown digits = shown("%.0f", fabs(value)), result = {""};
    size_t length = strlen(digits.text), used = 0;
    if (value <= -0.5)
        result.text[used++] = '-';
    for (size_t i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            result.text[used++] = ',';
        result.text[used++] = digits.text[i];
    }
    return result;
}

static struct hr_shown three_digits(double value, const char *unit) {
    double size = fabs(value);
    if (size >= 99.95)
        return shown("%s%s", with_separators(value).text, unit);
    if (size > 0 && size < 0.0995)
        return shown("%.2g%s", value, unit);
    return shown("%.*f%s", size >= 9.995 ? 1 : 2, value, unit);
}

static struct hr_shown seconds(double value) {
    double size = fabs(value);
    if (size < 0.5e-9)
        return shown("0 s");
    if (size >= 0.9995)
        return three_digits(value, " s");
    if (size >= 0.9995e-3)
        return three_digits(value * 1e3, " ms");
    return size >= 0.9995e-6 ? three_digits(value * 1e6, " µs") : shown("%.0f ns", value * 1e9);
}

static struct hr_shown bytes(double value) {
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB"};
    size_t unit = 0;
    for (; fabs(value) >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1024;
    return unit == 0 || value == floor(value) ? shown("%.0f%s", value, units[unit])
                                              : three_digits(value, units[unit]);
}

struct hr_shown hr_show(enum hr_kind kind, double value) {
    if (isnan(value))
        return shown("-");
    switch (kind) {
    case HR_KIND_FLAG:
        return shown("%s", value != 0 ? "yes" : "no");
    case HR_KIND_COUNT:
        return with_separators(value);
    case HR_KIND_BYTES:
        return bytes(value);
    case HR_KIND_NUMBER:
        return three_digits(value, "");
    case HR_KIND_SECONDS:
        return seconds(value);
    case HR_KIND_SHARE:
        return shown("%.1f%%", 100 * value);
    case HR_KIND_EFFICIENCY:
        return shown("%.2f", value);
    case HR_KIND_SPEEDUP:
        return three_digits(value, "×");
    default:
        return shown("%.0f", value);
    }
}

struct hr_shown hr_show_fine(double efficiency) {
    return shown("%.3f", floor(1000 * efficiency + 1e-6) / 1000);
}

struct hr_shown hr_show_duration(double time_s) {
    static const struct {
        double length_s;
        const char *name;
    } units[] = {{86400, "days"}, {3600, "h"}, {60, "min"}, {1, "s"}};
    size_t unit = 0;
    while (unit + 1 < G_N_ELEMENTS(units) && time_s < 2 * units[unit].length_s)
        unit++;
    double value = time_s / units[unit].length_s;
    return value < 9.95 ? shown("%.1f %s", value, units[unit].name)
                        : shown("%s %s", with_separators(value).text, units[unit].name);
}

struct hr_shown hr_show_count(size_t count, const char *noun) {
    return shown("%s %s%s", with_separators((double)count).text, noun, count == 1 ? "" : "s");
}

char *hr_show_ranges(const int32_t *numbers, size_t count, size_t max_ranges) {
    GString *text = g_string_new("");
    for (size_t first = 0, ranges = 0; first < count; ranges++) {
        if (first > 0)
            g_string_append_c(text, ',');
        if (max_ranges && ranges == max_ranges) {
            g_string_append(text, "…");
            break;
        }
        size_t last = first;
        while (last + 1 < count && numbers[last + 1] - 1 == numbers[last])
            last++;
        g_string_append_printf(text, "%d", numbers[first]);
        if (last > first)
            g_string_append_printf(text, "-%d", numbers[last]);
        first = last + 1;
    }
    return g_string_free(text, FALSE);
}

void hr_append_printable(GString *out, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        GUnicodeType type = g_unichar_type(character);
        if (character == '\n')
            g_string_append(out, "\\n");
        else if (type == G_UNICODE_CONTROL)
            g_string_append_printf(out, "\\x%02x", character);
        else if (type == G_UNICODE_FORMAT || type == G_UNICODE_LINE_SEPARATOR ||
                 type == G_UNICODE_PARAGRAPH_SEPARATOR)
            g_string_append_printf(out, "\\u%04x", character);
        else
            g_string_append_unichar(out, character);
    }
}
