#include "runtime/format/categories.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

struct example {
    const char *name;
    enum hr_category category;
};

static void judges_libraries_by_name_and_not_by_folder(void **state) {
    (void)state;
    static const struct example examples[] = {
        {"/usr/lib/x86_64-linux-gnu/liblammps.so.0", HR_CATEGORY_USER},
        {"/usr/lib/x86_64-linux-gnu/libgromacs_mpi.so.7.0.0", HR_CATEGORY_USER},
        {"/opt/libmesh.so", HR_CATEGORY_USER},
        {"/opt/libm-solver.so", HR_CATEGORY_USER},
        {"/opt/libmpi.so/libcfd.so", HR_CATEGORY_USER},
        {"/home/me/lib/libmpi.so.40.30.4", HR_CATEGORY_MPI},
        {"/usr/lib/openmpi/mca_btl_vader.so", HR_CATEGORY_MPI},
        {"/wheel.libs/libgomp-a34b3233.so.1.0.0", HR_CATEGORY_OPENMP},
        {"/lib64/libm-2.17.so", HR_CATEGORY_MATHS},
        {"/opt/libmkl_avx2.so.2", HR_CATEGORY_MATHS},
        {"/opt/libopenblasp-r0.3.21.so", HR_CATEGORY_MATHS},
        {"/opt/libhdf5_openmpi.so.103", HR_CATEGORY_IO},
        {"/lib/libc.so.6", HR_CATEGORY_SYSTEM},
        {"/lib/libstdc++.so.6.0.30", HR_CATEGORY_SYSTEM},
        {"/lib/ld-linux-x86-64.so.2", HR_CATEGORY_SYSTEM},
        {"[vdso]", HR_CATEGORY_SYSTEM},
        {"/opt/lib/libheadroom.so", HR_CATEGORY_OTHER},
        {"", HR_CATEGORY_OTHER},
    };
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++)
        if (hr_module_category(examples[i].name, false, NULL) != examples[i].category)
            fail_msg("%s", examples[i].name);
    assert_int_equal(hr_module_category("/bin/libm", true, ""), HR_CATEGORY_USER);
}

static void reads_the_users_patterns_as_they_are_typed(void **state) {
    (void)state;
    static const char *const lists[] = {
        "libblas",        "libblas.so",        "libblas.so.3.11",  "*blas*",       "LIBBLAS*",
        "/opt/my libs/*", " libx , libblas ,", "libx;libblas\r\n", "libx libblas", "!lib*,libblas"};
    const char *path = "/opt/my libs/libblas.so.3.11";
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        if (hr_module_category(path, false, lists[i]) != HR_CATEGORY_USER)
            fail_msg("%s", lists[i]);
    assert_int_equal(hr_module_category(path, false, "libbla,,!"), HR_CATEGORY_MATHS);
    assert_int_equal(hr_module_category(path, false, "lib*,! libblas"), HR_CATEGORY_MATHS);
    assert_int_equal(hr_module_category("/opt/libcfd.so", false, "!libcfd"), HR_CATEGORY_OTHER);
    assert_int_equal(hr_module_category("/bin/python3", true, "!python*"), HR_CATEGORY_OTHER);
}

static void splits_the_c_library_by_function(void **state) {
    (void)state;
    static const struct example examples[] = {
        {"_int_malloc", HR_CATEGORY_MEMORY},
        {"__GI___libc_free", HR_CATEGORY_MEMORY},
        {"__memmove_avx_unaligned_erms", HR_CATEGORY_MEMORY},
        {"__strlen_avx2", HR_CATEGORY_STRING},
        {"pthread_mutex_lock@@GLIBC_2.2.5", HR_CATEGORY_PTHREAD},
        {"__vfprintf_internal", HR_CATEGORY_IO},
        {"write@@GLIBC_2.2.5", HR_CATEGORY_IO},
        {"_gfortran_matmul_r8", HR_CATEGORY_MATHS},
        {"sched_yield", HR_CATEGORY_SYSTEM},
        {"", HR_CATEGORY_SYSTEM},
    };
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++)
        if (hr_function_category(HR_CATEGORY_SYSTEM, examples[i].name) != examples[i].category)
            fail_msg("%s", examples[i].name);
    assert_int_equal(hr_function_category(HR_CATEGORY_USER, "stress"), HR_CATEGORY_USER);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(judges_libraries_by_name_and_not_by_folder),
        cmocka_unit_test(reads_the_users_patterns_as_they_are_typed),
        cmocka_unit_test(splits_the_c_library_by_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
