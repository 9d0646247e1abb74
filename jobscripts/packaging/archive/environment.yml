# What make-archive builds with. The sysroot sets the oldest glibc that the archive runs on.
channels: [conda-forge, nodefaults]
dependencies:
  - sysroot_linux-64 =2.28
  - gcc_linux-64 =14
  - cmake
  - ninja
  - patchelf
  - pkg-config
  - python >=3.10
  - elfutils
  - glib >=2.74
  - gsl
  - hdf5 =1.14=nompi*
  - jansson
  - libblas =*=*netlib # For GSL, and a tenth of OpenBLAS's size.
  - libhwloc
  - liblzma-devel # The pkg-config files of elfutils and hwloc name this and libxml2.
  - libsqlite
  - libxml2-devel
  - llvm-openmp
  - llvm-tools
  - papi
  - protobuf-c
  - zlib
