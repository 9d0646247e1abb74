/* Takes steps, each a word and a library: now, lazy and global load it, sum prints its team_sum,
 * and close unloads it. `pending` is sum with an unread dlerror, which must survive. */
#include "nap.h"

#include <dlfcn.h>

static void print_sum(const char *path, int with_pending_error) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    int (*team_sum)(void) = library ? (int (*)(void))dlsym(library, "team_sum") : NULL;
    expect(team_sum != NULL, path);
    if (with_pending_error)
        expect(!dlopen("/no/such/library.so", RTLD_NOW), "a missing library");
    printf("%d\n", team_sum());
    expect(!with_pending_error || dlerror(), "the pending error");
    dlclose(library);
}

int main(int count, char **words) {
    void *latest = NULL;
    for (int i = 1; i + 1 < count; i += 2) {
        const char *step = words[i], *path = words[i + 1];
        if (strcmp(step, "sum") == 0 || strcmp(step, "pending") == 0) {
            print_sum(path, strcmp(step, "pending") == 0);
        } else if (strcmp(step, "close") == 0) {
            expect(latest && dlclose(latest) == 0, path);
        } else {
            int scope = strcmp(step, "global") == 0 ? RTLD_GLOBAL : RTLD_LOCAL;
            latest = dlopen(path, scope | (strcmp(step, "lazy") == 0 ? RTLD_LAZY : RTLD_NOW));
            expect(latest != NULL, path);
        }
    }
}
