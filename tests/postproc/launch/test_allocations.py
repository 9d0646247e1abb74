"""`headroom sweep` and `headroom count` in the kinds of Slurm allocation that sites hand out."""

import re
import shlex

import pytest

from support.harness import PASSIVE, call, row
from support.slurm import cluster

OPENMP = "gcc -O2 -g -fopenmp parallel.c"
QUICK = ["amdahl", "0.02,0.02", "sleep"]
# Each made-up core has one of the first two real CPUs, so that tasks can be bound to it.
TWO_CORES_OF_TWO_THREADS = "package:1 core:2 pu:2(indexes=0,2,1,3)"
TELL_STEP = ('echo $SLURM_CPU_BIND_LIST $(scontrol show step $SLURM_JOB_ID.$SLURM_STEP_ID) '
             '>step{threads}; exec "$@"')


def test_points_get_whole_cores_and_all_of_the_jobs_memory(headroom, build, tmp_path):
    sweep = [headroom.command, "sweep", "--threads", "1,2,4", "-o", "out", "--", "sh", "-c",
             TELL_STEP, "-", build(OPENMP), *QUICK]
    with cluster(LS_NODES=1, LS_CPUS=4, LS_THREADS=2, LS_MEM_PER_CPU=100,
                 HWLOC_SYNTHETIC=TWO_CORES_OF_TWO_THREADS) as slurm:
        job = slurm.submit("--cpus-per-task=4", "--wrap", shlex.join(map(str, sweep)),
                           cwd=tmp_path, env={**PASSIVE, "SLURM_MPI_TYPE": "none"})
        states = slurm.wait(job)
    said = (tmp_path / f"slurm-{job}.out").read_text()
    assert states == {"COMPLETED"}, said
    steps = [(tmp_path / f"step{threads}").read_text() for threads in (1, 2, 4)]
    assert [step.split()[0] for step in steps] == ["0x5", "0xF", "0xF"]
    assert all("mem=400M" in step for step in steps)
    assert re.findall(r"(\d) threads \(more than the cores, on hardware threads", said) == ["4"]


@pytest.mark.parametrize("launcher, variables, ending", [
    ("srun", {}, "--threads-per-core=1"),
    ("srun", {"SLURM_JOB_ID": 1}, "--threads-per-core=1 --mem=0"),
    ("srun --mem-per-cpu=1G -B 1:1:2", {"SLURM_JOB_ID": 1}, "--mem-per-cpu=1G -B 1:1:2"),
    ("srun", {"SLURM_JOB_ID": 1, "SLURM_THREADS_PER_CORE": 2, "SLURM_JOB_CPUS_PER_NODE": "4(x2),4"},
     "--threads-per-core=1 --mem=0"),
    ("srun", {"SLURM_JOB_ID": 1, "SLURM_THREADS_PER_CORE": 2, "SLURM_JOB_CPUS_PER_NODE": "6(x2)"},
     "--mem=0")])
def test_srun_options_suit_the_allocation_and_the_users_own(headroom, launcher, variables, ending):
    line = headroom("sweep", "--dry-run", "-n", 3, "-t", 2, "--launcher", launcher, "-o", "out",
                    "app", env=variables).stdout
    assert f"--kill-on-bad-exit {ending} /" in line


def in_terminal(slurm, folder, *command):
    """What a command shows under `srun --pty`, in a step of four tasks that has every CPU."""
    line = shlex.join(["srun", "--mpi=none", "-n4", "--pty", *map(str, command)])
    return call(["script", "-qec", line, "/dev/null"], cwd=folder,
                env={**slurm.env, **PASSIVE, "SLURM_MPI_TYPE": "none"}).stdout


def typed(*lines):
    """A shell that, like an interactive one, has commands only in the task with the terminal."""
    return ["bash", "-c", "[ -t 0 ] || exit 0; " + " && ".join(lines) + " && true"]


def calls_of_sixty(headroom, profile):
    counts = headroom.report(profile, "--view", "counts")["function_counts"]
    return row(counts, name="sixty")["calls"]


def test_commands_typed_into_an_interactive_step(headroom, build, slurm, tmp_path):
    count = f"{headroom.command} count -o"
    shares = f"{build('gcc -O2 -g shares.c')} 1"
    shown = in_terminal(slurm, tmp_path, *typed(
        f"{count} alone.h5 -- {shares} </dev/null",
        f"srun --overlap -n2 {count} pair.h5 -- {shares} </dev/null",
        f"{headroom.command} sweep -t 1,2 --timeout 20 -o out {build(OPENMP)} {' '.join(QUICK)}"))
    assert "on 1 of 1 rank" in shown and "on 2 of 2 ranks" in shown
    assert calls_of_sixty(headroom, "pair.h5") == 2 * calls_of_sixty(headroom, "alone.h5") > 0
    assert len(list(tmp_path.glob("out/*.h5"))) == 2 and not list(tmp_path.glob(".headroom*"))


def test_count_as_the_tasks_of_a_step_with_a_terminal(headroom, build, slurm, tmp_path):
    in_terminal(slurm, tmp_path, headroom.command, "count", "-o", "all.h5", "--",
                build("gcc -O2 -g shares.c"), 1)
    assert headroom.report("all.h5")["run"]["ranks"] == 4


def test_a_task_whose_peers_never_count_writes_what_it_has(headroom, build):
    task = {"SLURM_STEP_ID": 0, "SLURM_PROCID": 0, "SLURM_STEP_NUM_TASKS": 4}
    said = headroom("count", "-o", "one.h5", "--", build("gcc -O2 -g shares.c"), 1, env=task).stderr
    assert "on 1 of 4 ranks" in said
