/* Stands in for a GPU's runtime, under whatever file name it is given. Like the real ones it has a
 * thread of its own, and waits for its device by spinning, in a system call, or for that thread. */
#include "burn.h"

#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

static int requests[2];
static atomic_int completed;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t completion = PTHREAD_COND_INITIALIZER;

static BURNER(poll_device)

    static void *serve(void *unused) {
    for (int milliseconds; read(requests[0], &milliseconds, sizeof milliseconds) > 0;) {
        poll(NULL, 0, milliseconds);
        pthread_mutex_lock(&mutex);
        completed++;
        pthread_cond_broadcast(&completion);
        pthread_mutex_unlock(&mutex);
        syscall(SYS_futex, &completed, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    }
    return unused;
}

/* Returns the count that the request will leave behind. */
static int request(int milliseconds) {
    int before = completed;
    return write(requests[1], &milliseconds, sizeof milliseconds) > 0 ? before : -1;
}

int gpuInit(void) {
    pthread_t thread;
    return pipe(requests) || pthread_create(&thread, NULL, serve, NULL);
}

int gpuSpin(int milliseconds) {
    poll_device(1e-3 * milliseconds);
    return 0;
}

int gpuWaitInDriver(int milliseconds) {
    return poll(&(struct pollfd){.fd = requests[1]}, 1, milliseconds) != 0;
}

int gpuWaitAtCondition(int milliseconds) {
    pthread_mutex_lock(&mutex);
    for (int before = request(milliseconds); completed == before;)
        pthread_cond_wait(&completion, &mutex);
    return pthread_mutex_unlock(&mutex) != 0;
}

int gpuWaitAtFutex(int milliseconds) {
    for (int before = request(milliseconds); completed == before;)
        syscall(SYS_futex, &completed, FUTEX_WAIT_PRIVATE, before, NULL, NULL, 0);
    return 0;
}
