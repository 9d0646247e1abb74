#include "postproc/symbols/names.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

static void makes_names_readable(void **state) {
    (void)state;
    static const char *const examples[][2] = {
        {"solve", "solve"},
        {"solve.isra.0.cold", "solve"},
        {"exp@@GLIBC_2.29", "exp"},
        {"_ZN4grid5sweepEid.constprop.1", "grid::sweep(int, double)"},
        {"_Z3dotIdET_PS0_", "dot<double>(double*)"},
        {"_Znwm@plt", "operator new(unsigned long)@plt"},
        {"__physics_MOD_advance", "physics::advance"},
        {"__physics.fluxes_MOD_advance.part.0", "physics.fluxes::advance"},
        {"physics_mp_advance_", "physics::advance"},
        {"advance_IP_inner_", "advance::inner"},
        {"_QMphysicsFadvancePinner", "physics::advance::inner"},
        {"_QPadvance", "advance"},
        {"MAIN__", "MAIN"},
        {"__gmp_mp_limb", "__gmp_mp_limb"},
        {".omp.reduction.reduction_func", ".omp.reduction.reduction_func"},
        {"_Quit", "_Quit"},
        {"dgemm_", "dgemm_"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autofree char *name = hr_readable_name(examples[i][0], false);
        assert_string_equal(name, examples[i][1]);
    }
    g_autofree char *fortran = hr_readable_name("dgemm_", true);
    assert_string_equal(fortran, "dgemm");
}

static void names_a_body_that_gcc_moved_after_its_function(void **state) {
    (void)state;
    static const char *const examples[][2] = {
        {"_Z4coroPZ4corovE14_Z4corov.Frame.actor", "coro()"},
        {"master.0.work_", "work [all entries]"},
        {"master.12.work_.constprop.0", "work [all entries]"},
        {"master.0.isra.0", "master"},
        {"master.1", "master"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autofree char *name = hr_readable_name(examples[i][0], false);
        assert_string_equal(name, examples[i][1]);
    }
}

/* The symbols are as rustc 1.95 made them, with suffixes of the kinds that LLVM adds. */
static void reads_both_manglings_of_rust(void **state) {
    (void)state;
    static const char *const examples[][2] = {
        {"_ZN3std2rt10lang_start28_$u7b$$u7b$closure$u7d$$u7d$17he39bdf0230cb3880E",
         "std::rt::lang_start::{{closure}}"},
        {"_ZN59_$LT$a..grid..Mesh$LT$f64$GT$$u20$as$u20$a..grid..Relax$GT$"
         "5relax17hf7059478dc828928E.llvm.1234",
         "<a::grid::Mesh<f64> as a::grid::Relax>::relax"},
        {"_ZN1r13gr$uf6$$udf$e17hf7059478dc828928E", "r::größe"},
        {"_RNvXNtCs6xxl1lAjzDf_1a4gridINtB2_4MeshdENtB2_5Relax5relax.cold",
         "<a::grid::Mesh<f64> as a::grid::Relax>::relax"},
        {"_RNCINvNtCsjrHSEGnQ3l9_3std2rt10lang_startuE0Cs6xxl1lAjzDf_1a",
         "std::rt::lang_start::<()>::{closure#0}"},
        {"_RNvNtCsjrHSEGnQ3l9_3std2rt19lang_start_internal@plt",
         "std::rt::lang_start_internal@plt"},
        {"_ZN4grid17hexahedron_volumeEv", "grid::hexahedron_volume()"}, /* C++, despite its 17h. */
        {"_Run", "_Run"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autofree char *name = hr_readable_name(examples[i][0], false);
        assert_string_equal(name, examples[i][1]);
    }
}

static void recognises_outlined_bodies(void **state) {
    (void)state;
    static const char *const examples[][3] = {
        {"main._omp_fn.12", "OpenMP body 12", "main"},
        {"_Z5sweepv._omp_fn.1.cold", "OpenMP body 1", "_Z5sweepv"},
        {".omp_outlined.", "OpenMP body 0", ""},
        {".omp_outlined..3", "OpenMP body 3", ""},
        {".omp_task_entry..5", "OpenMP task 5", ""},
        {"sweep2.omp_outlined.4", "OpenMP body 4", "sweep2"},
        {"_QPsweep..omp_par", "OpenMP body 0", "_QPsweep"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autofree char *parent = NULL;
        g_autofree char *label = hr_outlined_body(examples[i][0], &parent);
        assert_string_equal(label, examples[i][1]);
        assert_string_equal(parent, examples[i][2]);
    }
    assert_null(hr_outlined_body("my_omp_fn", NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(makes_names_readable),
        cmocka_unit_test(names_a_body_that_gcc_moved_after_its_function),
        cmocka_unit_test(reads_both_manglings_of_rust),
        cmocka_unit_test(recognises_outlined_bodies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
