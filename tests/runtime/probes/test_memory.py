"""Real runs whose memory follows a known course, and the limits that they find."""

import re
from pathlib import Path

import pytest
from pytest import approx

from support.harness import call, retrying, row, timing
from support.jobs import table_array
from support.memory import MIB

SHAPES = "gcc -O2 -g memory_shapes.c"
RATE = 2 * MIB / 0.03
PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]


def kinds(result):
    return [finding["kind"] for finding in result["findings"]]


@retrying
def test_the_rank_that_leaks_is_found(headroom, build):
    result = headroom.measure(build("mpicc.openmpi -O2 -g -DWITH_MPI memory_shapes.c"), "leak",
                              ranks=2, env={"SLURM_MEM_PER_CPU": 250, "SLURM_CPUS_ON_NODE": 2})
    memory = result["memory"]
    assert (memory["limit_kind"], memory["limit_bytes"]) == ("slurm", 500 * MIB)
    idle = row(result["memory_ranks"], rank=0)
    assert memory["peak_bytes"] - idle["peak_bytes"] == approx(100 * MIB, rel=0.1)
    with timing():
        assert (memory["growth_rank"], idle["growth_bytes_per_s"]) == (1, 0)
        assert memory["growth_bytes_per_s"] == approx(RATE, rel=0.15)
        assert memory["until_limit_s"] == approx(380 * MIB / RATE, rel=0.2)
        assert "memory_growth" in kinds(result)


def test_filling_an_array_is_no_leak(headroom, build):
    assert "memory_growth" not in kinds(headroom.measure(build(SHAPES), "fill"))


def test_a_short_peak_stays_in_its_bin(headroom, build):
    curve = headroom.measure(build(SHAPES), "spike")["memory_ranks"][0]["resident_bytes"]
    assert max(curve) == approx(155 * MIB, abs=8 * MIB)
    assert max(curve[0], curve[-1]) < 20 * MIB


@pytest.mark.parametrize("limit, verdict", [(105, "likely"), (1500, "unlikely")])
def test_a_killed_job_was_saved_close_to_its_limit(headroom, build, limit, verdict):
    profile = headroom.profile(build(SHAPES), "killed", env={"SLURM_MEM_PER_NODE": limit},
                               status=None)
    assert headroom.report(profile)["memory"]["out_of_memory"] == verdict


@pytest.mark.parametrize("option", ["-v", "-d"])
def test_a_crash_at_a_ulimit_is_put_down_to_memory(headroom, build, option):
    script = f'ulimit -c 0; ulimit -S {option} 360000; exec "$0" starved'
    result = headroom.report(headroom.profile("sh", "-c", script, build(SHAPES), status=None))
    memory = result["memory"]
    assert (memory["limit_kind"], memory["limit_bytes"]) == ("ulimit", 360000 * 1024)
    assert memory["out_of_memory"] == "likely"
    assert "ulimit -v" in result["findings"][0]["advice"]


def run_with_mounts(headroom, script, *command):
    """Profiles a command after a script that mounts stand-ins for the kernel's files."""
    if call([*PRIVATE_MOUNTS, "true"], status=None).returncode:
        pytest.skip("needs a private mount namespace")
    output = headroom.new_name()
    call([*PRIVATE_MOUNTS, "sh", "-ec", f'{script}; exec "$@"', "sh", *headroom.launcher(output),
          *command], cwd=headroom.folder, status=None)
    return headroom.report(output)


@pytest.mark.parametrize("groups, files", [
    ("0::/job/step", {"job/memory.max": 700 * MIB, "job/step/memory.max": "max",
                      "job/memory.stat": f"anon {300 * MIB}\nshmem {50 * MIB}\nfile 999"}),
    ("4:memory:/job/step\n0::/", {
        "memory/job/memory.limit_in_bytes": 700 * MIB,
        "memory/job/step/memory.limit_in_bytes": 2**63 - 4096,
        "memory/job/memory.stat": f"rss 5\ntotal_rss {300 * MIB}\ntotal_shmem {50 * MIB}"}),
], ids=["version 2", "version 1"])
def test_a_cgroups_limit_is_found_above_the_process(headroom, build, groups, files):
    (headroom.folder / "cgroup").write_text(groups + "\n")
    for name, content in files.items():
        (headroom.folder / "groups" / name).parent.mkdir(parents=True, exist_ok=True)
        (headroom.folder / "groups" / name).write_text(f"{content}\n")
    result = run_with_mounts(
        headroom, "mount --bind groups /sys/fs/cgroup", "sh", "-ec",
        'mount --bind cgroup /proc/$$/cgroup; exec "$0" once 1',
        build("gcc -O2 -g -fopenmp faulting.c -lm"))
    memory = result["memory"]
    assert (memory["limit_kind"], memory["limit_bytes"]) == ("cgroup", 700 * MIB)
    assert memory["limit_share"] == approx(0.5, abs=0.01)


def test_the_launcher_notices_the_kernels_kill(headroom):
    counts = re.sub(r"oom_kill \d+", "oom_kill 7", Path("/proc/vmstat").read_text())
    (headroom.folder / "vmstat").write_text(counts)
    dies = ("import os, time; time.sleep(1.3); "
            "print('\\noom_kill 8', file=open('vmstat', 'w'), flush=True); os.kill(os.getpid(), 9)")
    result = run_with_mounts(headroom, "mount --bind vmstat /proc/vmstat", "/usr/bin/python3",
                             "-c", dies)
    assert result["memory"]["out_of_memory"] == "likely"
    assert "kernel killed a process" in result["findings"][0]["evidence"]


def test_shared_memory_from_before_the_run_is_not_the_jobs(headroom, build):
    """The job's part of the node's shared memory tells how much of it the ranks have in common."""
    figures = re.sub(r"(?m)^Shmem: +\d+", "Shmem: 500000", Path("/proc/meminfo").read_text())
    (headroom.folder / "meminfo").write_text(figures)
    run_with_mounts(headroom, "mount --bind meminfo /proc/meminfo; export SLURM_MEM_PER_NODE=50",
                    build(SHAPES), "none")
    profile, = headroom.folder.glob("*.h5")
    assert table_array(profile, "memory")[0]["all_shared_bytes"] == 0
