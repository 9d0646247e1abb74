"""One install serves every MPI that it has a plugin for, and stays out of the way of the rest."""

import json
import re
import shutil
from pathlib import Path

import h5py
import pytest

from support.awkward import OPEN_MPI, TWO_MPICH_RANKS, TWO_RANKS, preloaded
from support.harness import MPIRUN, ROOT, Headroom, call, row
from support.jobs import names
from support.mpi import CALLS, Mpi, totals
from support.tables import table

ONE_RANK = [*MPIRUN, "-n", 1]


def doctor(headroom, *programs):
    checks = json.loads(headroom("doctor", "--format", "json", *programs).stdout)["checks"]
    return {check["topic"]: f"{check['status']}: {check['text']}" for check in checks}


def loaded(headroom, launcher, program):
    """The libraries that the ranks and their helpers load."""
    result = preloaded(headroom, "LD_DEBUG=files", program, launcher=launcher)
    return {Path(path).name for path in re.findall(r"calling init: (\S+\.so\S*)", result.stderr)}


def test_one_prefix_counts_alike_under_both(mpich, build):
    counts = []
    for mpi in [Mpi("openmpi", mpich.prefix, mpich.folder, build), mpich]:
        profile = mpi.folder / f"{mpi.name}.h5"
        mpi.launch(profile, 2, mpi.build("mpicc", "calls.c"))
        report = mpi.report(profile)
        counts.append({entry["function"]: (entry["calls"], entry["bytes_sent"])
                       for entry in report["mpi"]})
    assert counts[0] == counts[1] and counts[0]["MPI_Send"] == CALLS["Send"]


def test_neither_the_command_nor_a_plugin_links_mpi(headroom):
    for file in [headroom.command, *headroom.prefix.glob("lib/headroom/mpi/*/mpi.so")]:
        assert "libmpi" not in call(["ldd", file]).stdout


def test_mpich_by_another_soname_gets_no_second_mpi_and_a_whole_profile(mpich, build, tmp_path):
    """Its parallel HDF5 needs the old name, so the profile comes from the spool."""
    original = Path(call(["gcc", "-print-file-name=libmpich.so"]).stdout.strip())
    renamed = tmp_path / "libvendor.so.1"
    renamed.write_bytes(original.read_bytes().replace(b"libmpich.so.12\0", b"libvendor.so.1\0"))
    includes = call(["pkg-config", "--cflags-only-I", "mpich"]).stdout
    program = build(f"gcc -O2 -g calls.c {includes} {renamed} -Wl,-rpath,{tmp_path}")
    assert "from the spool" in doctor(mpich, program)["program"]
    libraries = loaded(mpich, TWO_MPICH_RANKS, program)
    assert "libvendor.so.1" in libraries and not libraries & {"libmpich.so.12", "writer.so"}
    renamed.unlink()
    apart = (tmp_path / "a.h5").rename(tmp_path / "apart.h5")
    assert "writer.so" in loaded(mpich, TWO_MPICH_RANKS, mpich.build("mpicc", "calls.c"))
    assert totals(apart) == CALLS and mpich.report(apart)["run"]["complete"]
    assert names(tmp_path) == ["a.h5", "apart.h5"]
    with h5py.File(apart) as one, h5py.File(tmp_path / "a.h5") as other:
        # Tables of samples are there only if so short a run happened to get one.
        tables = {"run", "ranks", "threads", "mpi_sites", "arrivals", "locations", "pus"}
        assert tables <= set(one) and tables <= set(other)
        for name in ["ranks", "threads", "nodes", "pus", "mpi_sites", "traffic", "communicators"]:
            assert (len(one[name]), one[name].dtype.names) == (
                len(other[name]), other[name].dtype.names)
    assert mpich.report(apart)["mpi_sites"][0]["file"].endswith("calls.c")


@pytest.mark.parametrize("kind", ["", "-DOPEN_MPI_6", "-DSTANDARD=2", "-DMPICH"])
def test_an_mpi_without_a_plugin_costs_one_line(headroom, build, kind):
    library = build(f"gcc -shared -fPIC {kind} fake_mpi.c", "libmpi.so.40")
    result = preloaded(headroom, build(f"gcc -DPROGRAM fake_mpi.c {library}"))
    (line,) = result.stderr.splitlines()
    uses = "Open MPI v6.0.0" if "OPEN" in kind else "Stand-in MPI: 1.0"
    assert f"not profiling: the program uses {uses} ({library})" in line
    assert "has no plugin" in line or (kind == "-DMPICH" and "it needs" in line)
    assert result.stdout == "done\n" and names(headroom.folder) == []


@pytest.mark.parametrize("flaw, cause", [
    ("absent", "has no plugin"), ("empty", "too short"), ("cut", "too short"),
    ("foreign", "another version")])
def test_a_plugin_that_is_absent_or_unsound(headroom, build, tmp_path, flaw, cause):
    tree = Headroom(tmp_path / "tree", tmp_path)
    shutil.copytree(headroom.prefix / "lib", tree.prefix / "lib",
                    ignore=shutil.ignore_patterns("mpi", "headroom-resolve"))
    plugin = tree.prefix / "lib/headroom/mpi/openmpi-4/mpi.so"
    if flaw != "absent":
        plugin.parent.mkdir(parents=True)
        plugin.touch()
    if flaw == "cut":
        whole = next(headroom.prefix.glob("lib/headroom/mpi/openmpi-*/mpi.so"))
        plugin.write_bytes(whole.read_bytes()[:30000])
    if flaw == "foreign":
        (tmp_path / "tree/old.c").write_text("const long hr_mpi_plugin = 1;")
        call(["gcc", "-shared", tmp_path / "tree/old.c", "-o", plugin])
    result = preloaded(tree, build(OPEN_MPI), "plain", launcher=TWO_RANKS)
    (line,) = result.stderr.splitlines()
    assert "uses Open MPI" in line and cause in line
    assert result.stdout == "done\n" and names(tmp_path) == ["tree"]


def test_a_writer_of_another_version_leaves_the_profile_to_the_spool(headroom, build, tmp_path):
    """As when a site upgrades while the job runs."""
    tree = Headroom(tmp_path / "tree", tmp_path)
    for folder in ["bin", "lib"]:
        shutil.copytree(headroom.prefix / folder, tree.prefix / folder)
    source = tree.prefix / "new.c"
    source.write_text("const long hr_writer_stamp = 1; void hr_write_in_parallel() { abort(); }")
    for writer in tree.prefix.glob("lib/headroom/mpi/openmpi-*/writer.so"):
        call(["gcc", "-shared", "-fPIC", "-include", "stdlib.h", source, "-o", writer])
    assert preloaded(tree, build(OPEN_MPI), "plain", launcher=TWO_RANKS).stdout == "done\n"
    assert headroom.report("a.h5")["run"]["complete"]


@pytest.mark.parametrize("own, other", [("openmpi", "mpich"), ("mpich", "openmpi")])
def test_nor_is_the_writer_of_another_mpi_used(mpich, build, tmp_path, own, other):
    tree = Mpi(own, mpich.prefix, tmp_path, build)
    tree.library = shutil.copytree(mpich.prefix / "lib", tmp_path / "lib") / "libheadroom.so"
    shutil.copytree(mpich.prefix / "bin", tmp_path / "bin")
    plugins = tmp_path / "lib/headroom/mpi"
    shutil.copy(next(plugins.glob(f"{other}-*/writer.so")), next(plugins.glob(f"{own}-*")))
    assert totals(tree.run(2, tree.build("mpicc", "calls.c"))) == CALLS


def test_a_program_finds_no_function_that_its_mpi_lacks(headroom, build):
    result = preloaded(headroom, build("mpicc.openmpi -g newer_mpi.c"), launcher=ONE_RANK)
    assert result.stdout == "0 0 0\n"


def test_nor_does_a_library_that_brings_mpi_with_it(headroom, build):
    library = build("mpicc.openmpi -shared -fPIC newer_mpi.c")
    script = f"import ctypes; ctypes.CDLL('{library}').main()"
    result = preloaded(headroom, "/usr/bin/python3", "-c", script, launcher=ONE_RANK)
    assert result.stdout == "0 0 0\n"


def test_a_call_that_an_older_plugin_does_not_know_is_reported(headroom, build):
    newer = build("mpicc.openmpi -shared -fPIC -DLIBRARY newer_mpi.c", "libnewer.so")
    program = build(f"mpicc.openmpi newer_mpi.c -Wl,--no-as-needed {newer}")
    result = preloaded(headroom, program, launcher=TWO_RANKS)
    assert result.stdout == "1 1 1\n" * 2 and result.stderr.count("calls MPI_Bcast_c") == 1
    note = row(table(headroom.folder / "a.h5", "notes"), topic="unseen_mpi")
    assert "MPI_Bcast_c" in note["text"]
    assert headroom.report("a.h5")["efficiency"]["parallel"] is None
    assert doctor(headroom, program)["program"].startswith("limited")


def test_doctor_lists_the_plugins_and_says_who_gets_which(mpich, build):
    said = doctor(mpich, "mpirun.openmpi", "mpirun.mpich", build(OPEN_MPI), "ls")
    assert [re.match(r"MPI plugin (\w+)-", topic)[1] for topic in said if "plugin" in topic] == [
        "mpich", "openmpi"]
    for topic, abi in [("mpirun.openmpi", "openmpi"), ("mpirun.mpich", "mpich"),
                       ("program", "openmpi")]:
        assert re.match(f"ok: .* gets the plugin {abi}-.* together$", said[topic])
    assert "links no MPI" in said["ls"]
    assert "no program or library nothing" in mpich("doctor", "nothing", status=2).stderr


def test_the_build_finds_each_mpi_and_its_hdf5(tmp_path):
    configure = ["cmake", "-G", "Ninja", "-S", ROOT, "-B", tmp_path, "-DHEADROOM_PLUGINS_ONLY=ON"]
    pairs = re.findall(r"MPI plugin (\w+)-.*, with .*/hdf5/(\w+)", call(configure).stdout)
    assert {("mpich", "mpich"), ("openmpi", "openmpi")} <= set(pairs)
    mismatch = call([*configure, "-DHEADROOM_MPI=mpicc.mpich=h5pcc.openmpi"], status=1)
    assert "is not linked with" in " ".join(mismatch.stderr.split())


def test_a_named_mpi_wins_over_one_in_the_prefix_path(tmp_path):
    other = "/usr/lib/x86_64-linux-gnu/openmpi"
    said = call(["cmake", "-G", "Ninja", "-S", ROOT, "-B", tmp_path, "-DHEADROOM_PLUGINS_ONLY=ON",
                 f"-DCMAKE_PREFIX_PATH={other}", "-DHEADROOM_MPI=mpicc.mpich=none"]).stdout
    assert re.search(r"MPI plugin mpich-.*/libmpich", said)


def test_plugins_alone_need_no_header_but_mpis(tmp_path):
    call(["cmake", "-G", "Ninja", "-S", ROOT, "-B", tmp_path, "-DHEADROOM_PLUGINS_ONLY=ON",
          "-DHEADROOM_MPI=mpicc.mpich=none"])
    assert not re.search("DWARF|OMP_TOOLS", (tmp_path / "CMakeCache.txt").read_text())
    commands = call(["ninja", "-C", tmp_path, "-t", "commands"]).stdout
    assert set(re.findall(rf" -c {re.escape(str(ROOT))}/(\w+/\w+)", commands)) == {
        "runtime/format", "pmpi/calls", "pmpi/finish", "pmpi/world"}
