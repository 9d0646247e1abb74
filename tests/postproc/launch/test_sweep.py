"""`headroom sweep` outside Slurm, on real programs."""

import json
import os
import shlex
import signal
import subprocess
import time

import pytest
from pytest import approx

from support.harness import PASSIVE, environment, retried, row, timing
from support.sets import document

OPENMP = "gcc -O2 -g -fopenmp parallel.c"
HYBRID = "mpicc.openmpi -O2 -g -fopenmp -DWITH_MPI parallel.c"
QUICK = ["amdahl", "0.1,0.1", "sleep"]


def profiles(folder):
    return sorted(path.name for path in folder.glob("*.h5"))


def planned(headroom, *arguments, **options):
    return headroom("sweep", "--dry-run", "-o", "out", *arguments, **options).stdout.splitlines()


@pytest.mark.alone
def test_a_sweep_recovers_the_serial_fraction_and_predicts(headroom, build):
    command = [build(OPENMP), "amdahl-strong", "2,8", "sleep"]

    def check():
        folder = headroom.new_name().with_suffix("")
        headroom("sweep", "--threads", "1,2,4,8", "-o", folder, "--", *command, env=PASSIVE)
        report = document(headroom, "scaling", folder)
        measured = headroom.measure(*command, threads=16, env=PASSIVE)["run"]["elapsed_s"]
        predicted = row(report["predictions"], threads=16, preferred=True)["elapsed_s"]
        with timing():
            assert row(report["fits"], law="amdahl")["serial_fraction"] == approx(0.2, abs=0.03)
            assert report["points"][3]["serial_fraction"] == approx(0.2, abs=0.03)
            assert predicted == approx(measured, rel=0.1)

    retried(check)


def test_ranks_and_threads_run_under_mpirun_with_placeholders(headroom, build, tmp_path):
    headroom("sweep", "--ranks", "1,2", "--threads", "1,2", "-o", "out 100%d", "--", build(HYBRID),
             "thread-skew", "0.0{cores*2}", "sleep", env=PASSIVE)
    folder = tmp_path / "out 100%d"
    points = document(headroom, "scaling", "--weak", folder)["points"]
    assert [point["layout"] for point in points] == ["1x1", "2x1", "1x2", "2x2"]
    assert "0.08" in headroom.report(folder / "ranks2-threads2-run1.h5")["run"]["command"]
    assert "2 ranks, elapsed" in (folder / "ranks2-threads1-run1.log").read_text()
    assert not list(folder.glob(".*"))


def test_repeats_take_turns_and_a_failed_point_does_not_stop_the_rest(headroom, build, tmp_path):
    script = ('read word; echo "$word {threads}" >>order; '
              '[ {threads} != 2 -o -e mended ] && exec "$@"')
    sweep = [headroom.command, "sweep", "--threads", "3 1-2", "--repeat", "2", "-o", "out", "--",
             "sh", "-c", script, "-", build(OPENMP), *QUICK]
    (tmp_path / "input").write_text("t\n")

    def run():
        with open(tmp_path / "input") as source:
            return subprocess.run(sweep, cwd=tmp_path, env=environment(PASSIVE), stdin=source,
                                  text=True, capture_output=True, timeout=60)

    done = run()
    assert done.returncode == 1
    assert "[5/6] 1 rank × 2 threads" in done.stderr and "failed: exit status 1" in done.stderr
    assert (tmp_path / "order").read_text() == "t 1\nt 2\nt 3\n" * 2
    record = json.loads((tmp_path / "out/ranks1-threads2-run1.h5.failed").read_text())
    assert record["status"] == "failed to run"
    report = document(headroom, "scaling", "out")
    assert [(p["threads"], p["runs"]) for p in report["points"]] == [(1, 2), (3, 2)]
    assert len(report["skipped"]) == 2

    (tmp_path / "mended").touch()
    assert run().returncode == 0
    assert (tmp_path / "order").read_text() == "t 1\nt 2\nt 3\n" * 2 + "t 2\n" * 2
    assert document(headroom, "scaling", "out")["skipped"] == []
    assert "another command" in headroom("sweep", "-t", "1", "-o", "out", "true", status=2).stderr


def test_an_interrupted_sweep_resumes(headroom, build, tmp_path):
    script = ('[ {threads} = 2 -a ! -e hung ] && echo $$ >pid && mv pid hung && exec sleep 60; '
              'exec "$@"')
    arguments = ["sweep", "--threads", "1-3", "-o", "out", "--", "sh", "-c", script, "-",
                 build(OPENMP), *QUICK]
    with subprocess.Popen([headroom.command, *arguments], cwd=tmp_path, env=environment(PASSIVE),
                          stdin=subprocess.DEVNULL) as sweep:
        deadline = time.monotonic() + 30
        while not (tmp_path / "hung").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        second = headroom(*arguments, status=None)
        sweep.send_signal(signal.SIGTERM)
    assert sweep.returncode == -signal.SIGTERM
    assert second.returncode == 2 and "another sweep is running" in second.stderr
    assert not os.path.exists(f"/proc/{int((tmp_path / 'hung').read_text())}")
    first = tmp_path / "out/ranks1-threads1-run1.h5"
    assert profiles(first.parent) == [first.name] and not list(first.parent.glob("*.failed"))
    written = first.stat().st_mtime_ns

    assert "Keeping 1 finished run" in headroom(*arguments, env=PASSIVE).stderr
    assert len(profiles(first.parent)) == 3 and first.stat().st_mtime_ns == written


def test_a_run_that_hangs_is_stopped(headroom):
    said = headroom("sweep", "-t", "1", "--timeout", "1", "-o", "out", "sleep", "60", status=1)
    assert "stopped at the limit of 1 s" in said.stderr


def test_ranks_that_ran_apart_are_a_failure(headroom, build, tmp_path):
    said = headroom("sweep", "--ranks", "2", "-o", "out", build(OPENMP), *QUICK, status=1).stderr
    assert "2 separate programs" in said and profiles(tmp_path / "out") == []


def test_the_users_launcher_is_used_as_typed(headroom, build):
    headroom("sweep", "--ranks", "3", "--launcher", "mpirun.openmpi --oversubscribe -np {ranks}",
             "-o", "out", build(HYBRID), "rank-skew", "0.1", "sleep")
    assert document(headroom, "scaling", "out")["points"][0]["ranks"] == 3


@pytest.mark.parametrize("arguments, start", [
    (["-n", "1", "app"], "mpirun -n 1 --map-by slot:PE=1 --bind-to core /"),
    (["-n", "9999", "app"], "mpirun -n 9999 --oversubscribe --bind-to none /"),
    (["-n", "1", "--launcher=mpirun.mpich", "app"], "mpirun.mpich -n 1 -bind-to core:1 /"),
    (["-n", "2", "--launcher=mpirun --tag-output", "app"], "mpirun --tag-output -n 2 /"),
    (["-n", "2", "mpirun", "-n", "{ranks}", "app"], "/")])
def test_launchers_get_their_own_options(headroom, arguments, start):
    (line,) = planned(headroom, *arguments, env={"OMP_NUM_THREADS": 1})
    assert line.startswith(f"OMP_NUM_THREADS=1 {start}")


def test_a_core_count_is_divided_in_every_way(headroom):
    lines = planned(headroom, "--cores", "6", "app", "{Ranks}x{threads}", "${threads}", "{other}")
    assert [line.partition(" -- ")[2] for line in lines] == [
        f"app {layout} '${{threads}}' '{{other}}'" for layout in ("6x1", "3x2", "2x3", "1x6")]


def test_placeholders_multiply_and_divide(headroom):
    filled = {"{cores*1e3}": "6000", "{1000 * cores}": "6000", "{ranks*threads}": "6",
              "{threads*0.1}": "0.3", "{4096/ranks}": "2048", "{cores/4}": "1.5",
              "{3e6/threads}": "1000000", "{cores*99999999999}": "599999999994",
              "{cores*1e+15}": "6000000000000000"}
    foreign = ["{threads++}", "{threads: 4}", "{ranks,threads}", "{threads*=2}", "{1..4}"]
    (line,) = planned(headroom, "-n", 2, "-t", 3, "app", *filled, *foreign)
    assert shlex.split(line.partition(" -- app ")[2]) == [*filled.values(), *foreign]


@pytest.mark.parametrize("size, option", [
    ("{cores*0.01}", "--weak "), ("{threads/100}", "--weak "), ("{ranks*0.01}", ""),
    ("0.0{threads}", "")])
def test_the_next_step_knows_of_work_that_grows(headroom, size, option):
    said = headroom("sweep", "-t", "1,2", "-o", "my runs", "sleep", size).stderr
    assert f"headroom scaling {option}'my runs'" in said


@pytest.mark.parametrize("arguments, cause", [
    *((["-t", "2", "true", f"n={text}"], f"cannot fill in {text}") for text in [
        "{cores+1}", "{cores*10k}", "{cores*1,000}", "{2^threads}", "{cores/0}", "{cores*}",
        "{(cores+1)*2}", "{sqrt(cores)*100}", "{int(1.5*ranks)}"]),
    (["-n", "2", "--launcher=mpirun -n {ranks-1}", "true"], "cannot fill in"),
    (["true"], "--threads"), (["-t", "2"], "name a command"), (["-t", "1,two", "true"], '"two"'),
    (["-t", "0", "true"], '"0"'), (["-t", "4-2", "true"], "backwards"),
    (["-t", "1-9999999", "true"], "more than 1000"), (["--cores=8", "-t", "3", "true"], "divide"),
    (["-n", "2", "mpirun", "-n", "2", "true"], "{ranks}"),
    (["-n", "2", "--launcher=absent", "true"], "absent was not found"),
    (["-t", "1", "-o", "/dev/null/out", "true"], "cannot write in")])
def test_errors_name_their_cause(headroom, arguments, cause):
    assert cause in headroom("sweep", "-o", "out", *arguments, status=2).stderr
