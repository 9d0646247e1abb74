/* Correct programs that need something of their process which a second thread, or a signal stack,
 * could take away. The arguments are played in turn. */
#include "burn.h"
#include "nap.h"

#include <dlfcn.h>
#include <link.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#ifndef LOCAL_BYTES
#define LOCAL_BYTES 1
#endif

static _Thread_local volatile char local_data[LOCAL_BYTES];

BURNER(burn)

static void work(void) {
    local_data[LOCAL_BYTES - 1] = 1;
    burn(0.1);
}

static void *work_in_thread(void *unused) {
    work();
    return unused;
}

static void starts_threads_in_turn(void) {
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work_in_thread, NULL);
        pthread_join(thread, NULL);
    }
}

static void awaits_save(void) { nap(1300); }

/* What makes the C library allocate in a save: a locale, a new library with a long path, and a
 * spool that has to be found again. */
static void complicates_saves(void) {
    expect(setlocale(LC_ALL, "C.UTF-8") != NULL, "the locale");
    expect(dlopen(getenv("LIBRARY"), RTLD_NOW) != NULL, "the library");
    closefrom(3);
}

#ifdef WITH_MPI
static void communicates(void) {
    MPI_Init(NULL, NULL);
    static char bytes[2][1 << 16];
    for (int size = 1; size <= (int)sizeof *bytes; size *= 2) {
        MPI_Sendrecv(bytes[0], size, MPI_BYTE, 0, 0, bytes[1], size, MPI_BYTE, 0, 0, MPI_COMM_SELF,
                     MPI_STATUS_IGNORE);
        MPI_Bcast(bytes[0], size, MPI_BYTE, 0, MPI_COMM_WORLD);
    }
    awaits_save();
    MPI_Finalize();
}
#endif

static volatile sig_atomic_t handled;

static void fill_stack(int number) {
    volatile char locals[1 << 20];
    for (size_t end = sizeof locals; end > 0; end -= 512)
        locals[end - 1] = (char)number;
    handled++;
}

static void *raise_signal(void *unused) {
    raise(SIGUSR1);
    return unused;
}

static void handles_without_signal_stack(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = fill_stack, .sa_flags = SA_ONSTACK}, NULL);
    raise_signal(NULL);
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 2 << 20);
    pthread_create(&thread, &attributes, raise_signal, NULL);
    pthread_join(thread, NULL);
    expect(handled == 2, "the handlers");
}

static void count_signal(int number) { handled += number > 0; }

static void handles_by_sigset(void) {
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    expect(sigset(SIGURG, count_signal) == SIG_DFL, "the earlier handler");
    work();
    expect(handled == 0, "no signal");
}

static void prints_address_space(void) {
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmSize:", strlen("VmSize:")) == 0)
            fputs(line + strlen("VmSize:"), stdout);
    expect(status && fclose(status) == 0, "the status");
}

static void leaves_output_buffered(void) {
    static FILE *file;
    file = fopen("result", "w");
    expect(file && fputs("once\n", file) >= 0 && puts("once") >= 0, "the output");
}

static int hold_loader(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)module, (void)size, (void)unused;
    raise(SIGTERM);
    return 1;
}

static void dies_while_no_save_can_end(void) { dl_iterate_phdr(hold_loader, NULL); }

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {{"work", work},
                                                {"threads", starts_threads_in_turn},
                                                {"save", awaits_save},
                                                {"complicate", complicates_saves},
#ifdef WITH_MPI
                                                {"mpi", communicates},
#endif
                                                {"onstack", handles_without_signal_stack},
                                                {"sigset", handles_by_sigset},
                                                {"size", prints_address_space},
                                                {"buffered", leaves_output_buffered},
                                                {"stuck", dies_while_no_save_can_end},
                                                {NULL, NULL}};
    for (int i = 1; i < count; i++)
        play(scenarios, arguments[i]);
    return 0;
}
