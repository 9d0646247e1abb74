#include "postproc/util/names.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static void assert_brief(const char *name, const char *expected) {
    g_autofree char *brief = hr_brief_name(name);
    assert_string_equal(brief, expected);
}

static void cpp_names_lose_what_says_least(void **state G_GNUC_UNUSED) {
    static const char *const cases[][2] = {
        {"void mesh::Grid<double>::sweep(int) const", "Grid::sweep"},
        {"md::Input::file()", "Input::file"},
        {"force(float const (*) [3], md::Work*, md::Log const&)", "force"},
        {"std::vector<int, std::allocator<int> > sorted<int>(int*)", "sorted"},
        {"unsigned int count<((3)>(2))>(void (*)(int))", "count"},
        {"md::(anonymous namespace)::pack(int)", "md::pack"},
        {"md::Pairs::kernel(md::Flags) const [OpenMP body 0]", "Pairs::kernel [OpenMP body 0]"},
        {"md::Pairs::run(int)::{lambda(int)#1}::operator()(int) const", "Pairs::run::{lambda#1}"},
        {"md::Matrix::operator()(int, int) &&", "Matrix::operator()"},
        {"md::Matrix::operator<(md::Matrix const&) const", "Matrix::operator<"},
        {"md::Matrix::operator*(double)", "Matrix::operator*"},
        {"operator new(unsigned long)", "operator new"},
        {"md::v2::Stream<int>::operator>>(int)", "Stream::operator>>"},
        {"md::v2::Handle::operator->() const", "Handle::operator->"},
        {"operator\"\" _km(long double)", "operator\"\" _km"},
        {"app::inner::call::<app::main::{closure#0}>", "inner::call"},
        {"std::rt::lang_start::<()>::{closure#0}", "rt::lang_start::{closure#0}"},
        {"core::iter::sum", "iter::sum"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_brief(cases[i][0], cases[i][1]);
}

static void other_names_stay(void **state G_GNUC_UNUSED) {
    static const char *const names[] = {"",
                                        "main",
                                        "libm.so.6+0x1a2b",
                                        "<module>",
                                        "solve.<locals>.step",
                                        "flux::update",
                                        "[unknown callers]",
                                        "<alloc::vec::Vec<T> as core::Drop>::drop",
                                        "never(closed",
                                        ">::)<"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_brief(names[i], names[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(cpp_names_lose_what_says_least),
                                       cmocka_unit_test(other_names_stay)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
