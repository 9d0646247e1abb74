/* Runs a command beside a folder whose file system stops answering, as when a server goes down.
 *
 *   dead_disk FOLDER PATTERN COMMAND...
 *
 * Once a name matches PATTERN, a FUSE mount that nobody serves covers FOLDER. Only the command and
 * its children see that. Exits as the command does, or with 77 if it cannot mount. */
#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT = 77 };

static int cover_if_due(const char *folder, const char *pattern, int device) {
    char options[128];
    glob_t found;
    snprintf(options, sizeof options, "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other",
             device);
    if (glob(pattern, 0, NULL, &found) != 0)
        return 0;
    globfree(&found);
    return mount("dead", folder, "fuse", 0, options) == 0 ? 1 : -1;
}

int main(int count, char **words) {
    int device = open("/dev/fuse", O_RDWR | O_CLOEXEC), status = 0;
    if (count < 4 || device < 0 || unshare(CLONE_NEWNS) != 0 ||
        mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
        return CANNOT;
    int covered = cover_if_due(words[1], words[2], device);
    pid_t child = fork();
    if (child == 0) {
        execvp(words[3], words + 3);
        _exit(127);
    }
    while (waitpid(child, &status, covered ? 0 : WNOHANG) == 0) {
        covered = cover_if_due(words[1], words[2], device);
        usleep(2000);
    }
    return covered < 0 ? CANNOT : WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
