#include "runtime/base/site_file.h"

#include "runtime/base/small_file.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define BLANKS " \t"

/* Editors add the first, and text that was copied from a page or a mail has the rest. */
static void make_plain(char *text) {
    static const struct {
        const char *fancy, *plain;
    } marks[] = {{"\ufeff", ""},  {"\u200b", ""},  {"\u00a0", " "},  {"\u202f", " "},
                 {"\u2018", "'"}, {"\u2019", "'"}, {"\u201c", "\""}, {"\u201d", "\""},
                 {"\r\n", "\n"},  {"\r", "\n"}};
    char *out = text;
    while (*text) {
        size_t i = (unsigned char)*text >= 0x80 || *text == '\r' ? 0 : HR_LENGTH(marks);
        while (i < HR_LENGTH(marks) && strncmp(text, marks[i].fancy, strlen(marks[i].fancy)) != 0)
            i++;
        if (i == HR_LENGTH(marks)) {
            *out++ = *text++;
            continue;
        }
        text += strlen(marks[i].fancy);
        out = mempcpy(out, marks[i].plain, strlen(marks[i].plain));
    }
    *out = '\0';
}

static const char *read_text(struct hr_site_file *file, const struct stat *status) {
    if (!S_ISREG(status->st_mode))
        return "it is not a file";
    if (status->st_size >= (off_t)sizeof file->text)
        return "it has 32 KiB or more";
    size_t size = hr_read_file(file->path, file->text, sizeof file->text);
    if (size == 0 && status->st_size > 0)
        return "this user cannot read it";
    if (strlen(file->text) < size)
        return "it is not plain text; save it as UTF-8";
    make_plain(file->text);
    return NULL;
}

bool hr_site_file_open(struct hr_site_file *file, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    snprintf(file->path, sizeof file->path, "%s", path);
    file->failure = read_text(file, &status);
    file->rest = file->failure ? NULL : file->text;
    file->lines = 0;
    return true;
}

static char *trimmed(char *text) {
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length > 0 && strchr(BLANKS, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

/* A # starts a comment after a blank, unless it is between quotes. */
static char *without_comment(char *text) {
    text += strspn(text, BLANKS);
    if (*text == ';')
        *text = '\0';
    for (char *at = text; *at; at++) {
        char *closing = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
        if (closing && at > text && strchr("=:," BLANKS, at[-1])) {
            at = closing;
        } else if (*at == '#' && (at == text || strchr(BLANKS, at[-1]))) {
            *at = '\0';
            break;
        }
    }
    return trimmed(text);
}

/* A line that ends in a backslash goes on in the next. */
static char *take_line(struct hr_site_file *file) {
    char *text = file->rest;
    for (char *part = text;; part = file->rest) {
        strsep(&file->rest, "\n");
        file->lines++;
        char *kept = without_comment(part), *end = kept + strlen(kept);
        if (end == kept || end[-1] != '\\' || !file->rest)
            return trimmed(text);
        memset(end - 1, ' ', (size_t)(file->rest - end + 1));
    }
}

static char *without_start(char *name, const char *start) {
    return name + (strncmp(name, start, strlen(start)) == 0 ? strlen(start) : 0);
}

/* Not by toupper, which follows the program's locale. */
static const char *canonical_name(char *name) {
    char *out = name;
    for (const char *at = name; *at; at++) {
        if (!strchr("-_" BLANKS, *at))
            *out++ = (char)(*at >= 'a' && *at <= 'z' ? *at - 'a' + 'A' : *at);
        else if (out > name && out[-1] != '_')
            *out++ = '_';
    }
    *out = '\0';
    return without_start(without_start(name, "EXPORT_"), "HEADROOM_");
}

bool hr_site_file_next(struct hr_site_file *file, struct hr_site_line *line) {
    while (file->rest) {
        int number = file->lines + 1;
        char *text = take_line(file), *sign = strpbrk(text, "=:");
        if (!*text || strcasecmp(text, "[headroom]") == 0)
            continue;
        *line = (struct hr_site_line){number, text, NULL};
        if (sign) {
            *sign = '\0';
            line->name = canonical_name(trimmed(text));
            line->value = trimmed(sign + 1);
        }
        return true;
    }
    return false;
}
