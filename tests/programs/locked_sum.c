/* Two threads take turns to add to a sum. A sanitizer has nothing to report. */
#include "burn.h"

#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int sum;

BURNER(work)

static void *add(void *odd) {
    for (int i = 0; i < 100; i++) {
        pthread_mutex_lock(&guard);
        while (sum % 2 != (odd != NULL))
            pthread_cond_wait(&changed, &guard);
        sum++;
        pthread_cond_signal(&changed);
        pthread_mutex_unlock(&guard);
        work(0.002);
    }
    return NULL;
}

int main(void) {
    pthread_t other;
    pthread_create(&other, NULL, add, &other);
    add(NULL);
    pthread_join(other, NULL);
    printf("%d\n", sum);
}
