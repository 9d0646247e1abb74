#include "postproc/launch/tune/libraries.h"

#include <glib.h>
#include <glob.h>

/* Asks the loader as ldd does, so that LD_LIBRARY_PATH counts and none of the library's code runs.
 * It lists what it preloads as "NAME => PATH (ADDRESS)", or as "PATH (ADDRESS)". */
static char *ask_loader(const char *library) {
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LD_PRELOAD", library, TRUE);
    environment = g_environ_setenv(environment, "LD_TRACE_LOADED_OBJECTS", "1", TRUE);
    g_autofree char *listing = NULL;
    if (!g_spawn_sync(NULL, (char *[]){"/bin/sh", NULL}, environment, G_SPAWN_STDERR_TO_DEV_NULL,
                      NULL, NULL, &listing, NULL, NULL, NULL) ||
        strstr(listing, "=> not found"))
        return NULL;
    g_autofree char *name = g_regex_escape_string(library, -1);
    g_autofree char *pattern = g_strdup_printf("^\t(?|%s => (.+)|(%s)) [(]0x", name, name);
    g_autoptr(GRegex) line = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!line || !g_regex_match(line, listing, 0, &match))
        return NULL;
    g_autofree char *path = g_match_info_fetch(match, 1);
    /* Either would split LD_PRELOAD. */
    return strpbrk(path, " :") ? g_strdup(library) : g_canonicalize_filename(path, NULL);
}

char *hr_find_library(const char *wanted) {
    g_auto(GStrv) alternatives = g_strsplit(wanted, "|", -1);
    char *found = NULL;
    for (char **name = alternatives; *name && !found; name++) {
        glob_t paths = {0};
        if (!strchr(*name, '/'))
            found = ask_loader(*name);
        else if (glob(*name, 0, NULL, &paths) == 0)
            for (size_t i = 0; i < paths.gl_pathc && !found; i++)
                found = ask_loader(paths.gl_pathv[i]);
        globfree(&paths);
    }
    return found;
}
