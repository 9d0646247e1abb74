#include "runtime/code/modules.h"
#include "runtime/probes/paths/context_tree.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { FUNCTION_BYTES = 2000, SAMPLE_NS = 4000000, THREADS = 64 };

#define FUNCTION(name)                                                                             \
    static __attribute__((noinline)) void name(void) {                                             \
        __asm__ volatile(".skip 2000, 0x90 # " #name);                                             \
    }
FUNCTION(outer)
FUNCTION(left)
FUNCTION(right)
FUNCTION(inner)

static uintptr_t anywhere_in(void (*function)(void), unsigned *seed) {
    return (uintptr_t)function + (uintptr_t)(rand_r(seed) % FUNCTION_BYTES);
}

static bool is_in(const struct hr_context *context, void (*function)(void)) {
    return context->module &&
           context->offset - hr_locate((uintptr_t)function).offset < FUNCTION_BYTES;
}

static double seconds_under(const struct hr_profile *profile, void (*function)(void)) {
    double seconds = 0;
    HR_EACH(row, profile, path_times) {
        int32_t at = row->context;
        while (at >= 0 && !is_in(&profile->contexts.rows[at], function))
            at = profile->contexts.rows[at].parent;
        seconds += at >= 0 ? row->time_s : 0;
    }
    return seconds;
}

static struct hr_profile collect(const struct hr_context_tree *tree) {
    int16_t threads[THREADS];
    for (int slot = 0; slot < THREADS; slot++)
        threads[slot] = (int16_t)slot;
    struct hr_profile profile = {0};
    hr_context_tree_collect(
        tree, &(struct hr_snapshot){.profile = &profile, .rank = &(struct hr_rank){0}}, threads);
    return profile;
}

/* Nearly every sample has a path of its own, but one in ten has the same. */
static void a_full_tree_keeps_totals_and_hot_paths(void **unused) {
    (void)unused;
    enum { SAMPLES = 40000, HOT_OFFSET = 77 };
    uint64_t hot = hr_locate((uintptr_t)inner + HOT_OFFSET).offset;
    struct hr_context_tree *tree = hr_context_tree_create();
    unsigned seed = 1;
    for (int i = 0; i < SAMPLES; i++) {
        struct hr_frames frames = {3, {(uintptr_t)outer, (uintptr_t)left, (uintptr_t)inner}};
        frames.addresses[2] += HOT_OFFSET;
        if (i % 10 != 0) {
            frames.addresses[1] = anywhere_in(i % 10 < 3 ? left : right, &seed);
            for (frames.depth = 2; frames.depth < 12; frames.depth++)
                frames.addresses[frames.depth] = anywhere_in(inner, &seed);
        }
        struct hr_path_event event = {.time = SAMPLE_NS, .slot = (int16_t)(i / 10 % THREADS)};
        hr_context_tree_add(tree, &frames, &event);
    }

    struct hr_profile profile = collect(tree);
    assert_in_range(profile.contexts.count, 4, HR_MAX_CONTEXTS);
    assert_in_range(profile.path_times.count, 4, HR_MAX_PATH_TIMES);
    HR_EACH(context, &profile, contexts)
        assert_true(context->parent < context - profile.contexts.rows);
    int64_t samples = 0, hot_samples = 0, first_threads_samples = 0;
    HR_EACH(row, &profile, path_times) {
        const struct hr_context *context = &profile.contexts.rows[row->context];
        samples += row->samples;
        first_threads_samples += row->thread == 0 ? row->samples : 0;
        if (context->kind == HR_CONTEXT_ADDRESS && context->offset == hot)
            hot_samples += row->samples;
    }
    assert_int_equal(samples, SAMPLES);
    assert_int_equal(first_threads_samples, (SAMPLES / 10 + THREADS - 1) / THREADS * 10);
    assert_in_range(hot_samples, SAMPLES / 10, SAMPLES / 10 + 10);
    double all_s = 1e-9 * SAMPLE_NS * SAMPLES;
    assert_true(fabs(seconds_under(&profile, outer) / all_s - 1) < 1e-9);
    assert_true(fabs(seconds_under(&profile, left) / all_s - 0.3) < 1e-9);
    assert_true(fabs(seconds_under(&profile, right) / all_s - 0.7) < 1e-9);
    hr_profile_free(&profile);
}

static void random_path(struct hr_path *path, unsigned *seed) {
    path->frames.depth = 1 + (size_t)rand_r(seed) % (rand_r(seed) % 8 ? 20 : HR_MAX_FRAMES);
    for (size_t i = 0; i < path->frames.depth; i++)
        path->frames.addresses[i] = path->frames.depth - i + (rand_r(seed) % 16 ? 0 : 1000);
}

static void a_ring_gives_back_what_it_took(void **unused) {
    (void)unused;
    static struct hr_path_ring ring;
    static struct hr_path path;
    unsigned writers_seed = 2, readers_seed = 2;
    for (int64_t written = 0, read = 0; written < 20000;) {
        for (;; written++) {
            unsigned next_seed = writers_seed;
            random_path(&path, &next_seed);
            if (!hr_push_path(&ring, &path, &(struct hr_path_event){.time = written}))
                break;
            writers_seed = next_seed;
        }
        assert_true(written > read);
        struct hr_path_event event;
        for (const struct hr_frames *frames; (frames = hr_pop_path(&ring, &event)); read++) {
            random_path(&path, &readers_seed);
            assert_int_equal(event.time, read);
            assert_int_equal(frames->depth, path.frames.depth);
            for (size_t i = 0; i < frames->depth; i++)
                assert_int_equal(frames->addresses[i],
                                 path.frames.addresses[frames->depth - 1 - i]);
        }
        assert_int_equal(read, written);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_tree_keeps_totals_and_hot_paths),
        cmocka_unit_test(a_ring_gives_back_what_it_took),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
