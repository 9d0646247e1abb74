"""The installed tree: moved, packaged, and without the runtime."""

import os
import shutil
from pathlib import Path

import pytest

from support.harness import ROOT, Headroom, call, row


def named_by(variable):
    if variable not in os.environ:
        pytest.skip(f"{variable} is not set; tests/run sets it")
    return Path(os.environ[variable])


def check_main_job(tree, build):
    """Profiles MPI and OpenMP with nothing but that tree."""
    program = build("mpicc.openmpi -O2 -g -fopenmp -DWITH_MPI parallel.c")
    profile = tree.profile(program, "rank-skew", "1,1", "sleep", ranks=2)
    report = tree.report(profile)
    assert report["run"]["ranks"] == 2 and report["run"]["complete"]
    assert row(report["mpi"], function="MPI_Allreduce")["calls"] >= 120
    assert report["mpi_sites"][0]["file"].endswith("parallel.c")
    assert report["pus"]
    return profile


def test_the_tree_can_be_moved(prefix, tmp_path, build):
    moved = Path(shutil.copytree(prefix, tmp_path / "moved"))
    profile = check_main_job(Headroom(moved, tmp_path), build)
    assert os.fsencode(moved / "lib/libheadroom.so") in call(
        ["h5dump", "-d", "modules", profile]).stdout.encode()
    for file in [*moved.glob("bin/*"), *moved.glob("lib/**/*")]:
        if file.is_file():
            assert os.fsencode(prefix) not in file.read_bytes()
            assert str(ROOT) not in call(["readelf", "-d", file], status=None).stdout


def test_the_debian_package_runs_the_main_job(tmp_path, build):
    call(["cpack", "--config", named_by("TEST_BUILD") / "CPackConfig.cmake", "-B", tmp_path])
    [package] = tmp_path.glob("headroom_*.deb")
    depends = call(["dpkg-deb", "--field", package, "Depends"]).stdout
    for library in ["libopenmpi", "libhdf5-openmpi", "libpapi", "libhwloc", "libglib", "libdw"]:
        assert library in depends
    call(["dpkg-deb", "--extract", package, tmp_path / "root"])
    check_main_job(Headroom(tmp_path / "root/usr", tmp_path), build)
    assert list(tmp_path.glob("root/usr/share/man/man1/headroom.1*"))


def test_a_build_without_the_runtime_reads_profiles(headroom, tmp_path, build):
    reader = Headroom(named_by("TEST_PREFIX_POSTPROC"), tmp_path)
    assert not reader.library.exists()
    needed = call(["ldd", reader.command]).stdout
    assert "libhdf5" in needed and "libmpi" not in needed and "libpapi" not in needed
    profile = check_main_job(headroom, build)
    assert reader.report(profile)["efficiency"] == headroom.report(profile)["efficiency"]
    assert '"mpi_sites"' in reader("report", "--format", "html", profile).stdout
