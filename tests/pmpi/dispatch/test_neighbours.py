"""Other tools, and unusual uses of MPI."""

import pytest

from support.awkward import LLVM_OPENMP, MPICH, OPEN_MPI, TWO_MPICH_RANKS, TWO_RANKS, preloaded
from support.harness import row
from support.jobs import names


def calls(report):
    return {entry["function"]: entry["calls"] for entry in report["mpi"]
            if entry["function"] != "MPI_Finalize"}


@pytest.mark.parametrize("place", [0, 1], ids=["before", "after"])
def test_a_second_pmpi_tool_works_beside_us(headroom, build, place):
    libraries = [headroom.library]
    libraries.insert(place, build("mpicc.openmpi -shared -fPIC pmpi_tool.c", "tool.so"))
    result = preloaded(headroom, build(OPEN_MPI), "plain", launcher=TWO_RANKS, libraries=libraries)
    assert sorted(result.stdout.splitlines()) == ["done", "tool 5", "tool 5"]
    assert calls(headroom.report("a.h5"))["MPI_Allreduce"] == 10


@pytest.mark.parametrize("way", ["before", "after", "named"])
def test_a_second_ompt_tool_goes_first_and_we_claim_nothing(headroom, build, way):
    tool = build("clang -shared -fPIC ompt_tool.c", "tool.so")
    libraries = {"before": [tool, headroom.library], "after": [headroom.library, tool]}.get(way)
    result = preloaded(headroom, build(LLVM_OPENMP), "plain", libraries=libraries,
                       env={"OMP_TOOL_LIBRARIES": tool} if way == "named" else {})
    assert result.stdout == "region\ndone\n"
    assert headroom.report("a.h5")["efficiency"]["omp"] is None
    assert "OMPT tool" in headroom("report", "a.h5").stdout


@pytest.mark.parametrize("scenario", ["callbacks", "forks"])
def test_only_the_programs_own_calls_count(mpi, scenario):
    program = mpi.build("mpicc", "awkward_mpi.c")
    assert preloaded(mpi, program, scenario, launcher=[*mpi.mpirun, "-n", 2]).stdout == "done\n"
    assert names(mpi.folder) == ["a.h5"]
    assert calls(mpi.report("a.h5")) == {"MPI_Allreduce": 10}


def test_each_world_has_its_profile(headroom, build):
    assert preloaded(headroom, *TWO_RANKS, build(OPEN_MPI), "spawns").stdout == "done\ndone\n"
    assert names(headroom.folder) == ["a-spawned.h5", "a.h5"]
    parent, child = calls(headroom.report("a.h5")), calls(headroom.report("a-spawned.h5"))
    assert (parent["MPI_Comm_spawn"], parent["MPI_Allreduce"]) == (2, 10)
    assert "MPI_Comm_spawn" not in child and child["MPI_Allreduce"] == 10


def test_a_spawned_world_without_the_preload_does_not_hang(headroom, build):
    result = preloaded(headroom, build(OPEN_MPI), "spawns", launcher=TWO_RANKS)
    assert result.stdout == "done\ndone\n" and names(headroom.folder) == ["a.h5"]


def test_a_session_is_profiled(mpich, build):
    preloaded(mpich, build(MPICH), "session", launcher=TWO_MPICH_RANKS)
    report = mpich.report("a.h5")
    assert report["run"]["complete"] and report["run"]["ranks"] == 2
    assert row(report["mpi"], function="MPI_Allreduce")["calls"] == 10
