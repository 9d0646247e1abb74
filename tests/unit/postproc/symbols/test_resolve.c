/* Resolves addresses in this very program. */
#include "postproc/symbols/resolve.h"

#include <glib.h>
#include <link.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/stat.h>

#include <cmocka.h>

enum { MODULE = 7 };

/* A named function, code that nothing describes, a function that only the unwind tables know, and
 * one whose symbol has no size. Then some calls. `marks` holds their addresses. */
__asm__(".pushsection .text\n"
        ".type named, @function\n"
        "named: .fill 16, 1, 0x90\n"
        ".size named, 16\n"
        ".Lorphan: .fill 16, 1, 0x90\n"
        ".Lframed: .cfi_startproc\n .fill 24, 1, 0x90\n .cfi_endproc\n"
        "unsized: .cfi_startproc\n .fill 8, 1, 0x90\n .cfi_endproc\n"
        ".Lcalls: call named\n call named + 1\n jmp named\n call getpid@PLT\n.Lcalls_end:\n"
        ".data\n .balign 8\n"
        "marks: .quad named, .Lorphan, .Lframed, unsized, .Lcalls, .Lcalls_end\n"
        ".popsection");
extern const uintptr_t marks[6] __attribute__((visibility("hidden")));

/* Many nameless functions, of which the last is handed to libgomp by `forker`. */
enum { NAMELESS_FUNCTIONS = 40, NAMELESS_BYTES = 8 };
__asm__(".pushsection .text\n"
        ".Lnameless: .rept 40\n .cfi_startproc\n .fill 8, 1, 0x90\n .cfi_endproc\n .endr\n"
        "GOMP_parallel_stand_in: ret\n .size GOMP_parallel_stand_in, 1\n"
        "forker: lea .Lnameless + 39 * 8(%rip), %rdi\n call GOMP_parallel_stand_in\n"
        "lea .Lnameless + 38 * 8(%rip), %rdi\n call named\n call GOMP_parallel_stand_in\n"
        ".size forker, . - forker\n"
        ".data\n .balign 8\n"
        "first_nameless: .quad .Lnameless\n"
        ".popsection");
extern const uintptr_t first_nameless __attribute__((visibility("hidden")));

enum { TARGET_LINE = __LINE__ + 1 };
static __attribute__((noinline)) int target(int value) { return value * value + 1; }

static uint64_t offset_of(uintptr_t address) { return address - _r_debug.r_map->l_addr; }

static struct hr_module *add_own_module(struct hr_profile *profile) {
    struct stat status;
    assert_int_equal(stat("/proc/self/exe", &status), 0);
    struct hr_module *module = HR_ADD(profile, modules);
    *module = (struct hr_module){MODULE,
                                 "/proc/self/exe",
                                 "",
                                 .is_program = 1,
                                 .file_bytes = status.st_size,
                                 .file_time_ns = status.st_mtim.tv_sec * INT64_C(1000000000) +
                                                 status.st_mtim.tv_nsec};
    return module;
}

static void add_sample(struct hr_profile *profile, uintptr_t address, enum hr_state state) {
    *HR_ADD(profile, samples) =
        (struct hr_sample){.state = state, .module = MODULE, .offset = offset_of(address)};
}

static void resolve(struct hr_profile *profile) {
    assert_true(hr_profile_list_locations(profile));
    hr_resolve_symbols(profile);
}

static const struct hr_function *function_at(const struct hr_profile *profile, uintptr_t address) {
    int row = hr_profile_location(profile, MODULE, offset_of(address))->function;
    return row < 0 ? NULL : &profile->functions.rows[row];
}

static void never_gives_an_address_to_its_neighbour(void **state) {
    (void)state;
    struct hr_profile profile = {0};
    add_own_module(&profile);
    const uintptr_t addresses[] = {marks[0] + 15, marks[1], marks[2] + 23, marks[3] + 1};
    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++)
        add_sample(&profile, addresses[i], HR_USEFUL);
    resolve(&profile);
    assert_string_equal(function_at(&profile, addresses[0])->name, "named");
    assert_null(function_at(&profile, addresses[1]));
    g_autofree char *unnamed = g_strdup_printf("exe+0x%lx", offset_of(marks[2]));
    assert_string_equal(function_at(&profile, addresses[2])->name, unnamed);
    assert_int_equal(function_at(&profile, addresses[2])->size_bytes, 24);
    assert_string_equal(function_at(&profile, addresses[3])->name, "unsized");
    assert_int_equal(function_at(&profile, addresses[3])->size_bytes, 8);
    hr_profile_free(&profile);
}

static void keeps_the_code_and_lines_of_sampled_functions_only(void **state) {
    (void)state;
    struct hr_profile profile = {0};
    add_own_module(&profile);
    add_sample(&profile, (uintptr_t)target, HR_MPI);
    add_sample(&profile, (uintptr_t)target, HR_USEFUL);
    add_sample(&profile, marks[0], HR_MPI);
    resolve(&profile);
    assert_int_equal(profile.locations.count, 2);
    const struct hr_function *function = function_at(&profile, (uintptr_t)target);
    assert_string_equal(function->name, "target");
    assert_true(g_str_has_suffix(function->file, "/test_resolve.c"));
    assert_int_equal(function->line, TARGET_LINE);
    assert_string_equal(profile.sources.rows[function->source].file, function->file);
    assert_int_equal(profile.code.count, function->size_bytes);
    assert_memory_equal(profile.code.rows, (const void *)(uintptr_t)target, profile.code.count);
    assert_int_equal(profile.code_lines.rows[0].line, TARGET_LINE);
    assert_int_equal(function_at(&profile, marks[0])->code_start, -1);
    hr_profile_free(&profile);
}

static void tells_what_a_direct_call_calls(void **state) {
    (void)state;
    enum { CALL_BYTES = 5 };
    const struct {
        uintptr_t next;
        const char *callee;
    } calls[] = {{marks[4] + CALL_BYTES, "named"},
                 {marks[4] + CALL_BYTES + CALL_BYTES, "none"}, /* Into a function's middle. */
                 {marks[5] - CALL_BYTES, "none"},              /* A jump. */
                 {marks[5], "getpid@plt"}};
    struct hr_profile profile = {0};
    add_own_module(&profile);
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        *HR_ADD(&profile, contexts) =
            (struct hr_context){.module = MODULE, .offset = offset_of(calls[i].next - 1)};
    resolve(&profile);
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        int row = hr_profile_location(&profile, MODULE, offset_of(calls[i].next - 1))->callee;
        assert_string_equal(row < 0 ? "none" : profile.functions.rows[row].name, calls[i].callee);
    }
    hr_profile_free(&profile);
}

static void finds_an_openmp_body_among_many_nameless_functions(void **state) {
    (void)state;
    struct hr_profile profile = {0};
    add_own_module(&profile);
    for (uintptr_t i = 0; i < NAMELESS_FUNCTIONS; i++)
        add_sample(&profile, first_nameless + i * NAMELESS_BYTES, HR_USEFUL);
    resolve(&profile);
    for (uintptr_t i = 0; i < NAMELESS_FUNCTIONS; i++)
        assert_string_equal(function_at(&profile, first_nameless + i * NAMELESS_BYTES)->parent,
                            i == NAMELESS_FUNCTIONS - 1 ? "forker" : "");
    hr_profile_free(&profile);
}

static void expect_note_and_no_names(struct hr_profile *profile, const char *cause) {
    add_sample(profile, (uintptr_t)target, HR_USEFUL);
    resolve(profile);
    assert_null(function_at(profile, (uintptr_t)target));
    assert_int_equal(profile->notes.count, 1);
    assert_non_null(strstr(profile->notes.rows[0].text, cause));
    hr_profile_free(profile);
}

static void gives_no_names_from_another_file(void **state) {
    (void)state;
    struct hr_profile profile = {0};
    add_own_module(&profile)->file_time_ns++;
    expect_note_and_no_names(&profile, "has changed");
    add_own_module(&profile)->build_id = "0123abcd";
    expect_note_and_no_names(&profile, "has changed");
    add_own_module(&profile)->path = "/nonexistent/program";
    expect_note_and_no_names(&profile, "No such file");
    add_own_module(&profile)->path = __FILE__;
    expect_note_and_no_names(&profile, "cannot be");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(never_gives_an_address_to_its_neighbour),
        cmocka_unit_test(keeps_the_code_and_lines_of_sampled_functions_only),
        cmocka_unit_test(tells_what_a_direct_call_calls),
        cmocka_unit_test(finds_an_openmp_body_among_many_nameless_functions),
        cmocka_unit_test(gives_no_names_from_another_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
