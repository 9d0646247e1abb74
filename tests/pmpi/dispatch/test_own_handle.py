"""Calls through MPI's own handle are measured, and other uses of dlsym are as before."""

import re
import shutil

import pytest

from support.awkward import TWO_RANKS, preloaded
from support.harness import PROGRAMS, call, row
from support.mpi import CALLS, totals
from support.tables import table


def library_of(mpi):
    return re.search(r"libmpi\S* => (\S+)", call(["ldd", mpi.build("mpicc", "calls.c")]).stdout)[1]


@pytest.mark.parametrize("scope", ["local", "global"])
def test_ctypes_counts_once(mpi, scope):
    script = PROGRAMS / "calls_by_handle.py"
    profile = mpi.run(2, "/usr/bin/python3", script, library_of(mpi), scope)
    assert totals(profile) == CALLS
    lines = script.read_text().splitlines()
    for site in mpi.report(profile)["mpi_sites"]:
        assert site["function"] + "(" in lines[site["line"] - 1]
    assert not [note for note in table(profile, "notes") if note["topic"].endswith("_mpi")]


@pytest.mark.parametrize("others, cause", [
    (["openmpi"], None), (["+openmpi"], "global scope"), (["openmpi", "copy"], "two other MPIs")])
def test_the_mpi_that_is_used_need_not_be_the_first_loaded(mpich, tmp_path, others, cause):
    used = library_of(mpich)
    files = {"openmpi": "libmpi.so.40", "+openmpi": "+libmpi.so.40", "copy": tmp_path / "copy.so"}
    if "copy" in others:
        shutil.copy(used, files["copy"])
    result = preloaded(mpich, "/usr/bin/python3", PROGRAMS / "last_of_mpis.py",
                       *map(files.get, others), used)
    assert result.stdout == "done\n"
    if cause:
        line, = result.stderr.splitlines()
        assert "not measuring" in line and used in line and cause in line
    else:
        assert row(mpich.report("a.h5")["mpi"], function="MPI_Barrier")["calls"] == 5


@pytest.mark.parametrize("place", [0, 1], ids=["before", "after"])
@pytest.mark.parametrize("names", [1, 2], ids=["MPI_", "PMPI_"])
def test_a_tool_that_uses_the_handle_is_not_called_in_a_circle(headroom, build, place, names):
    libraries = [headroom.library]
    libraries.insert(place, build(f"mpicc.openmpi -shared -fPIC -DTOOL={names} look_ups.c"))
    result = preloaded(headroom, build("mpicc.openmpi -g newer_mpi.c"), launcher=TWO_RANKS,
                       libraries=libraries, env={"HEADROOM_COLLECTIVE": "no"})
    assert result.stdout.count("tool") == 2
    if (place, names) != (0, 2):
        assert row(headroom.report("a.h5")["mpi"], function="MPI_Barrier")["calls"] == 2


def test_other_look_ups_are_as_without_us(headroom, build):
    command = [build("gcc look_ups.c"), build("gcc -shared -fPIC -DLIBRARY look_ups.c")]
    assert call(command).stdout == preloaded(headroom, *command).stdout == "done\n"


def test_a_tool_may_look_up_the_allocator_late(headroom, build):
    tool = build("gcc -shared -fPIC -DALLOCATOR look_ups.c")
    for libraries in [headroom.library, tool], [tool, headroom.library]:
        assert preloaded(headroom, "/bin/echo", "done", libraries=libraries).stdout == "done\n"


def test_a_tool_after_us_finds_the_c_librarys_dlsym_by_its_version(headroom, build):
    """If ours had that version, the two would call each other for ever."""
    libraries = [headroom.library, build("gcc -O2 -shared -fPIC -DBY_VERSION look_ups.c")]
    command = [build("gcc look_ups.c"), build("gcc -shared -fPIC -DLIBRARY look_ups.c")]
    assert preloaded(headroom, *command, libraries=libraries).stdout == "done\n"
