"""Libraries that the loader keeps apart each keep their own MPI, and the first true one counts."""

import pytest

from support.awkward import preloaded
from support.harness import call, row

# Without it, Open MPI starts a daemon for a process that has no launcher.
ALONE = {"OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_pml": "ob1"}


@pytest.fixture
def users(build):
    includes = call(["pkg-config", "--cflags-only-I", "mpich"]).stdout.strip()
    stand_in = build("gcc -shared -fPIC -DSTAND_IN several_mpis.c", "libmpiseq.so")
    user = "-O2 -shared -fPIC -DUSER several_mpis.c"
    return {"stand-in": build(f"gcc {user} {includes} {stand_in}"),
            "early": build(f"gcc {user.replace('USER', 'USER=2')} {includes} {stand_in}"),
            "mpich": build(f"mpicc.mpich {user}"), "openmpi": build(f"mpicc.openmpi {user}")}


@pytest.mark.parametrize("binding, order", [
    ("now", "stand-in mpich"), ("lazy", "mpich stand-in"), ("now", "stand-in +mpich"),
    ("now", "mpich openmpi")])
def test_each_library_keeps_its_mpi(mpich, build, users, binding, order):
    libraries = ["+" * name.count("+") + str(users[name.strip("+")]) for name in order.split()]
    result = preloaded(mpich, build("gcc several_mpis.c"), binding, *libraries, env=ALONE)
    assert result.stdout.split() == ["42" if name == "stand-in" else "1"
                                     for name in order.split()] * 2
    assert row(mpich.report("a.h5")["mpi"], function="MPI_Barrier")["calls"] == 2


@pytest.mark.parametrize("binding", ["now", "lazy"])
def test_a_constructor_calls_its_own_mpi(mpich, build, users, binding):
    result = preloaded(mpich, build("gcc several_mpis.c"), binding, users["mpich"], users["early"])
    assert result.stdout.split() == ["1", "42", "42", "1", "42"]
    assert row(mpich.report("a.h5")["mpi"], function="MPI_Barrier")["calls"] == 2


def test_threads_load_look_up_and_fork_at_once(mpich, build, users):
    program = build("gcc -pthread busy_loader.c")
    result = preloaded(mpich, program, users["mpich"], users["stand-in"])
    assert result.stdout.split()[-1] == "done" and set(result.stdout.split()[:-1]) == {"1", "42"}
    assert (row(mpich.report("a.h5")["mpi"], function="MPI_Barrier")["calls"] ==
            result.stdout.split().count("1"))


def test_a_tool_that_links_no_mpi_is_not_taken_for_a_stand_in(mpich, build):
    libraries = [build("gcc -shared -fPIC -DNEXT look_ups.c"), mpich.library]
    preloaded(mpich, mpich.build("mpicc", "newer_mpi.c"), libraries=libraries)
    assert row(mpich.report("a.h5")["mpi"], function="MPI_Barrier")["calls"] == 1
