# For rattler-build. docs/install.md has the commands.
context:
  version: "0.1.0"
  # conda-forge has no Zydis, so loop analysis needs the prefix of one on the building machine.
  zydis: ${{ env.get("ZYDIS", default="/usr") }}

recipe:
  name: headroom
  version: ${{ version }}

source:
  path: ../../..

outputs:
  # Open MPI 5's header lacks functions of 4, and an environment holds only one of them.
  - package:
      name: headroom-openmpi4
    build:
      script:
        - unset OPAL_PREFIX OMPI_CFLAGS OMPI_LDFLAGS CMAKE_PREFIX_PATH CFLAGS CPPFLAGS LDFLAGS
        - cmake -G Ninja -B build-openmpi4 -DHEADROOM_PLUGINS_ONLY=ON -DCMAKE_INSTALL_PREFIX="$PREFIX"
          -DCMAKE_C_FLAGS_RELWITHDEBINFO="-O2 -DNDEBUG" -DHEADROOM_MPI="$BUILD_PREFIX/bin/mpicc=none"
        - cmake --build build-openmpi4 -j "$CPU_COUNT"
        - cmake --install build-openmpi4 --strip
      dynamic_linking:
        missing_dso_allowlist: [libheadroom.so]
    requirements:
      build:
        - ${{ compiler("c") }}
        - ${{ stdlib("c") }}
        - cmake
        - ninja
        - openmpi 4.*
        - python >=3.10
      ignore_run_exports:
        from_package: [openmpi]

  - package:
      name: headroom
    build:
      script:
        file: build.sh
        env:
          ZYDIS: ${{ zydis }}
      dynamic_linking:
        rpaths: [lib/, lib/headroom/libraries/]
        overlinking_behavior: error
    requirements:
      # A plugin takes only headers from its MPI, so the package needs none, and serves the site's
      # as well as conda's. Two MPIs cannot share an environment, hence one in each.
      build:
        - ${{ compiler("c") }}
        - ${{ stdlib("c") }}
        - cmake
        - ninja
        - openmpi 5.*
        - pkg-config
        - protobuf-c
        - python >=3.10
      host:
        - elfutils
        - glib >=2.74
        - gsl
        - hdf5 1.14.* nompi*
        - jansson
        - libhwloc
        - liblzma-devel # The pkg-config files of elfutils and hwloc name this and libxml2.
        - libsqlite
        - libxml2-devel
        - llvm-openmp
        - mpich 5.*
        - papi
        - protobuf-c
        - zlib
        - if: zydis != "none"
          then: llvm-tools
      run:
        - ${{ pin_subpackage("headroom-openmpi4", exact=True) }}
        - libhwloc >=2.11,<3 # Its ABI is stable, and each MPI asks for a version of its own.
        - protobuf-c
        - if: zydis != "none"
          then: llvm-tools >=13
      ignore_run_exports:
        from_package: [gsl, libhwloc, liblzma-devel, libxml2-devel, llvm-openmp, mpich, openmpi]
    tests:
      - package_contents:
          files:
            - lib/headroom/mpi/mpich-*/mpi.so
            - lib/headroom/mpi/openmpi-*/mpi.so
            - lib/headroom/mpi/standard1-*/mpi.so
      - requirements:
          run: [mpi4py, mpich]
        script:
          - headroom doctor
          - headroom run -o test.h5 -- mpiexec -n 2 python -m mpi4py.bench helloworld
          - headroom report --format csv test.h5 | grep -x run,ranks,2

  - package:
      name: headroom-python
    build:
      noarch: python
      script:
        - mkdir -p "$SP_DIR" && cp -r postproc/python/headroom "$SP_DIR"
    requirements:
      host:
        - python
      run:
        - ${{ pin_subpackage("headroom", exact=True) }}
        - pandas >=1.3
        - python >=3.8
    tests:
      - script:
          - headroom run -o test.h5 -- python -c 'sum(range(10**7))'
          - python -c 'import headroom; assert headroom.report("test.h5")["run"]["complete"].all()'

about:
  summary: Profiler for MPI and OpenMP programs that says how much faster they could be
