"""The installed tree: moved, packaged, and without the runtime."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from support.assembled import Assembled, loop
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
    for library in ["libhdf5", "libpapi", "libhwloc", "libglib", "libdw"]:
        assert library in depends
    recommends = call(["dpkg-deb", "--field", package, "Recommends"]).stdout
    assert "mpi" not in depends and "libhdf5-openmpi" in recommends and "llvm" in recommends
    call(["dpkg-deb", "--extract", package, tmp_path / "root"])
    check_main_job(Headroom(tmp_path / "root/usr", tmp_path), build)
    assert list(tmp_path.glob("root/usr/share/man/man1/headroom.1*"))


def test_the_archive_needs_only_the_c_library(tmp_path, build):
    call(["cpack", "--config", named_by("TEST_BUILD") / "CPackConfig.cmake", "-B", tmp_path,
          "-G", "TZST"])
    [archive] = tmp_path.glob("headroom-*.tar.zst")
    tree = tmp_path / "unpacked"
    tree.mkdir()
    call(["tar", "-xf", archive, "-C", tree, "--strip-components=1"])
    assert not list(tree.rglob("writer.so"))

    # Even if a module of the cluster offers other libraries of the same names.
    others = {"LD_LIBRARY_PATH": "/usr/lib/x86_64-linux-gnu"}
    programs = [tree / "bin/headroom", *tree.glob("lib/headroom/headroom-*"),
                tree / "lib/headroom/counters.so", tree / "lib/libheadroom.so"]
    loaded = re.findall(r"(lib\S+?)\.so\S* => (\S+)", call(["ldd", *programs], env=others).stdout)
    assert {name for name, path in loaded if not path.startswith(str(tree))} <= {
        "libc", "libm", "libresolv"}
    assert {"libpapi", "libhwloc", "libdw"} <= {name for name, _ in loaded}
    assert (tree / "share/doc/headroom/licences/libglib2.0-0/copyright").exists()
    check_main_job(Headroom(tree, tmp_path), build)


def test_the_install_has_an_llvm_mca_for_nodes_that_have_none(prefix, tmp_path):
    tree = Headroom(tmp_path, tmp_path)
    (tmp_path / "lib/headroom").mkdir(parents=True)
    (tmp_path / "bin").mkdir()
    shutil.copy(prefix / "bin/headroom", tree.command)
    run = Assembled(tmp_path)
    run.code("scale", loop("vmulsd xmm0, xmm1, [rsi+8*rax]"), hot=10)

    def model():
        return json.loads(run.report(tree, env={"PATH": "/nowhere"}))["loop_metrics"]["model"]

    assert model() is None
    (tmp_path / "lib/headroom/llvm-mca").symlink_to(shutil.which("llvm-mca"))
    assert model() == "znver3"


def test_the_recipe_has_the_version_of_the_command(headroom):
    version = headroom("--version").stdout.split()[1]
    assert f'version: "{version}"' in (ROOT / "jobscripts/packaging/conda/recipe.yaml").read_text()


def test_a_build_without_the_runtime_reads_profiles(headroom, tmp_path, build):
    reader = Headroom(named_by("TEST_PREFIX_POSTPROC"), tmp_path)
    assert not reader.library.exists()
    needed = call(["ldd", reader.command]).stdout
    assert "libhdf5" in needed and "libmpi" not in needed and "libpapi" not in needed
    profile = check_main_job(headroom, build)
    assert reader.report(profile)["efficiency"] == headroom.report(profile)["efficiency"]
    assert '"mpi_sites"' in reader("report", "--format", "html", profile).stdout
