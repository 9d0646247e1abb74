/* Control flow and rewriting on code that no compiler would make: a profile may hold any bytes. */
#include "postproc/analysis/loops/body.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void check_path(const struct hr_flow *flow, int loop) {
    double *weights = g_new0(double, flow->block_count);
    g_autoptr(GArray) path = hr_flow_heaviest_path(flow, loop, weights);
    g_free(weights);
    assert_int_equal(g_array_index(path, int, 0), flow->loops[loop].header);
    for (guint i = 0; i < path->len; i++)
        assert_true(hr_flow_loop_holds(flow, loop, g_array_index(path, int, i)));
    struct hr_body *body = hr_body_new(flow, loop, path);
    g_free(hr_body_assembly(body));
    for (enum hr_what_if what_if = 0; what_if < HR_WHAT_IF_COUNT; what_if++) {
        int iterations = 1;
        g_free(hr_body_what_if(body, what_if, 512, &iterations));
        assert_in_range(iterations, 1, 64);
    }
    hr_body_free(body);
}

/* Valid instructions that go on, with short branches between them. */
static GByteArray *random_code(GRand *random) {
    static const uint8_t starts[][2] = {{0xf2, 0x0f}, {0x66, 0x0f}, {0xc5, 0xfd},
                                        {0xc4, 0xe2}, {0x62, 0xf1}, {0x48, 0x8b}};
    GByteArray *code = g_byte_array_new();
    while (code->len < 400) {
        uint8_t bytes[15];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)g_rand_int(random);
        int kind = g_rand_int_range(random, 0, 10);
        if (kind < (int)G_N_ELEMENTS(starts))
            memcpy(bytes, starts[kind], 2);
        else if (kind == 9)
            bytes[0] = 0x75; /* jne */
        struct hr_instruction instruction;
        if (hr_isa_decode(bytes, sizeof bytes, 0, &instruction) &&
            instruction.transfer <= HR_BRANCHES)
            g_byte_array_append(code, bytes, (guint)instruction.length);
    }
    return code;
}

static void any_code_gives_well_formed_loops(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    int loops = 0;
    for (int round = 0; round < 200; round++) {
        g_autoptr(GByteArray) code = random_code(random);
        struct hr_flow *flow = hr_flow_new(code->data, code->len - round % 3, 0x1000, NULL, 0);
        for (int loop = 0; loop < flow->loop_count; loop++, loops++) {
            assert_true(flow->loops[loop].parent < loop);
            assert_int_equal(flow->blocks[flow->loops[loop].header].loop, loop);
            assert_true(hr_flow_count_paths(flow, loop) >= 1);
            check_path(flow, loop);
        }
        hr_flow_free(flow);
    }
    assert_true(loops > 100);
}

static void paths_double_with_each_branch(void **state G_GNUC_UNUSED) {
    g_autoptr(GByteArray) code = g_byte_array_new();
    for (int i = 0; i < 19; i++)
        g_byte_array_append(code, (const uint8_t[]){0x74, 0x01, 0x90}, 3); /* je over a nop */
    g_byte_array_append(code, (const uint8_t[]){0x75, (uint8_t)-59, 0xc3}, 3);
    struct hr_flow *flow = hr_flow_new(code->data, code->len, 0, NULL, 0);
    assert_int_equal(flow->loop_count, 1);
    assert_int_equal(hr_flow_count_paths(flow, 0), 1 << 19);
    hr_flow_free(flow);
}

/* Each branch goes back to the one before, so every block heads a loop inside the last. */
static void nesting_has_a_bound(void **state G_GNUC_UNUSED) {
    g_autoptr(GByteArray) code = g_byte_array_new();
    for (int i = 0; i < 5000; i++)
        g_byte_array_append(code, (const uint8_t[]){0x75, (uint8_t)-4}, 2);
    struct hr_flow *flow = hr_flow_new(code->data, code->len, 0x1000, NULL, 0);
    assert_int_equal(flow->loop_count, 32);
    for (int loop = 0; loop < flow->loop_count; loop += 31)
        check_path(flow, loop);
    hr_flow_free(flow);
}

static void a_switch_goes_only_as_far_as_its_range_check(void **state G_GNUC_UNUSED) {
    static const uint8_t code[] = {0x83, 0xf8, 0x01, /*  0: cmp eax, 1 */
                                   0x77, 0x0d,       /*  3: ja 18 */
                                   0xff, 0x24, 0xc5, 0x00, 0x20, 0x00,
                                   0x00, /*  5: jmp [0x2000 + 8 * rax] */
                                   0xeb, 0xf2, 0xeb, 0xf0, 0xeb, 0xee, /* 12, 14, 16: jmp 0 */
                                   0xc3};
    const struct hr_code_table rows[] = {
        {1, 0x2000, 0, 12}, {1, 0x2000, 1, 14}, {1, 0x2000, 2, 16}};
    struct hr_flow *flow = hr_flow_new(code, sizeof code, 0, rows, G_N_ELEMENTS(rows));
    assert_int_equal(flow->loop_count, 1);
    assert_int_equal(hr_flow_count_paths(flow, 0), 2);
    hr_flow_free(flow);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_code_gives_well_formed_loops),
        cmocka_unit_test(paths_double_with_each_branch),
        cmocka_unit_test(nesting_has_a_bound),
        cmocka_unit_test(a_switch_goes_only_as_far_as_its_range_check),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
