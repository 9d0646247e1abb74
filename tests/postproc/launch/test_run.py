"""`headroom run` and `headroom doctor`."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from support.harness import MPIRUN, Headroom, call
from support.jobs import FAKE_NODES, ending, names, needs_root, running, table_array, wait_until


def record(headroom, name="a.h5.failed"):
    return json.loads((headroom.folder / name).read_text())


def moved(headroom, name, parts=("bin", "lib")):
    prefix = headroom.folder / name
    for part in parts:
        shutil.copytree(headroom.prefix / part, prefix / part, symlinks=True)
    return Headroom(prefix, headroom.folder)


def test_a_serial_program_gets_a_profile_and_nothing_else(headroom):
    result = headroom("run", "-o", "a.h5", "--name", "first try", "--comment", "ü <b>",
                      "echo", "-n", "hi")
    assert result.stdout == "hi" and "a.h5" in result.stderr
    assert names(headroom.folder) == ["a.h5"]
    run = table_array(headroom.folder / "a.h5", "run")[0]
    assert (run["name"].decode(), run["comment"].decode()) == ("first try", "ü <b>")
    assert headroom("run", "--quiet", "-o", "a.h5", "true").stderr == ""


def test_the_name_may_be_a_folder_or_a_pattern(headroom):
    folder = headroom.folder / "100%e of it"
    (folder / "out").mkdir(parents=True)
    headroom("run", "-o", "out", "true", cwd=folder)
    headroom("run", "true", cwd=folder, env={"HEADROOM_OUTPUT": " %e.h5\r"})
    headroom("run", "-o", "%e.h5", "./missing", cwd=folder, status=127)
    assert names(folder) == ["missing.h5.failed", "out", "true.h5"]
    assert names(folder / "out")[0].startswith("headroom-true-")


def test_failures_are_recorded_until_a_success(headroom):
    result = headroom("run", "-o", "a.h5", "./missing", "two words", status=127)
    assert result.stderr == "headroom: cannot run ./missing: No such file or directory\n"
    assert record(headroom) == {
        "status": "failed to build", "exit_status": 127, "command": "./missing 'two words'",
        "program": "./missing", "reason": "cannot run ./missing: No such file or directory",
        "profile": None}
    headroom("run", "-o", "a.h5", "false", status=1)
    second = record(headroom, "a-1.h5.failed")
    assert (second["status"], second["profile"]) == ("failed to run", "a.h5")
    headroom("run", "-o", "a.h5", "true")
    assert names(headroom.folder) == ["a-1.h5", "a-1.h5.failed", "a.h5"]


def test_a_signal_is_passed_on_and_mirrored(headroom):
    with running([headroom.command, "run", "-o", "a.h5", "sleep", 60], headroom.folder) as job:
        wait_until(lambda: headroom("report", "a.h5", status=None).returncode == 0)
        job.terminate()
        assert job.wait(10) == -signal.SIGTERM
    assert names(headroom.folder) == ["a.h5", "a.h5.failed"]
    assert record(headroom)["exit_status"] == 128 + signal.SIGTERM
    assert headroom.report("a.h5")["run"]["complete"] is False


def test_a_signal_to_the_whole_job_arrives_once(headroom):
    """`run` is stopped meanwhile, or the kernel could merge a second signal with the first."""
    script = ("import os, signal\n"
              "wanted = {signal.SIGUSR1, signal.SIGUSR2}\n"
              "signal.pthread_sigmask(signal.SIG_BLOCK, wanted); print('ready', flush=True)\n"
              "while signal.sigwait(wanted) == signal.SIGUSR1: print('got it', flush=True)\n")
    with running([headroom.command, "run", "/usr/bin/python3", "-c", script],
                 headroom.folder) as job:
        assert job.stdout.readline() == "ready\n"
        children = Path(f"/proc/{job.pid}/task/{job.pid}/children")
        wait_until(lambda: len(children.read_text().split()) == 2)
        job.send_signal(signal.SIGSTOP)
        os.killpg(job.pid, signal.SIGUSR1)
        assert job.stdout.readline() == "got it\n"
        job.send_signal(signal.SIGCONT)
        job.send_signal(signal.SIGUSR2)
        assert (job.stdout.read(), job.wait(10)) == ("", 0)


@pytest.mark.parametrize("before", [[], ["env", "A=1"], [*MPIRUN, "-n", 1]])
def test_a_static_program_is_explained(headroom, before):
    source = headroom.folder / "static.c"
    source.write_text("int main(void) { return 0; }\n")
    call(["gcc", "-static", source, "-o", source.with_suffix("")])
    assert "./static is statically linked" in headroom("run", "--", *before, "./static").stderr
    assert names(headroom.folder) == ["static", "static.c"]


@needs_root
def test_a_setuid_program_is_explained(headroom):
    program = shutil.copy("/bin/true", headroom.folder)
    os.chown(program, 65534, -1)
    os.chmod(program, 0o4755)
    assert "is setuid" in headroom("run", program).stderr


def test_a_shell_is_not_profiled(headroom):
    assert "only a shell or launcher ran" in headroom("run", "sh", "-c", "ls; true").stderr
    assert names(headroom.folder) == []


def test_a_script_gives_way_to_the_job_that_it_starts(headroom, build):
    script = "import subprocess, sys; subprocess.run(sys.argv[1:])"
    headroom("run", "-o", "a.h5", "/usr/bin/python3", "-c", script, *MPIRUN, "-n", 2,
             ending(build), "finish", 0)
    assert names(headroom.folder) == ["a.h5"]
    assert headroom.report("a.h5")["run"]["ranks"] == 2


def test_inside_a_launcher(headroom, build):
    call([*MPIRUN, "-n", 2, headroom.command, "run", "-o", "a.h5", ending(build), "finish", 0],
         cwd=headroom.folder)
    assert names(headroom.folder) == ["a.h5"]
    assert headroom.report("a.h5")["run"]["ranks"] == 2
    call([*MPIRUN, "-n", 1, headroom.command, "run", "-o", "b.h5", "./missing"],
         cwd=headroom.folder, status=127)
    assert record(headroom, "b.h5.failed")["status"] == "failed to build"


@needs_root
@pytest.mark.parametrize("before, options", [
    ([], ["-x", "HOME"]), ([], ["--mca", "mca_base_env_list", "HOME"]),
    (["sh", "-c", '"$@"; true', "script"], ["-x", "HOME"])])
def test_remote_ranks_are_preloaded(headroom, build, before, options):
    """The agent forgets the environment, as ssh does."""
    agent = headroom.folder / "agent"
    agent.write_text(f'#!/bin/sh\nexec env -i HOME="$HOME" PATH="$PATH" {FAKE_NODES[2]} "$@"\n')
    agent.chmod(0o755)
    program = [ending(build), "finish", 0]
    headroom("run", "-o", "a.h5", "--", *before, *MPIRUN, *FAKE_NODES[:2], agent, *FAKE_NODES[3:],
             *options, "-H", "na", "-n", 1, *program, ":", "-H", "nb", "-n", 1, *program,
             timeout=20)
    assert list(table_array(headroom.folder / "a.h5", "ranks")["host"]) == [b"na", b"nb"]


def test_prefixes_that_the_loader_would_split(headroom):
    moved(headroom, "my tools")("run", "-o", "a.h5", "true")
    assert headroom.report("a.h5")["run"]["complete"] is True
    (headroom.folder / "my tools").rename(headroom.folder / "a:b")
    refusal = Headroom(headroom.folder / "a:b", headroom.folder)("run", "true", status=2).stderr
    assert "Move Headroom" in refusal


def test_doctor_names_what_works(headroom):
    checks = json.loads(headroom("doctor", "--format", "json").stdout)["checks"]
    status = {check["topic"].lower(): check["status"] for check in checks}
    assert [status[topic] for topic in ("runtime", "mpi", "llvm-mca", "valgrind")] == ["ok"] * 4
    assert "Install Valgrind" in headroom("doctor", env={"PATH": "/nowhere"}).stdout


def test_without_the_runtime(headroom):
    reader = moved(headroom, "reader", ["bin"])
    assert "the runtime is not installed" in reader("doctor").stdout
    assert "the runtime is not installed" in reader("run", "true", status=2).stderr
