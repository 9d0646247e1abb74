"""Jobs that abort, crash, hang or are killed still give a profile."""

import json
import os
import random
import re
import struct
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.harness import MPIRUN, Headroom, call, row
from support.jobs import (FAKE_NODES, POLITE, ending, faulty_files, names, needs_root, running,
                          table_array, wait_until)


def launch(headroom, build, how, seconds, ranks=2):
    return [*headroom.launcher("a.h5", ranks), ending(build), how, seconds]


def wait_for_ranks(headroom, ranks):
    def saved():
        result = headroom("report", "--format", "json", "a.h5", status=None)
        return result.returncode == 0 and len(json.loads(result.stdout)["ranks"]) == ranks
    wait_until(saved)


def prose(headroom):
    return " ".join(headroom("report", "a.h5").stdout.split())


def times_of_saves(folder):
    """For each rank, from the headers of its records. See runtime/format/spool_record.h."""
    times = defaultdict(set)
    for path in folder.glob("*.spool-*/node-*"):
        for header in re.findall(rb"\x89HRSPOO[WC].{24}", path.read_bytes(), re.S):
            rank, unix_ns = struct.unpack("<16xQQ", header)
            times[rank].add(unix_ns / 1e9)
    return times


def last_calls(report):
    return {entry["ranks"]: entry["function"] for entry in report["last_calls"] if entry["inside"]}


@pytest.mark.parametrize("how, status, words", [
    ("abort", 3, "MPI_Abort(3)"), ("crash", 139, "SIGSEGV"), ("exit", 4, "exit")])
def test_bad_endings(headroom, build, how, status, words):
    call(launch(headroom, build, how, 0.3), cwd=headroom.folder, env=POLITE, status=status)
    assert words in headroom("report", "a.h5").stdout
    assert f"incomplete; rank 1 ended with {words}" in headroom("recover", "a.h5").stdout
    assert names(headroom.folder) == ["a.h5"]
    assert headroom.report("a.h5")["run"]["complete"] is False
    assert table_array(headroom.folder / "a.h5", "ranks")["window_s"][1] >= 0.3
    assert "already a profile" in headroom("recover", "a.h5").stderr


def test_run_recovers_by_itself(headroom, build):
    result = headroom("run", "-o", "a.h5", *MPIRUN, "-n", 2, ending(build), "abort", 0.2,
                      env=POLITE, status=3)
    assert "a.h5" in result.stderr and names(headroom.folder) == ["a.h5", "a.h5.failed"]


def test_a_running_job_is_read_but_left_alone(headroom, build):
    with running(launch(headroom, build, "finish", 60), headroom.folder):
        wait_for_ranks(headroom, 2)
        assert "still running" in prose(headroom)
        assert "still running" in headroom("recover", "a.h5", status=2).stderr
        headroom("recover", "-o", "copy.h5", "a.h5")
        spool, copy = names(headroom.folder)
        assert spool.startswith("a.h5.spool-") and copy == "copy.h5"
    elsewhere = headroom.folder / "elsewhere"
    elsewhere.mkdir()
    (headroom.folder / spool).rename(elsewhere / spool)
    headroom("recover", f"elsewhere/{spool}/")
    assert names(elsewhere) == ["a.h5"]


@needs_root
def test_ranks_of_a_lost_node_are_missing(headroom, build):
    mpirun, *rest = launch(headroom, build, "abort", 0.2, ranks=3)
    call([mpirun, *FAKE_NODES, "-H", "na:2,nb:1", *rest], cwd=headroom.folder, env=POLITE, status=3)
    spool, = headroom.folder.iterdir()
    assert sorted(path.name for path in spool.glob("node-*")) == ["node-na", "node-nb"]
    (spool / "node-na").unlink()
    assert "2 of 3 ranks missing" in headroom("recover", "a.h5").stdout
    assert {thread["rank"] for thread in headroom.report("a.h5")["threads"]} == {2}


@needs_root
def test_a_job_on_other_nodes_shows_that_it_runs_without_saving(headroom, build):
    mpirun, *rest = launch(headroom, build, "finish", 60)
    with running([mpirun, *FAKE_NODES, "-H", "na,nb", *rest], headroom.folder,
                 {"HEADROOM_SAVE_INTERVAL": "never"}) as job:
        wait_for_ranks(headroom, 2)
        assert "may still be running" in prose(headroom)
        assert "is still running" in headroom("recover", "a.h5", status=2).stderr
        assert all(len(times) == 1 for times in times_of_saves(headroom.folder).values())
        job.terminate()
        job.wait(20)


def test_ranks_that_stand_still_save_ahead_of_their_time(headroom, build):
    """Regular saves come after 1.05, 2.1, 4.2 and 8.4 s, and those of a stall after 6.3 s too."""
    program = build("mpicc.openmpi -g stalling.c", "stalling")
    seen = defaultdict(set)

    def has_early_save(rank):
        for number, times in times_of_saves(headroom.folder).items():
            seen[number] |= times
        return any(5.5 < time_s - min(seen[rank]) < 8 for time_s in seen[rank])

    with running([*headroom.launcher("a.h5", 3), program], headroom.folder,
                 {**POLITE, "HEADROOM_SAVE_INTERVAL": "67.2 s"}):
        wait_until(lambda: has_early_save(0) and has_early_save(1))
        report = headroom.report("a.h5")
        assert not has_early_save(2)
    assert row(report["last_calls"], ranks="0", function="MPI_Recv")["for_s"] > 5.5


@pytest.mark.parametrize("fault, at", [("kill", 1), ("kill", 4), ("remove", 0)])
def test_a_kill_in_the_final_write_loses_and_damages_nothing(headroom, build, fault, at):
    earlier = headroom.profile("true").rename(headroom.folder / "a.h5").read_bytes()
    call([*MPIRUN, "-n", 2, "env", f"LD_PRELOAD={headroom.library}:{faulty_files(build)}",
          "HEADROOM_OUTPUT=a.h5", ending(build), "finish", 0.1], cwd=headroom.folder, status=137,
         env={**POLITE, "FAULT": fault, "FAULT_AT": at,
              # The spool is removed by whichever rank happened to make it.
              **({} if fault == "remove" else {"FAULT_RANK": 0})})
    assert "Another run under this name" in prose(headroom)
    headroom("recover", "a.h5")
    assert names(headroom.folder) == ["a-1.h5", "a.h5"]
    assert (headroom.folder / "a.h5").read_bytes() == earlier
    assert row(headroom.report("a-1.h5")["mpi"], function="MPI_Barrier")["calls"] == 4


def test_a_killed_run_leaves_no_litter_after_recovery(headroom):
    with running([headroom.command, "run", "-o", "a.h5", "sleep", 60], headroom.folder):
        wait_for_ranks(headroom, 1)
    headroom("recover", "a.h5")
    assert names(headroom.folder) == ["a.h5"]


def test_nothing_to_recover(headroom):
    assert "neither a.h5 nor" in headroom("recover", "a.h5", status=2).stderr
    (headroom.folder / "a.h5.spool-1").mkdir()
    (headroom.folder / "a.h5.spool-1/node-a").write_bytes(b"\x89HRSPOOL" * 1000)
    assert "no whole snapshot" in headroom("recover", "a.h5", status=2).stderr


# How long the job would run, the file whose appearance starts the wait, and the range of the wait.
MOMENTS = {"middle": (60, "a.h5.spool-*", (10.5, 11)), "launch": (60, None, (0, 0.5)),
           "first save": (60, "a.h5.spool-*", (0, 0.03)),
           "final write": (0.2, ".headroom-*", (0, 0.03))}


def kill_at_random(headroom, program, seed):
    """Kill the launcher and every rank, and check what is left."""
    phase = list(MOMENTS)[seed % len(MOMENTS)]
    seconds, awaited, delays = MOMENTS[phase]
    # What a killed Open MPI leaves behind goes with the test's folders.
    env = {"OMPI_MCA_orte_top_session_dir": f"{headroom.folder}-session",
           "OMPI_MCA_btl_vader_backing_directory": headroom.folder.parent}
    with running([*headroom.launcher("a.h5", 2), program, "finish", seconds], headroom.folder,
                 env) as job:
        wait_until(lambda: not awaited or any(headroom.folder.glob(awaited))
                   or job.poll() is not None, pause=0.002)
        started = time.monotonic()
        time.sleep(random.Random(seed).uniform(*delays))
        ran_s = time.monotonic() - started
    result = headroom("recover", "a.h5", status=None, timeout=30)
    if phase in ("launch", "first save") and result.returncode == 2:
        assert "nothing to recover" in result.stderr or "no whole snapshot" in result.stderr
        assert "a.h5" not in names(headroom.folder)
        return
    assert names(headroom.folder) == ["a.h5"], result.stderr
    report = headroom.report("a.h5")
    if phase == "middle":
        windows = table_array(headroom.folder / "a.h5", "ranks")["window_s"]
        assert report["run"]["complete"] is False
        assert len(windows) == 2 and min(windows) > max(ran_s - 10, 4)
    if phase == "final write":
        assert row(report["mpi"], function="MPI_Barrier")["calls"] == 6


def test_random_kills(headroom, build):
    """TEST_KILLS=50 makes it the long version."""
    program = ending(build)

    def attempt(seed):
        folder = headroom.folder / str(seed)
        folder.mkdir()
        time.sleep(0.5 * (seed % 6))
        kill_at_random(Headroom(headroom.prefix, folder), program, seed)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(attempt, range(int(os.environ.get("TEST_KILLS", 8)))))


def submit(slurm, headroom, build, how, seconds):
    steps = f"srun {headroom.command} run -o a.h5 -- {ending(build)} {how} {seconds}"
    return slurm.submit("-N", 2, "-n", 2, "--wrap", steps, cwd=headroom.folder, env=POLITE)


def test_mpi_abort_under_slurm(slurm, headroom, build):
    slurm.wait(submit(slurm, headroom, build, "abort", 0.3))
    assert "MPI_Abort(3)" in headroom("report", "a.h5").stdout
    assert headroom.report("a.h5")["run"]["ranks"] == 2


def test_a_deadlock_under_slurm_is_shown_and_survives_scancel(slurm, headroom, build):
    job = submit(slurm, headroom, build, "deadlock", 0.1)
    stuck = {"0": "MPI_Barrier", "1": "MPI_Recv"}
    try:
        wait_for_ranks(headroom, 2)
        wait_until(lambda: "may have hung" in prose(headroom))
        assert last_calls(headroom.report("a.h5")) == stuck
    finally:
        slurm("scancel", job)
    assert slurm.wait(job) == {"CANCELLED"}
    headroom("recover", "a.h5")
    report = headroom.report("a.h5")
    assert report["run"]["complete"] is False and last_calls(report) == stuck
    assert "turns" not in " ".join(finding["title"] for finding in report["findings"])


def test_two_steps_of_one_job(slurm, headroom, build):
    step = f"srun {headroom.command} run -- {ending(build)} finish 0"
    job = slurm.submit("-n", 2, "--wrap", f"{step}; {step}", cwd=headroom.folder, env=POLITE)
    assert slurm.wait(job) == {"COMPLETED"}
    steps = [table_array(path, "run")["step"][0] for path in headroom.folder.glob("*.h5")]
    assert sorted(steps) == [b"0", b"1"]


def test_the_time_limit(slurm, headroom, build):
    job = submit(slurm, headroom, build, "finish", 100)
    wait_for_ranks(headroom, 2)
    # Limits are in minutes, but an end time is not. Slurm looks at them every 30 seconds.
    slurm("scontrol", "update", f"JobId={job}", "EndTime=now+2")
    assert slurm.wait(job) == {"TIMEOUT"}
    assert "SIGTERM" in headroom("report", "a.h5").stdout
    assert headroom.report("a.h5")["run"]["complete"] is False


def test_a_crash_dumps_core_with_its_real_cause(headroom, build):
    with open("/proc/sys/kernel/core_pattern") as pattern:
        if not pattern.read().startswith("core"):
            pytest.skip("this machine does not put core dumps in the working folder")
    program = build("gcc -g null_store.c")
    headroom("run", "-o", "a.h5", "sh", "-c", f"ulimit -c unlimited; exec {program}", status=None)
    core, = headroom.folder.glob("core*")
    notes = " ".join(call(["eu-readelf", "--notes", core]).stdout.split())
    assert "si_signo: 11, si_errno: 0, si_code: 1 fault address: 0x2a" in notes
    assert "SIGSEGV" in headroom("report", "a.h5").stdout
