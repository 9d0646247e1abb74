"""The final write: at scale, beside the program's own HDF5, and on file systems that fail."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.harness import MPIRUN, call, row
from support.jobs import FAKE_NODES, POLITE, ending, faulty_files, names, needs_root, table_array


def preload(headroom, *more, output="a.h5"):
    libraries = ":".join(map(str, [headroom.library, *more]))
    return ["env", f"LD_PRELOAD={libraries}", f"HEADROOM_OUTPUT={output}"]


def job(headroom, *words, env=None):
    return call([*MPIRUN, *words], cwd=headroom.folder, env={**POLITE, **(env or {})}, timeout=90)


def assert_whole(headroom, ranks, name="a.h5"):
    report = headroom.report(name)
    assert (report["run"]["ranks"], report["run"]["complete"]) == (ranks, True)
    assert row(report["mpi"], function="MPI_Barrier")["calls"] == ranks


def dumped_ranks(profile):
    dump = call(["h5dump", profile]).stdout
    return int(re.search(r'DATASET "ranks".*?SIMPLE \{ \( (\d+) \)', dump, re.S)[1])


def test_32_ranks(headroom, build):
    result = job(headroom, "-n", 32, *preload(headroom), ending(build), "finish", 0,
                 env={"HEADROOM_QUIET": "yes", "OMPI_MCA_io_ompio_verbose_info_parsing": 1})
    assert result.stderr == "" and names(headroom.folder) == ["a.h5"]
    # Left to itself, Open MPI takes four aggregators, and makes collectives for each.
    assert set(re.findall(r"cb_nodes value (\d+)", result.stdout)) == {"1"}
    assert dumped_ranks(headroom.folder / "a.h5") == 32
    assert_whole(headroom, 32)


@needs_root
def test_5_ranks_on_two_nodes(headroom, build):
    job(headroom, *FAKE_NODES, "-H", "na:2,longer-name:3", "-n", 5, *preload(headroom),
        ending(build), "finish", 0)
    profile = headroom.folder / "a.h5"
    assert dumped_ranks(profile) == 5
    assert list(table_array(profile, "ranks")["host"]) == [b"na"] * 2 + [b"longer-name"] * 3
    assert (len(table_array(profile, "nodes")), len(table_array(profile, "machines"))) == (2, 1)


@pytest.mark.parametrize("fault", ["none", "write"])
def test_only_one_rank_has_threads_samples_and_counters(headroom, build, fault):
    """That rank writes most chunks, so it is also the one whose writes can fail alone."""
    parallel = build("mpicc.openmpi -g -fopenmp -DWITH_MPI parallel.c", "parallel")
    start, program = preload(headroom, faulty_files(build)), [parallel, "thread-skew", "0.3"]
    bare = ["OMP_NUM_THREADS=1", "HEADROOM_SAMPLE_RATE=0", "HEADROOM_COUNTERS=none"]
    full = ["OMP_NUM_THREADS=3", "OMP_WAIT_POLICY=passive", "HEADROOM_COUNTERS=perf::TASK-CLOCK"]
    result = job(headroom, "-n", 2, *start, *bare, *program, ":", "-n", 1, *start, *full, *program,
                 env={"FAULT": fault, "FAULT_RANK": 2, "FAULT_AT": 1, "OMPI_MCA_io": "romio321"})
    assert ("from the spool instead" in result.stderr) == (fault == "write")
    assert headroom.report("a.h5")["run"]["threads"] == 5
    assert set(table_array(headroom.folder / "a.h5", "samples")["rank"]) == {2}
    # OpenMP is measured from before MPI_Init, whose wait for the other ranks is no pause.
    assert set(table_array(headroom.folder / "a.h5", "ranks")["paused_s"]) == {0}


@pytest.mark.parametrize("library", ["serial", "openmpi"])
def test_a_program_with_its_own_hdf5(headroom, build, library):
    flags = call(["pkg-config", "--cflags", "--libs", f"hdf5-{library}"]).stdout
    program = build(f"mpicc.openmpi own_hdf5.c {flags}")
    result = job(headroom, "-n", 3, *preload(headroom), program, "own.h5",
                 env={"HEADROOM_QUIET": "yes"})
    assert result.stderr == ""
    assert list(table_array(headroom.folder / "own.h5", "squares")) == [0, 1, 4]
    assert headroom.report("a.h5")["run"]["ranks"] == 3


def test_h5py_under_mpi4py(headroom):
    script = ("import h5py\nfrom mpi4py import MPI\n"
              "squares = MPI.COMM_WORLD.gather(MPI.COMM_WORLD.rank ** 2)\n"
              "if squares: file = h5py.File('own.h5', 'w'); file['squares'] = squares\n"
              "MPI.COMM_WORLD.Barrier(); MPI.Finalize()\n")
    job(headroom, "-n", 3, *preload(headroom), "/usr/bin/python3", "-c", script)
    assert list(table_array(headroom.folder / "own.h5", "squares")) == [0, 1, 4]
    assert_whole(headroom, 3)


@pytest.mark.parametrize("fault", ["none", "rename", "link"])
def test_two_jobs_with_one_name(headroom, build, fault):
    words = ["-n", 2, *preload(headroom, faulty_files(build)), ending(build), "finish", 0]
    with ThreadPoolExecutor() as pool:
        # Two mpiruns that start together race to make one session folder.
        results = list(pool.map(lambda n: job(headroom, *words, env={
            "FAULT": fault, "OMPI_MCA_orte_top_session_dir": f"{headroom.folder}-{n}"}), range(2)))
    assert names(headroom.folder) == ["a-1.h5", "a.h5"]
    assert sorted("a-1.h5" in result.stderr for result in results) == [False, True]
    assert_whole(headroom, 2)
    assert_whole(headroom, 2, "a-1.h5")


@pytest.mark.parametrize("io", ["ompio", "romio321"])
def test_folders_whose_names_trip_mpi_io(headroom, build, io):
    folder = headroom.folder / "nfs:12:30" / ("long " * 50 + "name")
    folder.mkdir(parents=True)
    result = job(headroom, "--mca", "io", io, "-n", 2, *preload(headroom, output=folder / "a.h5"),
                 ending(build), "finish", 0, env={"HEADROOM_QUIET": "yes"})
    assert result.stderr == "" and names(folder) == ["a.h5"]


@pytest.mark.parametrize("io, fault, at", [("ompio", "write", 2), ("ompio", "lose", 3),
                                           ("romio321", "write", 6)])
def test_a_failed_write_falls_back_on_the_spool(headroom, build, io, fault, at):
    result = job(headroom, "--mca", "io", io, "-n", 2, *preload(headroom, faulty_files(build)),
                 ending(build), "finish", 0,
                 env={"FAULT": fault, "FAULT_RANK": 0, "FAULT_AT": at})
    assert "MPI-IO failed" in result.stderr and "HDF5-DIAG" not in result.stderr
    assert names(headroom.folder) == ["a.h5"]
    assert_whole(headroom, 2)


def test_a_failed_write_under_mpich(mpich, tmp_path, build):
    result = call([*mpich.mpirun, "-n", 2, *preload(mpich, faulty_files(build)),
                   ending(build, "mpich"), "finish", 0], cwd=tmp_path, timeout=30,
                  env={"FAULT": "write", "FAULT_RANK": 0, "FAULT_AT": 2})
    assert "MPI-IO failed" in result.stderr
    assert_whole(mpich, 2)


def test_no_locks_and_no_collectives(headroom, build):
    job(headroom, "-n", 3, *preload(headroom, faulty_files(build)), ending(build), "finish", 0,
        env={"FAULT": "locks", "HEADROOM_COLLECTIVE": "no"})
    assert names(headroom.folder) == ["a.h5"]
    assert_whole(headroom, 3)


@pytest.mark.parametrize("mount, cause", [
    (None, "Not a directory"),
    pytest.param("mount -t tmpfs -o ro none out", "Read-only file system", marks=needs_root),
    pytest.param("mount -t tmpfs -o size=4k none out && head -c 4096 /dev/zero >out/filler",
                 "No space left on device", marks=needs_root)])
def test_an_unusable_folder_is_named_and_harms_nothing(headroom, build, mount, cause):
    within = ["unshare", "-m", "sh", "-c", f'mkdir out && {mount} && exec "$@"', "sh"]
    if not mount:
        (headroom.folder / "out").touch()
    result = call([*(within if mount else []), *MPIRUN, "-n", 2,
                   *preload(headroom, output="out/a.h5"), ending(build), "finish", 0],
                  cwd=headroom.folder)
    assert len(result.stdout.split()) == 2
    assert cause in result.stderr and result.stderr.count("\n") <= 2


@needs_root
def test_a_disk_that_fills_at_the_end_keeps_the_spool(headroom, build):
    script = ('mkdir out && mount -t tmpfs -o size=4m,nr_inodes=3 none out && "$@" && '
              f"{headroom.command} recover -o b.h5 out/a.h5")
    result = call(["unshare", "-m", "sh", "-c", script, "sh", *MPIRUN, "-n", 2,
                   *preload(headroom, output="out/a.h5"), ending(build), "finish", 0],
                  cwd=headroom.folder)
    assert "No space left on device" in result.stderr and "headroom recover -o" in result.stderr
    assert_whole(headroom, 2, "b.h5")
