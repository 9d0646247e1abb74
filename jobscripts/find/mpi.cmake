set(facts compiler includes header options libraries soname file abi name title mark)

find_package(MPI REQUIRED COMPONENTS C)
set(compiler ${MPI_C_COMPILER})
set(includes ${MPI_C_HEADER_DIR} ${MPI_C_INCLUDE_DIRS})
find_file(header mpi.h PATHS ${includes} ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES} NO_DEFAULT_PATH REQUIRED)
list(TRANSFORM MPI_C_COMPILE_DEFINITIONS PREPEND -D OUTPUT_VARIABLE options)
set(libraries ${MPI_C_LIBRARIES})

# Of all that the wrapper links, the library that has MPI's functions.
set(program ${PROJECT_BINARY_DIR}/program)
file(WRITE ${program}.c "#include <mpi.h>\nint main(void) { int n; return PMPI_Get_version(&n, &n); }\n")
try_compile(links ${program}-build ${program}.c LINK_OPTIONS LINKER:--as-needed
            LINK_LIBRARIES MPI::MPI_C COPY_FILE ${program})
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${program} OUTPUT_VARIABLE headers)
if(NOT headers MATCHES "NEEDED +([^\n]*mpi[^\n]*)")
  message(FATAL_ERROR "${compiler} does not link MPI as a shared library")
endif()
set(soname ${CMAKE_MATCH_1})
list_dependencies(${program} dependencies)
foreach(dependency IN LISTS dependencies)
  if(dependency MATCHES "^${soname}=(.*)")
    set(file ${CMAKE_MATCH_1})
  endif()
endforeach()

# `abi` is as pmpi/dispatch/library.c names it, and `mark` is a part of MPI_Get_library_version's
# text that tells this MPI from others of its ABI.
list(TRANSFORM includes PREPEND -I OUTPUT_VARIABLE search)
execute_process(COMMAND ${CMAKE_C_COMPILER} ${search} ${options} -E -dD ${program}.c
                OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
foreach(macro MPI_ABI_VERSION MPI_ABI_SUBVERSION OMPI_MAJOR_VERSION OMPI_MINOR_VERSION
              OMPI_RELEASE_VERSION I_MPI_VERSION MVAPICH_VERSION MVAPICH2_VERSION CRAY_MPICH_VERSION
              MPICH_VERSION)
  if(text MATCHES "#define ${macro} +\"?([0-9][0-9a-z.]*)")
    set(${macro} ${CMAKE_MATCH_1})
  endif()
endforeach()

# The header of MVAPICH 4 passes for MPICH's.
if(MPICH_VERSION AND NOT MVAPICH_VERSION AND NOT MVAPICH2_VERSION)
  execute_process(COMMAND grep -qa "MVAPICH Version" ${file} RESULT_VARIABLE is_other)
  if(NOT is_other)
    set(MVAPICH_VERSION ${MPICH_VERSION})
  endif()
endif()

macro(describe its_abi product version its_mark)
  set(abi ${its_abi})
  set(title "${product} ${version}")
  set(mark "${its_mark}")
  set(name ${its_abi}-${ARGN}${version})
endmacro()

if(MPI_ABI_VERSION AND text MATCHES "MPI_Abi_get_version" AND NOT MPICH_VERSION AND NOT OMPI_MAJOR_VERSION)
  describe(standard${MPI_ABI_VERSION} "the standard ABI" ${MPI_ABI_VERSION}.${MPI_ABI_SUBVERSION} "")
elseif(OMPI_MAJOR_VERSION)
  set(major ${OMPI_MAJOR_VERSION})
  set(family openmpi)
  if(major LESS 3 OR major GREATER 5)
    set(family openmpi${major})
  endif()
  describe(${family} "Open MPI" ${major}.${OMPI_MINOR_VERSION}.${OMPI_RELEASE_VERSION} "Open MPI v${major}.")
elseif(I_MPI_VERSION)
  describe(mpich "Intel MPI" ${I_MPI_VERSION} "Intel(R) MPI" intel-)
elseif(MVAPICH_VERSION OR MVAPICH2_VERSION)
  describe(mpich MVAPICH ${MVAPICH_VERSION}${MVAPICH2_VERSION} MVAPICH mvapich-)
elseif(CRAY_MPICH_VERSION)
  describe(mpich "Cray MPICH" ${CRAY_MPICH_VERSION} "CRAY MPICH" cray-)
elseif(MPICH_VERSION)
  describe(mpich MPICH ${MPICH_VERSION} "MPICH Version")
else()
  describe(other "the MPI of" ${soname} "")
endif()
