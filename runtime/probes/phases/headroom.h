/* Names phases of a program for Headroom, which gives each its own efficiencies.
 *
 *     headroom_phase_begin("solve");
 *     ...
 *     headroom_phase_end("solve");
 *
 * There is nothing to link, and without the preload the calls do nothing. Call them from one thread
 * of each rank. Phases may nest and overlap. */
#ifndef HEADROOM_H
#define HEADROOM_H

typedef void headroom_phase_function(const char *name);

/* A weak reference through the global offset table. One written in C would be fixed to null when a
 * program that is not position-independent is linked. */
#if defined(__x86_64__) && defined(__ELF__) && defined(__GNUC__)
#define HEADROOM_FIND(function, symbol)                                                            \
    __asm__(".weak " symbol "\n\tmovq " symbol "@GOTPCREL(%%rip), %0" : "=r"(function))
#else
#define HEADROOM_FIND(function, symbol) ((function) = 0)
#endif

static inline void headroom_phase_begin(const char *name) {
    headroom_phase_function *begin;
    HEADROOM_FIND(begin, "headroom_runtime_phase_begin");
    if (begin)
        begin(name);
}

static inline void headroom_phase_end(const char *name) {
    headroom_phase_function *end;
    HEADROOM_FIND(end, "headroom_runtime_phase_end");
    if (end)
        end(name);
}

#undef HEADROOM_FIND

#endif
