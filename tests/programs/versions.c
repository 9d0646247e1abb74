/* Uses locks and condition variables, whose layouts depend on the version of their functions. With
 * -DOLD it is linked to the first versions. A function of another version would hang or go past the
 * end of the object. */
#include "nap.h"

#include <pthread.h>

#ifdef OLD
__asm__(".symver omp_init_nest_lock, omp_init_nest_lock@OMP_1.0");
__asm__(".symver omp_set_nest_lock, omp_set_nest_lock@OMP_1.0");
__asm__(".symver omp_test_nest_lock, omp_test_nest_lock@OMP_1.0");
__asm__(".symver omp_unset_nest_lock, omp_unset_nest_lock@OMP_1.0");
__asm__(".symver pthread_cond_signal, pthread_cond_signal@GLIBC_2.2.5");
__asm__(".symver pthread_cond_wait, pthread_cond_wait@GLIBC_2.2.5");
#endif

struct nest_lock {
    _Alignas(8) char bytes[16];
};
void omp_init_nest_lock(struct nest_lock *lock);
void omp_set_nest_lock(struct nest_lock *lock);
int omp_test_nest_lock(struct nest_lock *lock);
void omp_unset_nest_lock(struct nest_lock *lock);

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int ready;

static void *announce(void *unused) {
    nap(100);
    pthread_mutex_lock(&guard);
    ready = 1;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&guard);
    return unused;
}

int main(void) {
    struct nest_lock lock = {{0}};
    omp_init_nest_lock(&lock);
    for (int round = 0; round < 2; round++) {
        omp_set_nest_lock(&lock);
        omp_set_nest_lock(&lock);
        expect(omp_test_nest_lock(&lock) == 3, "the lock's depth");
        for (int depth = 0; depth < 3; depth++)
            omp_unset_nest_lock(&lock);
    }
    pthread_t thread;
    pthread_create(&thread, NULL, announce, NULL);
    pthread_mutex_lock(&guard);
    while (!ready)
        pthread_cond_wait(&changed, &guard);
    pthread_mutex_unlock(&guard);
    pthread_join(thread, NULL);
    puts("done");
}
