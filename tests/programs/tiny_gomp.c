/* Enough of libgomp's interface for omp_races.c, on atomics that ThreadSanitizer can see.
 *
 * It orders threads only where OpenMP must: at a fork, at a barrier and around a task. Any more
 * would hide races. That rules out pthread barriers, which the sanitizer takes to order a thread
 * that leaves one after a thread that has reached the next. */
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_THREADS = 8 };

struct task {
    struct task *next;
    void (*body)(void *);
    _Alignas(16) char data[];
};

struct team {
    void (*body)(void *);
    void *data;
    int size, level, users;
    int arrived, barriers_passed;
    pthread_mutex_t task_lock;
    struct task *tasks;
};

struct member {
    struct team *team;
    int index;
    int forks; /* How many regions a pooled thread has been given. */
};

static _Thread_local struct member self;

static void advance(int *counter) {
    __atomic_add_fetch(counter, 1, __ATOMIC_RELEASE);
    syscall(SYS_futex, counter, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static void await_advance(int *counter, int from) {
    while (__atomic_load_n(counter, __ATOMIC_ACQUIRE) == from)
        syscall(SYS_futex, counter, FUTEX_WAIT_PRIVATE, from, NULL);
}

static void run_tasks(struct team *team) {
    while (__atomic_load_n(&team->tasks, __ATOMIC_RELAXED)) {
        pthread_mutex_lock(&team->task_lock);
        struct task *task = team->tasks;
        __atomic_store_n(&team->tasks, task ? task->next : NULL, __ATOMIC_RELAXED);
        pthread_mutex_unlock(&team->task_lock);
        if (task)
            task->body(task->data);
        free(task);
    }
}

static void barrier(struct team *team) {
    run_tasks(team);
    int passed = __atomic_load_n(&team->barriers_passed, __ATOMIC_RELAXED);
    if (__atomic_add_fetch(&team->arrived, 1, __ATOMIC_ACQ_REL) % team->size == 0)
        advance(&team->barriers_passed);
    else
        await_advance(&team->barriers_passed, passed);
}

static void take_part(struct team *team, int index) {
    struct member outer = self;
    self = (struct member){team, index, 0};
    team->body(team->data);
    barrier(team);
    self = outer;
    if (__atomic_sub_fetch(&team->users, 1, __ATOMIC_ACQ_REL) == 0)
        free(team);
}

static void *work_in_pool(void *own) {
    struct member *member = own;
    for (int forks = 0; forks < INT_MAX; forks++) {
        await_advance(&member->forks, forks);
        take_part(member->team, member->index);
    }
    return NULL;
}

static void *work_once(void *own) {
    struct member *member = own;
    take_part(member->team, member->index);
    free(member);
    return NULL;
}

static struct member *start_thread(void *(*work)(void *), struct team *team, int index) {
    struct member *member = malloc(sizeof *member);
    *member = (struct member){team, index, 0};
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, member) != 0)
        abort();
    pthread_detach(thread);
    return member;
}

int omp_get_thread_num(void) { return self.index; }
int omp_get_num_threads(void) { return self.team ? self.team->size : 1; }
int omp_get_max_threads(void) { return 2; }
int omp_get_level(void) { return self.team ? self.team->level : 0; }

/* As in libgomp, each thread keeps a pool for its outermost regions, and nested teams are new. */
void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags) {
    static _Thread_local struct member *pool[MAX_THREADS];
    int size = threads ? (int)threads : omp_get_max_threads();
    if (size > MAX_THREADS || flags)
        abort();
    struct team *team = malloc(sizeof *team);
    *team = (struct team){.body = body,
                          .data = data,
                          .size = size,
                          .level = omp_get_level() + 1,
                          .users = size,
                          .task_lock = PTHREAD_MUTEX_INITIALIZER};
    for (int index = 1; index < size; index++) {
        if (team->level > 1) {
            start_thread(work_once, team, index);
            continue;
        }
        if (!pool[index])
            pool[index] = start_thread(work_in_pool, NULL, index);
        pool[index]->team = team;
        advance(&pool[index]->forks);
    }
    take_part(team, 0);
}

void GOMP_barrier(void) { barrier(self.team); }

/* The arguments after these ask for what omp_races.c does not use. */
void GOMP_task(void (*body)(void *), void *data, void (*copy)(void *, void *), long size) {
    struct team *team = self.team;
    struct task *task = malloc(sizeof *task + (size_t)size);
    task->body = body;
    if (copy)
        copy(task->data, data);
    else
        memcpy(task->data, data, (size_t)size);
    pthread_mutex_lock(&team->task_lock);
    task->next = team->tasks;
    __atomic_store_n(&team->tasks, task, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&team->task_lock);
}
