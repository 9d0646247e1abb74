"""Real runs whose time in the kernel, blocked and in files is known beforehand."""

import contextlib
import subprocess

import pytest
from pytest import approx

from support.harness import retrying, row, timing
from support.load import two_busy_cores
from support.places import line_of
from support.tables import table

KERNEL_TIME = "gcc -O2 -g -pthread kernel_time.c"
ON_LOAD = ("displaced", "shared_core", "oversubscribed", "unbound")


def own_findings(report):
    """Without those on other work that the machine may have."""
    return [finding for finding in report["findings"] if finding["kind"] not in ON_LOAD]


def parts_of(report):
    return {part["part"]: part["time_s"] for part in report["useful_time"]}


def under(report, function, key):
    return sum(path[key] for path in report["system_paths"] if function in path["path"].split(";"))


@retrying
def test_every_second_has_a_part_and_a_path(headroom, build):
    profile = headroom.profile(build(KERNEL_TIME), "everything")
    report = headroom.report(profile)
    parts, (thread,) = parts_of(report), table(profile, "threads")
    assert sum(parts.values()) == approx(thread["useful_s"])
    fetch = row(report["blocked"], function="fetch")
    assert (fetch["call"], fetch["line"]) == ("read", line_of("kernel_time.c", "fetch"))
    assert fetch["file"] == str(headroom.folder / "slow.fifo")
    assert fetch["path"].startswith("main;")
    fifo = row(report["files"], name="slow.fifo")
    assert (fifo["kind"], fifo["cause"]) == ("pipe", "waiting")
    assert "Useful time is ~" in headroom("report", profile).stdout
    with timing():
        assert parts["core_wait"] == approx(thread["runnable_s"], abs=0.1)
        assert under(report, "compute", "instructions_s") == approx(0.4, abs=0.08)
        assert under(report, "draw", "system_calls_s") == approx(0.4, abs=0.08)
        assert 0.15 < under(report, "touch", "page_faults_s") < 0.45
        assert parts["page_faults"] + parts["system_calls"] == approx(thread["system_s"], rel=0.2)
        assert fetch["time_s"] == approx(0.4, abs=0.1) == fifo["blocked_s"]
        rest = row(report["blocked"], function="rest")
        assert (rest["time_s"], rest["file"]) == (approx(0.2, abs=0.1), None)
        touch, compute = (row(report["functions"], name=name) for name in ("touch", "compute"))
        assert touch["system_s"] > 0.7 * touch["cpu_s"] and compute["system_s"] < 0.05
        in_loops = sum(loop["coverage"] for loop in report["loops"] if loop["function"] == "touch")
        assert in_loops < 0.3 * touch["coverage"]
        assert row(report["categories"], category="system")["cpu_s"] > 0.5
        kinds = {finding["kind"] for finding in report["findings"]}
        assert {"system_calls", "off_cpu"} <= kinds and "healthy" not in kinds


@retrying
def test_a_thread_that_is_only_preempted_is_not_looked_at(headroom, build):
    program = build(KERNEL_TIME)
    with two_busy_cores():
        profile = headroom.profile(program, "never-blocks")
    (thread,) = table(profile, "threads")
    with timing():  # It may block while it starts, and has done so while it was loaded.
        assert 0 <= thread["looks"] <= thread["voluntary_switches"] + 1


def test_a_refused_look_gives_nulls_with_the_reason(headroom, build):
    report = headroom.measure(build(KERNEL_TIME), "hidden")
    assert [(wait["call"], wait["function"]) for wait in report["blocked"]] == [(None, None)]
    assert report["blocked"][0]["time_s"] > 0.2
    assert report["system"]["file_io_s"] is None
    for key in "blocked.call", "system.file_io_s", "system.futex_s":
        assert "/proc/self/task" in report["not_measured"][key]
    assert own_findings(report)[0]["kind"] == "off_cpu"


@retrying
def test_names_without_numbers_are_folded_too(headroom, build):
    report = headroom.measure(build(KERNEL_TIME), "scratch-files")
    files = [file for file in report["files"] if file["name"].startswith("scratch")]
    with timing():
        assert [(file["name"], file["cause"]) for file in files] == [("scratch-*", "metadata")]


def test_a_wait_at_a_mutex_has_its_whole_path(headroom, build):
    report = headroom.measure(build(KERNEL_TIME), "queueing")
    wait = row(report["blocked"], function="queue_up", state="lock")
    assert wait["line"] == line_of("kernel_time.c", "queue_up")
    assert wait["path"].startswith("queue_up;")
    assert report["system"]["futex_s"] < 0.05


@pytest.mark.parametrize("way", ["barrier", "tbb"])
@retrying
def test_waits_at_bare_futexes_are_locks(headroom, build, way):
    program = build("g++ -std=c++20 -O2 -g -pthread futex_waits.cpp -ltbb")
    report = headroom.measure(program, way)
    with timing():
        assert report["efficiency"]["parallel"] == approx(0.375, abs=0.06)
        first = own_findings(report)[0]
        assert (first["kind"], first["line"]) == ("locks", line_of("futex_waits.cpp", way))


@retrying
def test_sleeps_between_polls_are_mpi_and_files_have_their_mpi_io(mpi):
    report = mpi.report(mpi.run(2, mpi.build("mpicc", "polls_and_files.c")))
    for name in "left.dat", "right.dat":
        file = row(report["files"], name=name)
        assert (file["mpi_calls"], file["mpi_written_bytes"], file["ranks"]) == (66, 65536, 1)
    assert sum(file["mpi_io_s"] for file in report["files"]) == approx(
        sum(call["time_s"] for call in report["mpi"] if call["function"].startswith("MPI_File")))
    with timing():
        assert report["efficiency"]["mpi_load_balance"] == approx(0.6, abs=0.07)
        assert row(report["ranks"], rank=1)["useful_s"] == approx(0.16, abs=0.08)
        kinds = [finding["kind"] for finding in own_findings(report)]
        assert kinds[0] == "rank_imbalance" and "polling" in kinds


def assert_names_cause_and_line(report, name, words):
    first = own_findings(report)[0]
    assert words in first["title"] and (first["speedup"] or 1) > 1.1, report["findings"]
    assert first["line"] == line_of("io_pairs.c", name)


def needs_a_disk(folder):
    kind = subprocess.check_output(["stat", "-f", "-c", "%T", folder], text=True).strip()
    if kind in ("tmpfs", "ramfs"):
        pytest.skip("the temporary folder is in memory, where fsync costs nothing")


@pytest.mark.parametrize("name, words, is_busy", [
    ("small-writes", "small writes", False), ("small-writes", "small writes", True),
    ("small-reads", "small reads", False), ("synchronous", "O_SYNC", False),
    ("fsyncs", "fsync", False), ("fsyncs", "fsync", True),
    ("many-files", "many files", False), ("many-files", "many files", True),
    ("reopening", "Opening", False), ("text", "Formatting", False)])
@retrying
def test_first_finding_on_files(headroom, build, name, words, is_busy):
    if "sync" in name:
        needs_a_disk(headroom.folder)
    program = build("gcc -O2 -g io_pairs.c")
    percent = 60 if name in ("many-files", "text") else 15
    with two_busy_cores() if is_busy else contextlib.nullcontext():
        profile = headroom.profile(program, name, "flawed", percent)
    with timing():
        assert_names_cause_and_line(headroom.report(profile, "--view", "findings"), name, words)


@pytest.mark.alone
@pytest.mark.parametrize("name, words", [("one-writer", "One rank"), ("oversleeping", "oversleep")])
@retrying
def test_first_finding_on_ranks(headroom, build, name, words):
    program = build("mpicc.openmpi -O2 -g -DWITH_MPI io_pairs.c")
    profile = headroom.profile(program, name, "flawed", 30, ranks=2)
    with timing():
        assert_names_cause_and_line(headroom.report(profile, "--view", "findings"), name, words)
