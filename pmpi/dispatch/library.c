#include "pmpi/dispatch/library.h"

#include "pmpi/dispatch/names.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *symbol_of(const struct hr_mpi_library *library, const char *name) {
    return hr_symbol_beside(name, library->landmark);
}

static void read_version(struct hr_mpi_library *library) {
    /* Twice MPICH's and the standard ABI's limit, which is the largest. */
    static char text[16384];
    int (*get)(char *, int *) =
        (int (*)(char *, int *))symbol_of(library, "PMPI_Get_library_version");
    int length = 0;
    if (!get || get(text, &length) != 0)
        strncpy(text, "an unknown MPI", sizeof text);
    char *end = library->version;
    for (const char *at = text; *at && !strchr(",\n", *at); at++)
        if (end < library->version + sizeof library->version - 1 &&
            !(strchr(" \t", at[0]) && at[1] && strchr(" \t", at[1])))
            *end++ = (char)(*at == '\t' ? ' ' : *at);
    *end = '\0';
}

/* An MPI 5 library with an ABI of its own has the function too, and gives -1. */
static int standard_abi_of(const struct hr_mpi_library *library) {
    int (*get)(int *, int *) = (int (*)(int *, int *))symbol_of(library, "MPI_Abi_get_version");
    int major = -1, minor = -1;
    return get && get(&major, &minor) == 0 ? major : -1;
}

/* Versions 3 to 5 share one ABI. Vendors' variants name themselves otherwise. */
static void name_open_mpi(struct hr_mpi_library *library) {
    static const char start[] = "Open MPI v";
    bool is_plain = strncmp(library->version, start, strlen(start)) == 0;
    int major = is_plain ? (int)strtol(library->version + strlen(start), NULL, 10) : 0;
    snprintf(library->abi, sizeof library->abi,
             !is_plain || (major >= 3 && major <= 5) ? "openmpi" : "openmpi%d", major);
}

/* MPICH's mpi.h makes programs refer to both, so every library of its ABI has them. */
static bool has_mpich_abi(const struct hr_mpi_library *library) {
    return symbol_of(library, "MPIR_Dup_fn") && symbol_of(library, "MPI_UNWEIGHTED");
}

static void name_abi(struct hr_mpi_library *library) {
    int standard = standard_abi_of(library);
    if (standard > 0)
        snprintf(library->abi, sizeof library->abi, "standard%d", standard);
    else if (symbol_of(library, "ompi_mpi_comm_world"))
        name_open_mpi(library);
    else
        snprintf(library->abi, sizeof library->abi,
                 has_mpich_abi(library) ? "mpich" : HR_OTHER_ABI);
}

const void *hr_mpi_holding(const void *address) {
    const void *landmark = hr_symbol_beside(HR_MPI_LANDMARK, address);
    Dl_info one, other;
    bool is_one = landmark && dladdr(landmark, &one) && dladdr(address, &other) &&
                  one.dli_fbase == other.dli_fbase;
    return is_one ? landmark : NULL;
}

bool hr_identify_mpi(const void *landmark, struct hr_mpi_library *library) {
    Dl_info module;
    if (!dladdr(landmark, &module))
        return false;
    library->handle = dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    library->landmark = landmark;
    library->file = module.dli_fname;
    if (!library->handle)
        return false;
    read_version(library);
    name_abi(library);
    for (int function = 0; function < HR_MPI_FUNCTION_COUNT; function++)
        library->functions[function] =
            dlsym(library->handle, hr_entry_name(hr_pmpi_entry(function)));
    return true;
}

bool hr_mpi_answers_to(const struct hr_mpi_library *library, const char *soname) {
    return dlopen(soname, RTLD_LAZY | RTLD_NOLOAD) == library->handle;
}
