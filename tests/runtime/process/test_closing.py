"""The lines that end a job: their headline, and what working it out may do to the job."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from support.harness import MPIRUN, PASSIVE, call, retrying, timing

OPENMP = "gcc -O2 -g -fopenmp closing.c"
MPI = "mpicc.openmpi -O2 -g -DWITH_MPI closing.c"
EVERY_WAY = pytest.mark.parametrize("way", ["mpi", "spool", "preload", "run"])
NO_FIGURE = r"parallel efficiency \d\.\d\d[^;]*; "


@pytest.fixture
def close(headroom, build):
    """Runs the program, and gives what its closing line says after the size of the job."""
    def run(way, seconds, ending="return", env=None, status=0, under=()):
        with_mpi = way in ("mpi", "spool")
        launcher = (["env", f"LD_PRELOAD={headroom.library}", "HEADROOM_OUTPUT=a.h5"]
                    if way == "preload" else headroom.launcher("a.h5", 2 if with_mpi else 0))
        (headroom.folder / "a.h5").unlink(missing_ok=True)
        done = call([*under, *launcher, build(MPI if with_mpi else OPENMP), seconds, ending],
                    cwd=headroom.folder, status=status,
                    env={**PASSIVE, "HEADROOM_COLLECTIVE": "no" if way == "spool" else "yes",
                         **(env or {})})
        first, second = (line for line in done.stderr.splitlines() if line.startswith("headroom:"))
        assert second.endswith(f"headroom report {headroom.folder}/a.h5") and done.stdout == ""
        return re.fullmatch(r"headroom: \d+\.\d\d s on .*? threads: (.*)", first)[1]
    return run


def stand_in(folder, script):
    """An environment in which this script is llvm-mca."""
    (folder / "llvm-mca").write_text(f"#!/bin/sh\ncd {folder}\n{script}\n")
    (folder / "llvm-mca").chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


def real_mca():
    return next(filter(None, map(shutil.which, ["llvm-mca", *(
        f"llvm-mca-{version}" for version in range(40, 12, -1))])))


@EVERY_WAY
@retrying
def test_the_line_the_summary_and_json_give_one_figure(headroom, close, way):
    verdict = close(way, 1)
    with timing():
        assert "possible speedup " in verdict
    figure, title = re.search(r"possible speedup (.*)\. First finding: (.*)", verdict).groups()
    report = headroom.report("a.h5")
    likely, low, high = (report["run"][f"possible_speedup{end}"] for end in ("", "_low", "_high"))
    shown = re.match(r"(\S+)x \((\S+) to (\S+)\)", figure).groups()
    assert list(map(float, shown)) == pytest.approx([likely, low, high], rel=0.0051)
    assert title == report["findings"][0]["title"]
    summary = headroom("report", "a.h5", env={"COLUMNS": 200}).stdout
    assert f"Findings: possible speedup ~{figure.replace('x (', '× (')}\n" in summary
    with timing():
        assert likely > 1.3


@pytest.mark.parametrize("ranks", [1, 2])
@retrying
def test_the_analysis_uses_the_cores_of_the_job_and_no_others(headroom, build, tmp_path, ranks):
    pus = sorted(os.sched_getaffinity(0))
    if len(pus) < 2:
        pytest.skip("It takes two PUs")
    env = stand_in(tmp_path, "nproc > pus")
    parts = [[":", "-n", 1, "taskset", "-c", pu, "env", f"LD_PRELOAD={headroom.library}",
              build(MPI), 0.8, "return"] for pu in pus[:ranks]]
    call([*MPIRUN, *sum(parts, [])[1:]], cwd=tmp_path, env={**env, "OMP_NUM_THREADS": ""})
    with timing():
        assert (tmp_path / "pus").exists()
    assert int((tmp_path / "pus").read_text()) == ranks


@pytest.mark.parametrize("way", ["mpi", "preload"])
def test_a_short_job_is_not_analysed(close, tmp_path, way):
    verdict = close(way, 0.03, env=stand_in(tmp_path, ": > ran"))
    assert re.fullmatch(NO_FIGURE + "too short a run to judge", verdict)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("way", ["mpi", "run"])
@retrying
def test_a_late_analysis_is_killed_and_holds_nothing_up(close, tmp_path, way):
    script = 'cat result left > seen; echo "$$ $LD_PRELOAD" > started; exec sleep 100'
    start = time.monotonic()
    verdict = close(way, 0.7, env=stand_in(tmp_path, script))
    assert re.fullmatch(NO_FIGURE + "the report has the possible speedup", verdict)
    assert time.monotonic() - start < 50
    with timing():
        assert (tmp_path / "started").exists()
        (process,) = (tmp_path / "started").read_text().split()
        state = Path(f"/proc/{process}/stat")
        assert not state.exists() or ") Z " in state.read_text()
        assert way != "mpi" or (tmp_path / "seen").read_text() == "done\ndone\n"


@pytest.mark.parametrize("way", ["mpi", "preload"])
@retrying
def test_nothing_changes_the_ending_of_a_program_that_the_analysis_holds_up(close, tmp_path, way):
    """Nor do closed input and huge stacks cost it its figure."""
    (tmp_path / "started").unlink(missing_ok=True)
    script = f'cat last > seen; : > started; exec {real_mca()} "$@"'
    verdict = close(way, 1, "haunted", stand_in(tmp_path, script),
                    under=["prlimit", f"--stack={2 << 30}"])
    with timing():
        assert "possible speedup " in verdict and "need llvm-mca" not in verdict
        assert (tmp_path / "seen").read_text() == "last words\n"


def test_the_status_stays_if_nobody_reads_the_line(headroom, build):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*headroom.launcher("a.h5", 0), build(OPENMP), "0.01", "fail"],
                          cwd=headroom.folder, stderr=writer, timeout=60)
    os.close(writer)
    assert done.returncode == 1 and (headroom.folder / "a.h5").exists()


@retrying
def test_the_line_says_so_if_loops_are_not_in_its_figure(close, tmp_path):
    verdict = close("run", 0.7, env=stand_in(tmp_path, "exit 1"))
    with timing():
        assert ") or more, as loops need llvm-mca. First" in verdict


def test_a_figure_that_lacks_loops_by_accident_is_withheld(close, tmp_path):
    script = f'grep -q MCA-BEGIN /dev/stdin && kill -KILL $$; exec {real_mca()} "$@"'
    verdict = close("run", 0.6, env=stand_in(tmp_path, script))
    assert re.fullmatch(NO_FIGURE + "the report has the possible speedup", verdict)


@pytest.mark.parametrize("ending", ["quick", "exec", "fail"])
def test_a_rank_in_haste_does_not_wait_for_the_figure(close, tmp_path, ending):
    keep_going = {"OMPI_MCA_orte_abort_on_non_zero_status": 0}
    verdict = close("mpi", 0.6, ending, {**stand_in(tmp_path, ": > ran"), **keep_going}, None)
    assert re.fullmatch(NO_FIGURE + "the report has the possible speedup", verdict)
    assert not (tmp_path / "ran").exists()


def test_a_killed_run_says_so_and_promises_nothing(headroom, close):
    verdict = close("run", 0.6, "kill", status=None)
    assert verdict.startswith("possible speedup unknown, as the run did not finish")
    summary = headroom("report", "a.h5").stdout
    assert "Findings: possible speedup unknown, as the run did not finish\n" in summary
    assert "(speedup" not in summary and "Parallel bounds" not in summary
