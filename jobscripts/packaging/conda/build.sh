#!/bin/bash
set -euo pipefail

options=(-DHEADROOM_LOOPS=OFF)
if [[ $ZYDIS != none ]]; then
    jobscripts/packaging/borrow-zydis "$ZYDIS" zydis
    options=(-DHEADROOM_LLVM_MCA="$PREFIX/bin/llvm-mca" -DZYDIS_INCLUDE_DIR="$PWD/zydis/include"
        -DZYDIS_LIBRARY="$PWD/zydis/lib/libZydis.so")
    soname=$("$OBJDUMP" -p zydis/lib/libZydis.so | sed -n 's/ *SONAME *//p')
    install -D "zydis/lib/$soname" "$PREFIX/lib/headroom/libraries/$soname"
    for licence in "$ZYDIS"/share/doc/libzydis-dev/copyright "$ZYDIS"/share/licenses/zydis/LICENSE; do
        [[ ! -f $licence ]] || install -D -m 644 "$licence" "$PREFIX/share/doc/headroom/licences/zydis"
    done
fi

# These would lead the search for Open MPI to the host environment, where MPICH is.
unset OPAL_PREFIX OMPI_CFLAGS OMPI_LDFLAGS CMAKE_PREFIX_PATH
export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
options+=(-DDWARF_INCLUDE_DIR="$PREFIX/include" -DOMP_TOOLS_HEADER="$PREFIX/include/omp-tools.h")

# conda's shared GSL would load the environment's BLAS, with a thread for each core, into the command.
options+=(-Dpkgcfg_lib_GSL_gsl="$PREFIX/lib/libgsl.a"
    -Dpkgcfg_lib_GSL_{cblas,gslcblas}"=$PREFIX/lib/libgslcblas.a")

# Without conda's flags, so that the runtime is built as it is tested.
env -u CFLAGS -u CPPFLAGS -u LDFLAGS cmake -G Ninja -B build-conda "${options[@]}" \
    -DCMAKE_INSTALL_PREFIX="$PREFIX" -DHDF5_ROOT="$PREFIX" \
    -DCMAKE_INSTALL_RPATH="$PREFIX/lib;$PREFIX/lib/headroom/libraries" \
    -DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF -DCMAKE_C_FLAGS_RELWITHDEBINFO="-O2 -DNDEBUG" \
    -DHEADROOM_MPI="$BUILD_PREFIX/bin/mpicc=none;$PREFIX/bin/mpicc=none;$PREFIX/bin/mpicc_abi=none"
cmake --build build-conda -j "$CPU_COUNT"
cmake --install build-conda --strip
rm -r "$PREFIX/lib/python3" # That is in headroom-python.
