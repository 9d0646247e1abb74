"""Ranks find each other and their profile's name with no message, and enter no collective unless
all are there."""

import re
import time

import pytest

from support.harness import MPIRUN, TESTS, call, retrying, row, timing
from support.jobs import (FAKE_NODES, POLITE, ending, faulty_files, names, needs_root, table_array,
                          wait_until)

SOURCE = "-D_GNU_SOURCE finalising.c -lm"
NO_COLLECTIVES = {"HEADROOM_COLLECTIVE": "no"}


def preload(tree, *more, output="a.h5"):
    libraries = ":".join(map(str, [tree.library, *more]))
    return ["env", f"LD_PRELOAD={libraries}", *([f"HEADROOM_OUTPUT={output}"] if output else [])]


def job(mpi, *words, env=None, **options):
    mpirun = MPIRUN if mpi.name == "openmpi" else ["mpirun.mpich"]
    return call([*mpirun, *words], cwd=mpi.folder, timeout=60,
                env={**POLITE, "HEADROOM_QUIET": "yes", **(env or {})}, **options)


def assert_whole(tree, ranks, name="a.h5"):
    report = tree.report(name)
    assert (report["run"]["ranks"], report["run"]["complete"]) == (ranks, True)
    assert row(report["mpi"], function="MPI_Allreduce")["calls"] == 5 * ranks
    return report


def take_profile(tree, result, ranks, way):
    """Checks a.h5 and removes it. A busy machine can keep a rank from the roll call."""
    assert names(tree.folder) == ["a.h5"] and "headroom" not in result.stderr
    assert_whole(tree, ranks)
    (tree.folder / "a.h5").unlink()
    assert result.stdout.split()[-1] in (way, "apart")
    with timing():
        assert result.stdout.split()[-1] == way


@pytest.mark.parametrize("scenario, way", [
    ("plain", "together"), ("late", "together"), ("buffered-send", "together"),
    ("signal-handler", "together"), ("exit-handler", "together"), ("destructor", "together"),
    ("attribute-on-world", "together"), ("traps", "together"), ("empties-folder", "together"),
    ("destructor-has-run", "together"), ("every-kind-of-receive", "together"),
    ("spool-deleted-after-verdict", "together"),
    ("destructor-joins-thread", "apart"), ("root-broadcasts-alone", "apart"),
    ("unreceived-message", "apart"), ("no-descriptors-left", "apart"),
    ("little-address-space", "apart"),
    ("destructor-waits", "apart"), ("destructor-receives", "apart"), ("error-handler", "apart")])
@retrying
def test_ways_to_finalise(mpi, scenario, way):
    result = job(mpi, "-n", 2, *preload(mpi), mpi.build("mpicc", SOURCE), scenario)
    take_profile(mpi, result, 2, way)


@pytest.mark.parametrize("mpi", ["mpich"], indirect=True)
@pytest.mark.parametrize("scenario", ["session-first", "no-communicators-left",
                                      "few-communicators-left"])
def test_ways_that_need_mpich(mpi, scenario):
    result = job(mpi, "-n", 2, *preload(mpi), mpi.build("mpicc", SOURCE), scenario)
    take_profile(mpi, result, 2, "apart")


@retrying
def test_ranks_that_wait_save_again_when_the_spool_is_deleted(mpi):
    job(mpi, "-n", 3, *preload(mpi), mpi.build("mpicc", SOURCE), "empties-folder-late")
    assert names(mpi.folder) == ["a.h5"]
    ranks = list(table_array(mpi.folder / "a.h5", "ranks")["rank"])
    (mpi.folder / "a.h5").unlink()
    with timing():
        assert ranks == [0, 1, 2]


def test_ranks_in_different_folders_say_that_each_has_a_part(mpi):
    for folder in "ab":
        (mpi.folder / folder).mkdir()
    program = [*preload(mpi), mpi.build("mpicc", SOURCE), "plain"]
    result = job(mpi, "-n", 1, "-wdir", mpi.folder / "a", *program, ":",
                 "-n", 1, "-wdir", mpi.folder / "b", *program, env={"HEADROOM_QUIET": "no"})
    assert result.stderr.count("1 more left no data here") == 2
    assert "efficiency" not in result.stderr and "absolute HEADROOM_OUTPUT" in result.stderr


@pytest.mark.parametrize("way", ["without", "disabled"])
@pytest.mark.parametrize("absent", [0, 2])
def test_some_ranks_are_not_profiled(mpi, absent, way):
    program = [mpi.build("mpicc", SOURCE), "plain"]
    other = [*preload(mpi), "HEADROOM_DISABLE=yes"] if way == "disabled" else []
    first, second = (other, preload(mpi)) if absent == 0 else (preload(mpi), other)
    result = job(mpi, "-n", 2 - (absent == 0), *first, *program, ":",
                 "-n", 1 + (absent == 0), *second, *program)
    assert result.stdout == "apart\n" and names(mpi.folder) == ["a.h5"]
    assert set(table_array(mpi.folder / "a.h5", "ranks")["rank"]) == {0, 1, 2} - {absent}
    assert row(mpi.report("a.h5")["mpi"], function="MPI_Allreduce")["calls"] == 10


def test_one_rank_alone_may_refuse_collectives(mpi):
    program = [mpi.build("mpicc", SOURCE), "plain"]
    result = job(mpi, "-n", 1, *preload(mpi), *program, ":",
                 "-n", 1, *preload(mpi), "HEADROOM_COLLECTIVE=no", *program)
    take_profile(mpi, result, 2, "apart")


@pytest.mark.parametrize("mpi", ["openmpi"], indirect=True)
@pytest.mark.parametrize("env", [{}, NO_COLLECTIVES], ids=["default", "no-collectives"])
def test_ranks_that_leave_mpi_finalize_early(mpi, env):
    job(mpi, "--mca", "async_mpi_finalize", 1, "-n", 3, *preload(mpi), mpi.build("mpicc", SOURCE),
        "very-late", env=env)
    assert names(mpi.folder) == ["a.h5"]
    assert assert_whole(mpi, 3)["run"]["elapsed_s"] >= 3.5


@pytest.mark.parametrize("kind", ["nfs", "local"])
def test_a_file_system_without_locks(mpi, build, kind):
    """On NFS, ROMIO takes locks even without data sieving."""
    result = job(mpi, "-n", 2, *preload(mpi, faulty_files(build)), mpi.build("mpicc", SOURCE),
                 "plain", env={"FAULT": "locks", "FAULT_RANK": 1, "OMPI_MCA_io": "romio321",
                               **({"ROMIO_FSTYPE_FORCE": "nfs:"} if kind == "nfs" else {})})
    assert result.stderr == "" and names(mpi.folder) == ["a.h5"]
    assert_whole(mpi, 2)


@needs_root
@retrying
def test_ranks_on_two_nodes_behind_a_script(mpi):
    hosts = [*FAKE_NODES, "-H", "na:2,nb:1"] if mpi.name == "openmpi" else [
        "-launcher", "rsh", "-launcher-exec", TESTS / "testbed/uts-agent", "-localhost",
        "127.0.0.1", "-hosts", "na:2,nb:1", "-genv", "UCX_TLS", "self,sm,tcp"]
    result = job(mpi, *hosts, "-n", 3, "bash", "-c", '"$@"; true', "script", *preload(mpi),
                 mpi.build("mpicc", SOURCE), "plain")
    assert list(table_array(mpi.folder / "a.h5", "ranks")["host"]) == [b"na", b"na", b"nb"]
    take_profile(mpi, result, 3, "together")


@pytest.mark.parametrize("how, status", [("finish", 0), ("abort", 3)])
def test_rank_0_names_the_profile(mpi, build, how, status):
    first, second = ending(build, mpi.name), build(f"mpicc.{mpi.name} -O1 ending.c", "other")
    start = preload(mpi, output="%e-%p-%j.h5")
    job(mpi, "-n", 1, "sh", "-c", 'echo $$ >pid; exec "$@"', "sh", *start, first, how, 0.2, ":",
        "-n", 1, *start, second, how, 0.2, status=status)
    pid = (mpi.folder / "pid").read_text().strip()
    name = f"ending-{pid}-{pid}.h5"
    assert mpi.report(name)["run"]["ranks"] == 2
    mpi("recover", name)
    assert names(mpi.folder) == [name, "pid"]


def test_a_failure_is_recorded_under_the_profiles_name(headroom, build):
    headroom("run", "-o", "%e.h5", *MPIRUN, "-n", 2, "sh", "-c", '"$@"; exit 5', "sh",
             ending(build), "finish", 0, status=5)
    assert names(headroom.folder) == ["ending.h5", "ending.h5.failed"]


@pytest.mark.parametrize("mpi", ["mpich"], indirect=True)
@pytest.mark.parametrize("ranks, node", [(2, None), (4, None), (2, "elsewhere")])
def test_the_spool_of_an_earlier_job_with_the_same_id_is_left_alone(mpi, build, ranks, node):
    one_port = {"MPIR_CVAR_CH3_PORT_RANGE": "28400:28410"}
    job(mpi, "-n", 2, *preload(mpi), ending(build, "mpich"), "abort", 0.1, status=3, env=one_port)
    stale, = names(mpi.folder)
    if node:
        roll, = (mpi.folder / stale).glob("roll-*")
        roll.rename(roll.with_name(f"roll-{node}"))
    job(mpi, "-n", ranks, *preload(mpi), mpi.build("mpicc", SOURCE), "plain", env=one_port)
    assert names(mpi.folder) == ["a.h5", stale]
    assert_whole(mpi, ranks)
    assert "MPI_Abort(3)" in mpi("recover", stale).stdout


@pytest.mark.parametrize("env", [{}, NO_COLLECTIVES], ids=["default", "no-collectives"])
def test_mpirun_on_two_slurm_nodes(slurm, headroom, build, env):
    """mpirun starts its own node's ranks itself, and the others in a job step."""
    words = [*MPIRUN, "--mca", "if_base_do_not_resolve", 1, "-n", 2, "--map-by", "node",
             *preload(headroom, output="a-%j.h5"), build(f"mpicc.openmpi {SOURCE}"), "plain"]
    number = slurm.submit("-N", 2, "-n", 2, "-o", "log", "--wrap", " ".join(map(str, words)),
                          cwd=headroom.folder, env={**POLITE, **env})
    assert slurm.wait(number) == {"COMPLETED"}
    assert names(headroom.folder) == [f"a-{number}.h5", "log"]
    assert assert_whole(headroom, 2, f"a-{number}.h5")["run"]["nodes"] == 2


@pytest.mark.parametrize("env", [{}, NO_COLLECTIVES], ids=["default", "no-collectives"])
def test_a_requeued_job(slurm, headroom, build, env):
    step = " ".join(map(str, ["srun", *preload(headroom), ending(build), "finish"]))
    number = slurm.submit("-N", 2, "-n", 2, "--requeue", "-o", "log", "--wrap",
                          f'{step} "$([ -z "$SLURM_RESTART_COUNT" ] && echo 60 || echo 0)"',
                          cwd=headroom.folder, env={**POLITE, **env})
    wait_until(lambda: len(list(headroom.folder.glob("a.h5.spool-*/roll-*"))) == 2)
    slurm("scontrol", "requeue", number)
    wait_until(lambda: slurm.states(number) == {"PENDING"})
    time.sleep(2)  # Nodes refuse a job that starts in the second in which it was taken from them.
    slurm("scontrol", "update", f"JobId={number}", "StartTime=now")
    assert slurm.wait(number) == {"COMPLETED"}
    report = headroom.report("a.h5")
    assert (report["run"]["ranks"], report["run"]["complete"]) == (2, True)
    assert re.search(r"Wrote .*a-1.h5 \(incomplete", headroom("recover", "a.h5").stdout)
