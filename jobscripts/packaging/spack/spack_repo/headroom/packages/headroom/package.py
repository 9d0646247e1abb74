from pathlib import Path

from spack.package import conflicts, depends_on, extends, variant, version  # type: ignore[import]
from spack_repo.builtin.build_systems.cmake import CMakePackage  # type: ignore[import]

CHECKOUT = Path(__file__).resolve().parents[7]


class Headroom(CMakePackage):  # type: ignore[misc]
    """Profiler for MPI and OpenMP programs that says how much faster they could be."""

    # The checkout that holds this repository of packages.
    git = CHECKOUT.as_uri()

    version("main", branch="main")

    variant("mpi", default=True, description="Build a plugin for an MPI")
    variant("writer", default=True, when="+mpi", description="Write through a parallel HDF5")
    variant("loops", default=True, description="Analyse loops and count instructions")
    variant("mca", default=False, when="+loops", description="Bring LLVM, for the gains of loops")
    variant("python", default=False, description="Put the module for DataFrames on Python's path")

    depends_on("c", type="build")
    depends_on("cmake@3.20:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("python@3.10:", type="build")
    depends_on("llvm-openmp", type="build")  # For omp-tools.h.

    depends_on("elfutils")
    depends_on("glib@2.74:")
    depends_on("gsl")
    depends_on("hdf5@1.10.7:")
    depends_on("hwloc@2.3:")
    depends_on("jansson@2.11:")
    depends_on("libiberty@2.37:+pic")
    depends_on("papi")
    depends_on("protobuf-c", type=("build", "link"))
    depends_on("sqlite")
    depends_on("zlib-api")

    depends_on("mpi", when="+mpi")
    depends_on("hdf5+mpi", when="+writer")
    depends_on("hdf5~mpi", when="+mpi~writer")
    depends_on("hdf5~mpi", when="~mpi")
    depends_on("zydis@4:", when="+loops")
    depends_on("llvm@13:", when="+mca", type=("build", "run"))
    extends("python", when="+python")
    depends_on("py-pandas@1.3:", when="+python", type="run")

    conflicts("^hdf5@1.12.0", msg="HDF5 1.12.0 lacks H5Pset_file_locking")
    for unsupported in ["platform=darwin", "platform=freebsd", "platform=windows",
                        "target=aarch64:", "target=ppc64le:", "target=riscv64:"]:
        conflicts(unsupported, msg="Headroom runs on Linux on x86-64")

    def cmake_args(self) -> "list[str]":
        spec = self.spec
        writer = spec["hdf5"].prefix if spec.satisfies("+writer") else "none"
        mpi = f"{spec['mpi'].mpicc}={writer}" if spec.satisfies("+mpi") else "none"
        arguments = [
            self.define("HEADROOM_MPI", mpi),
            self.define("HDF5_ROOT", spec["hdf5"].prefix),
            self.define("IBERTY_LIBRARY", spec["libiberty"].libs[0]),
            self.define("OMP_TOOLS_HEADER", spec["llvm-openmp"].prefix.include.join("omp-tools.h")),
            self.define_from_variant("HEADROOM_LOOPS", "loops"),
        ]
        if spec.satisfies("+mca"):
            mca = spec["llvm"].prefix.bin.join("llvm-mca")
            arguments.append(self.define("HEADROOM_LLVM_MCA", mca))
        if spec.satisfies("+python"):
            arguments.append(self.define("HEADROOM_PYTHON_DIR", spec["python"].package.purelib))
        return arguments
