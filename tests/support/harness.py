"""Builds test programs and runs an installed Headroom on them, as a user would."""

import contextlib
import functools
import hashlib
import json
import os
import shlex
import signal
import subprocess
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
ROOT = TESTS.parent
PROGRAMS = TESTS / "programs"

AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
# Probing for networks that a test machine lacks would take most of each job's time.
QUICK_MPI = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader,tcp",
             "OMPI_MCA_btl_tcp_if_include": "lo", "OMPI_MCA_oob_tcp_if_include": "lo"}
PASSIVE = {"OMP_WAIT_POLICY": "passive", "KMP_BLOCKTIME": "0"}
MPIRUN = ["mpirun.openmpi", "--oversubscribe", "--bind-to", "none"]


def environment(extra=None):
    return {**os.environ, **AS_ROOT, **QUICK_MPI, **{k: str(v) for k, v in (extra or {}).items()}}


class CommandFailed(AssertionError):
    """A command crashed or exited with the wrong status."""


class TimingMissed(AssertionError):
    """A timed value was out of range, which a busy machine can cause."""


def kill_session(session):
    """SIGKILL to a launcher that leads its own session, and to all that it has started."""
    def members():
        for name in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError), open(f"/proc/{name}/stat", "rb") as stat:
                state, _, _, its_session = stat.read().rpartition(b")")[2].split()[:4]
                if int(its_session) == session and state != b"Z":
                    yield int(name)

    while alive := list(members()):
        for pid in alive:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


def end_session(process):
    """SIGTERM first, so that a launcher can end the ranks that left its session."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(timeout=2)
    kill_session(process.pid)


def call(command, cwd=None, env=None, status=0, timeout=120):
    """Run a command and check its exit status, unless `status` is None."""
    words = [str(word) for word in command]
    with subprocess.Popen(words, cwd=cwd, env=environment(env), text=True, errors="replace",
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          start_new_session=True) as process:
        try:
            out, err = process.communicate(timeout=timeout)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            end_session(process)
            raise
    if status not in (None, process.returncode):
        raise CommandFailed(
            f"{shlex.join(words)} exited {process.returncode}\n{out[-2000:]}\n{err[-2000:]}")
    return subprocess.CompletedProcess(words, process.returncode, out, err)


def row(rows, **wanted):
    """The one row of a report's table that has these values."""
    found = [r for r in rows if all(r.get(key) == value for key, value in wanted.items())]
    assert len(found) == 1, f"{len(found)} rows with {wanted} in {rows}"
    return found[0]


@contextlib.contextmanager
def timing():
    """Marks assertions on timed values, the only failures that `retried` forgives.

    Exact assertions go before the block, so that every try reaches them."""
    try:
        yield
    except CommandFailed:
        raise
    except AssertionError as miss:
        raise TimingMissed(*miss.args) from miss


def retried(check, tries=3):
    """Run a check again if it fails inside `with timing():`. Any other failure is final."""
    for _ in range(tries - 1):
        try:
            return check()
        except TimingMissed:
            pass
    return check()


def retrying(test):
    """Marks a whole test as such a check."""
    @functools.wraps(test)
    def tried(*arguments, **fixtures):
        retried(lambda: test(*arguments, **fixtures))
    return tried


class Builder:
    """Compiles each command once, with sources looked up in tests/programs."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, command, name="program"):
        program = self.folder / hashlib.sha1(command.encode()).hexdigest()[:12] / name
        if not program.exists():
            program.parent.mkdir(exist_ok=True)
            call([*shlex.split(command), "-o", program], cwd=PROGRAMS)
        return program


class Headroom:
    """An installed tree, used from one test's own folder."""

    def __init__(self, prefix, folder):
        self.prefix = prefix
        self.folder = folder
        self.command = prefix / "bin/headroom"
        self.library = prefix / "lib/libheadroom.so"
        self.profiles = 0

    def __call__(self, *arguments, **options):
        return call([self.command, *arguments], **{"cwd": self.folder, **options})

    def new_name(self):
        self.profiles += 1
        return self.folder / f"profile{self.profiles}.h5"

    def launcher(self, output, ranks=0):
        """Words to put before a program: mpirun with the preload, or `headroom run` without MPI."""
        if not ranks:
            return [self.command, "run", "-o", output, "--"]
        return [*MPIRUN, "-n", ranks, "env", f"LD_PRELOAD={self.library}",
                f"HEADROOM_OUTPUT={output}"]

    def profile(self, *command, ranks=0, threads=1, env=None, **options):
        """Profile a command and return the file's name."""
        output = self.new_name()
        call([*self.launcher(output, ranks), *command], cwd=self.folder,
             env={"OMP_NUM_THREADS": threads, **(env or {})}, **options)
        return output

    def report(self, profile, *arguments):
        return json.loads(self("report", "--format", "json", *arguments, profile).stdout)

    def measure(self, *command, **options):
        """Profile a command and return its report."""
        return self.report(self.profile(*command, **options))
