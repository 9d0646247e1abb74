"""The harness forgives a disturbed clock and nothing else, and leaves no process behind."""

import subprocess
from pathlib import Path

import pytest

from support.harness import CommandFailed, TimingMissed, call, retried, timing


@pytest.fixture
def first_run_only(tmp_path):
    """Runs a script that misbehaves in its first run, and prints 1 in every later one."""
    def run(misdeed, **options):
        script = f"ulimit -c 0; if mkdir ran; then {misdeed}; else echo 1; fi"
        return float(call(["sh", "-c", script], cwd=tmp_path, **options).stdout)
    return run


@pytest.mark.parametrize("misdeed, timeout, failure", [
    ("kill -SEGV $$", 60, CommandFailed),
    ("exit 3", 60, CommandFailed),
    ("sleep 60", 0.5, subprocess.TimeoutExpired),
])
def test_a_bad_ending_is_not_retried_even_among_timed_values(first_run_only, misdeed, timeout,
                                                             failure):
    def check():
        with timing():
            assert first_run_only(misdeed, timeout=timeout) == 1
    with pytest.raises(failure):
        retried(check)


def test_a_wrong_count_is_not_retried(first_run_only):
    def check():
        assert first_run_only("echo 2") == 1
    with pytest.raises(AssertionError, match="2.0 == 1"):
        retried(check)


def test_a_timed_value_is_retried(first_run_only):
    shares = []

    def check():
        shares.append(first_run_only("echo 0.5"))
        with timing():
            assert shares[-1] > 0.9
    retried(check)
    assert shares == [0.5, 1]


def test_a_timed_value_that_is_always_wrong_fails():
    shares = [0.3, 0.2, 0.1]

    def check():
        with timing():
            assert shares.pop() > 0.9
    with pytest.raises(TimingMissed, match="0.3 > 0.9"):
        retried(check)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_a_timeout_ends_processes_that_ignore_sigterm(tmp_path):
    # Job control gives the child a process group of its own, as mpirun gives each rank.
    script = "trap '' TERM; set -m; sleep 600 & echo $$ $! > pids; wait"
    with pytest.raises(subprocess.TimeoutExpired):
        call(["bash", "-c", script], cwd=tmp_path, timeout=1)
    assert [is_running(pid) for pid in (tmp_path / "pids").read_text().split()] == [False, False]
