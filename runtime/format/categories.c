#include "runtime/format/categories.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* Shell patterns, separated by spaces. The first rule that matches wins. */
struct rule {
    enum hr_category category;
    const char *patterns;
};

/* Matched against a file's name without its folder, ".so" and version. */
static const struct rule library_rules[] = {
    {HR_CATEGORY_OTHER, "libheadroom* headroom-* libpapi libpfm vgpreload_*"},
    {HR_CATEGORY_MPI,
     "libmpi libmpi_* libmpicxx* libmpifort* libmpich* libmpl libopa libompi* libopen-pal "
     "libopen-rte libopen-orted* liborte libprrte libpmi libpmi2 libpmix libpals libmca_* mca_* "
     "pmix_mca_* libucp libucs libuct libuct_* libucm libucc libucc_* libfabric lib*-fi libpsm2 "
     "libpsm_infinipath libinfinipath libibverbs librdmacm libmlx[45] lib*-rdmav* libefa libcxi "
     "libhcoll libsharp* libxpmem liboshmem libevent libevent_* MPI.cpython-*"},
    {HR_CATEGORY_OPENMP, "libgomp libomp libomp5 libiomp5 libomptarget* libnvomp libcraymp"},
    {HR_CATEGORY_PTHREAD, "libpthread libtbb"},
    {HR_CATEGORY_MATHS,
     "libm libmvec libquadmath libimf libsvml libamdlibm libalm libsleef* libpgmath libnvcpumath "
     "libblas libblas64 libcblas liblapack liblapack64 liblapacke libopenblas* libscipy_openblas* "
     "libflexiblas* libblis* libflame libatlas lib[st]atlas libmkl_* libsci_* libessl* libarmpl* "
     "libscalapack* libblacs* libfftw3* libgsl libgslcblas libarpack libparpack libgmp libmpfr "
     "libcublas* libcufft* libcusolver librocblas libxsmm"},
    {HR_CATEGORY_MEMORY, "libjemalloc libtcmalloc* libtbbmalloc* libmimalloc libmemkind libnuma"},
    {HR_CATEGORY_IO, "libhdf5* libnetcdf* libpnetcdf libadios* libaio liburing liblustreapi "
                     "libgpfs libdarshan"},
    {HR_CATEGORY_SYSTEM,
     "\\[*] linux-vdso ld ld-linux* libc libdl librt libutil libresolv libnss_* libnsl libgcc_s "
     "libatomic libstdc++ libc++ libc++abi libunwind* libgfortran libifcore* libifport libintlc "
     "libirc libirng libflang* libFortranRuntime libnvf libnvc libpgc lib[atl]san libubsan "
     "libpython[23]* libpypy* libnode libjvm libjulia* libluajit* libffi libhwloc hwloc_* libudev "
     "libltdl libz liblzma libbz2 libzstd liblz4 "
     "libsz libaec libcrypto libssl libgnutls libcurl libexpat libxml2 libselinux libmunge "
     "libslurm* libnl-*"},
};

/* Matched in the same way. Where one runtime calls another, the outermost gives the name. */
static const struct {
    const char *name, *patterns;
} gpu_runtimes[] = {
    {"CUDA", "libcuda libcudart libnvidia-ptxjitcompiler"},
    {"HIP", "libamdhip64 libhsa-runtime64 libhsakmt"},
    {"OpenCL", "libOpenCL libpocl libpocl-devices-* libnvidia-opencl libamdocl64 libigdrcl "
               "libintelocl libMesaOpenCL libRusticlOpenCL"},
    {"Level Zero", "libze_loader libze_intel_gpu libze_tracing_layer libze_validation_layer"},
    {"SYCL", "libsycl libur_loader libur_adapter_* libpi_level_zero libpi_opencl libpi_cuda "
             "libpi_hip libacpp-rt libhipSYCL-rt"},
    {"OpenMP or OpenACC offload", "libomptarget* libgomp-plugin-* libacchost libaccdevice "
                                  "libaccdevaux libacccuda* libcudadevice libcrayacc*"},
};

/* Matched against the whole path of a Python file, or of a library that no rule above knows. */
static const struct rule path_rules[] = {
    {HR_CATEGORY_MPI, "*/mpi4py/*"},
    {HR_CATEGORY_MATHS, "*-packages/numpy[/.]* *-packages/scipy[/.]* <__array_function__*"},
    {HR_CATEGORY_IO, "*-packages/h5py[/.]* *-packages/netCDF4[/.]*"},
    {HR_CATEGORY_SYSTEM, "*/site-packages/* */dist-packages/* */lib/python[23].*/* "
                         "*/lib64/python[23].*/* */lib/pypy3*/* */python3[0-9]*.zip/* <frozen?*"},
};

/* Programs that only interpret or compile the user's code. */
static const struct rule program_rules[] = {
    {HR_CATEGORY_SYSTEM, "python python[23] python[23].[0-9]* platform-python* pypy pypy3* "
                         "node nodejs java julia luajit*"},
};

/* Matched against a symbol without its leading underscores and the C library's own prefixes. */
static const struct rule function_rules[] = {
    {HR_CATEGORY_MEMORY,
     "malloc* calloc realloc* free cfree memalign posix_memalign aligned_alloc valloc int_malloc "
     "int_free* int_realloc int_memalign mid_memalign sysmalloc* systrim* tcache_* unlink_chunk* "
     "arena_* mmap* munmap* mremap* madvise mprotect brk sbrk memcpy* mempcpy* memmove* memset* "
     "bzero* intel_*memcpy* intel_*memset* Zn[wa]m* Zd[la]Pv* gfortran_internal_*pack*"},
    {HR_CATEGORY_PTHREAD, "pthread_* lll_* futex_* sem_* new_sem_* start_thread clone clone3 "
                          "condvar_* mtx_* cnd_* thrd_*"},
    {HR_CATEGORY_STRING, "str* stp* wcs* wmem* memcmp* memchr* memrchr* rawmemchr* memmem bcmp "
                         "ato[ifl] gfortran_string_* gfortran_*_string gfortran_adjust* "
                         "ZN*St7__cxx1112basic_string*"},
    {HR_CATEGORY_IO,
     "IO_* read readv read_* write writev write_* pread* pwrite* open open64* openat* close "
     "close_* lseek* fsync fdatasync ftruncate* stat stat64 fstat* lstat* unlink rename fopen* "
     "fclose fread* fwrite* fflush* fseek* ftell* fget[cs]* fput[cs]* puts putc* getc getline "
     "getdelim *printf* *scanf* mpn_* gfortran_st_* gfortran_transfer_* formatted_transfer* "
     "ZN*St*basic_filebuf* ZN*St*basic_*stream* ZNS[io]*"},
    {HR_CATEGORY_MATHS, "gfortran_matmul* matmul_* gfortran_pow_* gfortran_*random_* random "
                        "random_r rand rand_r ?rand48* mul[sd]c3 div[sd]c3 powi[sd]f2 "
                        "addtf3 subtf3 multf3 divtf3"},
};

/* Copies the next item of a list, without spaces around it. NULL at the end of the list. */
static const char *next_item(const char *list, const char *separators, char item[NAME_MAX + 1]) {
    while (*list && (strchr(separators, *list) || strchr(" \t\r\n", *list)))
        list++;
    size_t span = strcspn(list, separators), length = span;
    while (length > 0 && strchr(" \t\r\n", list[length - 1]))
        length--;
    length = length < NAME_MAX ? length : NAME_MAX;
    memcpy(item, list, length);
    item[length] = '\0';
    return span ? list + span : NULL;
}

static bool matches(const char *patterns, const char *name) {
    char pattern[NAME_MAX + 1];
    while ((patterns = next_item(patterns, " ", pattern)))
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    return false;
}

static enum hr_category first_match(const struct rule *rules, size_t count, const char *name,
                                    enum hr_category otherwise) {
    for (size_t i = 0; i < count; i++)
        if (matches(rules[i].patterns, name))
            return rules[i].category;
    return otherwise;
}

/* libm for libm.so.6 and libm-2.17.so, and libgomp for a Python wheel's libgomp-a34b3233.so.1. */
static void copy_stem(const char *file, char stem[NAME_MAX + 1]) {
    const char *extension = strstr(file, ".so");
    snprintf(stem, NAME_MAX + 1, "%.*s", extension ? (int)(extension - file) : NAME_MAX, file);
    char *version = strrchr(stem, '-');
    if (version && strpbrk(version, "0123456789") &&
        !version[strspn(version, "-.0123456789abcdef")])
        *version = '\0';
}

const char *hr_gpu_runtime(const char *path) {
    const char *slash = strrchr(path, '/');
    char stem[NAME_MAX + 1];
    copy_stem(slash ? slash + 1 : path, stem);
    for (size_t i = 0; i < sizeof gpu_runtimes / sizeof *gpu_runtimes; i++)
        if (matches(gpu_runtimes[i].patterns, stem))
            return gpu_runtimes[i].name;
    return NULL;
}

enum choice { NOT_CHOSEN, INCLUDED, EXCLUDED };

/* The last pattern that matches decides. */
static enum choice users_choice(const char *list, const char *path, const char *file,
                                const char *stem) {
    enum choice choice = NOT_CHOSEN;
    char item[NAME_MAX + 1];
    /* Spaces separate names, but may be part of a path. */
    const char *separators = list && !strchr(list, '/') && !strstr(list, "! ") ? ",;\n \t" : ",;\n";
    while (list && (list = next_item(list, separators, item))) {
        const char *pattern = item + strspn(item, "! ");
        bool lacks_only_version = strcasestr(pattern, ".so") && strcasestr(file, pattern) == file;
        if (fnmatch(pattern, strchr(pattern, '/') ? path : file, FNM_CASEFOLD) == 0 ||
            fnmatch(pattern, stem, FNM_CASEFOLD) == 0 || lacks_only_version)
            choice = item[0] == '!' ? EXCLUDED : INCLUDED;
    }
    return choice;
}

enum hr_category hr_module_category(const char *path, bool is_program, const char *user_code) {
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
    char stem[NAME_MAX + 1];
    copy_stem(file, stem);
    enum choice choice = users_choice(user_code, path, file, stem);
    if (choice == INCLUDED)
        return HR_CATEGORY_USER;
    enum hr_category unlisted = choice == EXCLUDED || !*file ? HR_CATEGORY_OTHER : HR_CATEGORY_USER;
    if (is_program && choice == NOT_CHOSEN)
        return first_match(program_rules, sizeof program_rules / sizeof *program_rules, file,
                           unlisted);
    if (is_program || strcmp(path, HR_GENERATED_CODE) == 0)
        return unlisted;
    if (strstr(path, "/lib/headroom/"))
        return HR_CATEGORY_OTHER;
    enum hr_category by_folder =
        first_match(path_rules, sizeof path_rules / sizeof *path_rules, path, unlisted);
    const char *extension = strrchr(file, '.');
    if (extension && strcmp(extension, ".py") == 0)
        return by_folder;
    return first_match(library_rules, sizeof library_rules / sizeof *library_rules, stem,
                       hr_gpu_runtime(path) ? HR_CATEGORY_SYSTEM : by_folder);
}

enum hr_category hr_function_category(enum hr_category module, const char *symbol) {
    static const char *const prefixes[] = {"GI_", "libc_", "isoc99_", "isoc23_"};
    if (module != HR_CATEGORY_SYSTEM)
        return module;
    symbol += strspn(symbol, "_");
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(symbol, prefixes[i], strlen(prefixes[i])) == 0) {
            symbol += strlen(prefixes[i]);
            symbol += strspn(symbol, "_");
        }
    char name[NAME_MAX + 1];
    next_item(symbol, "@.", name);
    return first_match(function_rules, sizeof function_rules / sizeof *function_rules, name,
                       module);
}

bool hr_is_system_header(const char *file) {
    static const char *const folders[] = {"/usr/include/", "/include/c++/",  "/lib/gcc/",
                                          "/lib/clang/",   "/openmpi/ompi/", "/include/boost/",
                                          "/rustc/",       "/rustlib/src/"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (strstr(file, folders[i]))
            return true;
    return false;
}
