"""The split of useful time, files and their findings, on profiles worked out by hand."""

import fnmatch
import json
import random

import pytest
from pytest import approx

from support.harness import row
from support.stays import PIPE, Stays, small_writer
from support.synthetic import FAULTS, IS_BLOCKED, Synthetic


def first_finding(report, run):
    return report(run, "--view", "findings")["findings"][0]


def test_samples_are_scaled_to_the_kernels_totals(report):
    run = Stays()
    run.looked_at(10, dict(cpu_s=6, runnable_s=3, system_s=3))
    run.path("main", cpu_s=2.5)
    run.path("main", "fill", cpu_s=1, activity=FAULTS)
    run.stay("write", 1.5)
    run.stay("clock_nanosleep", 0.8, blocked=True)
    found = report(run)
    parts = {"instructions": 3, "page_faults": 1.2, "system_calls": 1.8, "blocked": 1,
             "core_wait": 3}
    assert {part["part"]: part["time_s"] for part in found["useful_time"]} == approx(parts)
    assert {part: sum(path[f"{part}_s"] for path in found["system_paths"])
            for part in parts} == approx(parts)
    assert row(found["system_paths"], path="main;fill")["core_wait_s"] == approx(0.6)
    assert {f["name"]: f["system_s"] for f in found["functions"] if f["cpu_s"]} == approx(
        {"main": 0, "fill": 1, "write": 1.5})


def test_a_few_looks_do_not_explain_any_amount(report):
    run = Stays()
    run.looked_at(10, dict(cpu_s=1))
    run.stay("clock_nanosleep", 0.036, blocked=True)  # Nine samples may grow 2.5-fold.
    assert [(wait["call"], wait["time_s"]) for wait in report(run)["blocked"]] == [
        (None, approx(8.91)), ("clock_nanosleep", approx(0.09))]


def test_rows_of_several_threads_go_to_those_that_lack_time(report):
    run = Stays()
    run.looked_at(10, dict(cpu_s=6), dict(cpu_s=6), dict(cpu_s=6))
    log = run.file("/out/log")
    for thread, seconds in (0, 4), (1, 3), (-1, 5):
        run.stay("fsync", seconds, blocked=True, thread=thread, file=log)
    found = report(run)
    assert [(wait["call"], wait["time_s"]) for wait in found["blocked"]] == [("fsync", approx(12))]
    assert found["findings"][0]["speedup"] == approx(10 / 6)


def test_small_writes_leave_the_cost_of_a_buffer(report):
    found = report(small_writer())
    finding = found["findings"][0]
    assert finding["speedup"] == approx(10 / (5 + 10**7 * 20e-9 + 0.3))
    assert (finding["kind"], finding["function"], finding["line"]) == ("file_io", "save", 20)
    assert "10,000,000 writes of 30 B" in finding["evidence"]
    file = row(found["files"], name="rows.dat")
    assert (file["share"], file["system_s"], file["blocked_s"]) == approx((0.5, 5, 0))


@pytest.mark.parametrize("call, file, thread, words", [
    ("read", dict(size=4095), {}, "small reads"),
    ("write", dict(size=4096), {}, "waits for file I/O"),
    ("writev", {}, dict(write_calls=1000, written_bytes=10**4), "small writes"),
    ("writev", {}, dict(write_calls=1000, written_bytes=10**8), "waits for file I/O"),
    ("write", dict(size=8, synchronous=1), {}, "O_SYNC"),
    ("fsync", {}, {}, "in fsync"),
    ("openat", dict(folded=1), {}, "many files"),
    ("openat", {}, {}, "a file takes time"),
    ("read", dict(size=1, kind=PIPE), {}, "outside the program"),
])
def test_causes_are_told_apart(report, call, file, thread, words):
    run = Stays()
    run.looked_at(10, dict(cpu_s=5, **thread))
    run.stay(call, 5, blocked=True, file=run.file("/out/data", **file))
    finding = first_finding(report, run)
    assert words in finding["title"] and finding["line"] == 20


@pytest.mark.parametrize("function, call, words, left_s", [
    ("H5Fflush", "write", "small writes", 4), ("std::ostream::flush()", "write", "small writes", 4),
    ("fopen", "openat", "Opening", 4), ("fprintf", "write", "Formatting", 5),
    ("std::istream::_M_extract<double>(double&)", "read", "Parsing", 5)])
def test_a_librarys_work_for_a_file_counts(report, function, call, words, left_s):
    run = Stays()
    run.looked_at(10)
    run.path("main", cpu_s=4)
    run.in_library(function, cpu_s=5)
    run.stay(call, 1, through=[function], file=run.file("/out/data", size=30))
    finding = first_finding(report, run)
    assert words in finding["title"] and finding["line"] == 20
    assert finding["speedup"] == approx(10 / left_s)


def test_formatting_in_memory_is_no_file_io(report):
    run = Stays()
    run.looked_at(10)
    run.in_library("std::ostream::_M_insert<double>(double)", cpu_s=9.9)
    run.stay("write", 0.1, file=run.file("/out/data", size=1 << 20))
    assert all(finding["kind"] != "file_io" for finding in report(run)["findings"])


def test_a_lone_writer_of_text_is_not_called_imbalance(report):
    run = Stays()
    run.looked_at(10)
    run.looked_at(10, dict(mpi_s=6))
    run.path("main", cpu_s=4)
    run.in_library("fprintf", cpu_s=5.8)
    run.stay("write", 0.2, through=["fprintf"], file=run.file("/out/field", size=4096))
    (finding,) = report(run)["findings"]
    assert "One rank" in finding["title"] and finding["speedup"] == approx(10 / 4.2)


def test_fewer_syncs_are_not_advised_for_one_that_moves_much_data(report):
    run = Stays()
    run.looked_at(10, dict(cpu_s=5, written_bytes=4 * 10**9))
    run.stay("fsync", 5, blocked=True, file=run.file("/out/data"))
    finding = first_finding(report, run)
    assert "once" not in finding["advice"] and finding["speedup_low"] == 1


def test_without_looks_a_thread_that_syncs_is_taken_to_wait_there(report):
    run = Stays()
    run.looked_at(10, dict(cpu_s=5, looks=-1))
    run.path("main", cpu_s=4)
    run.stay("fsync", 1, file=run.file("/out/log"))
    (finding,) = report(run)["findings"]
    assert (finding["speedup"], finding["speedup_low"]) == approx((2.5, 1))
    assert "assumes" in finding["evidence"]


def test_a_terminal_goes_by_its_whole_path(report):
    run = Stays()
    run.looked_at(10)
    run.path("main", cpu_s=5)
    run.stay("write", 5, file=run.file("/dev/pts/0", size=11))
    finding = first_finding(report, run)
    assert "write on /dev/pts/0" in finding["evidence"] and "setvbuf" in finding["advice"]
    assert finding["speedup_high"] == approx(10 / (10 - 1.15 * 5))


def test_a_files_share_is_the_same_on_a_busy_node(report):
    run = Stays()
    run.looked_at(20, dict(cpu_s=10, runnable_s=10))
    run.path("main", cpu_s=2)
    run.stay("write", 8, file=run.file("/out/rows.dat", size=8))
    assert report(run, "--table", "files")["files"][0]["share"] == approx(0.8)


def test_a_fifth_is_not_called_most(report):
    run = Stays()
    run.looked_at(10, dict(cpu_s=5))
    for name in "a", "bb", "ccc", "dddd", "eeeee":
        run.stay("fsync", 1, blocked=True, file=run.file(f"/out/{name}"))
    assert "The largest part is in fsync" in first_finding(report, run)["evidence"]


def test_a_job_that_was_stopped_is_not_healthy(report):
    run = Stays()
    run.looked_at(10, dict(cpu_s=4))
    (finding,) = report(run)["findings"]
    assert finding["kind"] == "off_cpu" and "60.0%" in finding["evidence"]


@pytest.mark.parametrize("through, is_idle", [("sem_wait", True), ("pthread_mutex_lock", False)])
def test_a_librarys_idle_workers_are_not_told_to_split_locks(report, through, is_idle):
    run = Stays()
    run.looked_at(10, {}, dict(cpu_s=4, lock_s=6))
    run.function("worker", module="/usr/lib/libtbb.so.12")
    run.stay("futex", 6, blocked=True, callers=["worker"], through=[through], thread=1,
             state="lock")
    assert ("pool" in first_finding(report, run)["title"]) == is_idle


def test_oversleeping_keeps_its_number_on_a_busy_node(report):
    run = Stays()
    for _ in range(2):
        run.looked_at(14, dict(mpi_s=6, cpu_s=4, runnable_s=4, polling_s=6, failed_polls=100,
                               polled_waits=100))
    assert row(report(run)["findings"], kind="polling")["speedup"] == approx(10 / 4)


def test_a_page_from_disk_is_file_io(report):
    run = Stays()
    run.looked_at(10, dict(cpu_s=5))
    run.path("main", "save", cpu_s=5, activity=IS_BLOCKED)
    found = report(run)
    assert found["blocked"][0]["call"] == "page fault"
    assert "pages from a disk" in found["findings"][0]["title"]


def test_a_sleep_beside_writes_is_no_file_io(report):
    run = Stays()
    run.looked_at(10, dict(cpu_s=5, written_bytes=1 << 30))
    run.stay("clock_nanosleep", 5, blocked=True)
    assert [finding["kind"] for finding in report(run)["findings"]] == ["healthy", "off_cpu"]


def test_a_lone_writer_is_not_called_imbalance(report):
    run = Stays()
    run.looked_at(10, dict(cpu_s=6))
    for _ in range(3):
        run.looked_at(10, dict(mpi_s=4))
    run.stay("write", 4, blocked=True, file=run.file("/out/field", size=1 << 20))
    (finding,) = report(run)["findings"]
    assert "One rank" in finding["title"] and finding["speedup"] == approx(10 / 7)


def test_oversleeping_takes_its_seconds_from_serialisation(report):
    run = Stays()
    for _ in range(2):
        run.looked_at(10, dict(mpi_s=6, cpu_s=4, polling_s=6, failed_polls=200, polled_waits=100))
    late_s = 6 * 0.5 * 0.75
    assert {finding["kind"]: finding["speedup"] for finding in report(run)["findings"]} == approx(
        {"polling": 10 / (10 - late_s), "serialisation": 10 / (4 + late_s)})


@pytest.mark.parametrize("seed", range(3))
def test_folding_covers_every_name_and_keeps_the_time(report, seed):
    chance, run, paths = random.Random(seed), Stays(), []
    for rank in range(40):
        run.looked_at(10, dict(cpu_s=6))
        mine = ["/in/mesh.h5", f"/out/part_{rank}.{chance.randrange(99)}.dat",
                f"/out/level{rank % 3}.log", "/tmp/x" + "".join(chance.choices("abcd", k=9))]
        for path in mine:
            run.stay("openat", 1, blocked=True, rank=rank, file=run.file(path, rank))
        paths += mine
    files = report(run, "--table", "files")["files"]
    assert sorted(file["path"] for file in files) == [
        "/in/mesh.h5", *(f"/out/level{n}.log" for n in range(3)), "/out/part_*.*.dat", "/tmp/x*"]
    for file in files:
        assert file["blocked_s"] == approx(len(fnmatch.filter(paths, file["path"])))


def test_the_table_of_files_is_bounded(report):
    run = Stays()
    run.looked_at(1000, dict(cpu_s=750))
    for length in range(1, 251):
        run.stay("openat", 1, blocked=True, file=run.file("/" + "x" * length))
    files = report(run, "--table", "files")["files"]
    assert len(files) == 200 and sum(file["blocked_s"] for file in files) == approx(250)


def test_a_file_that_is_not_there_and_a_hostile_name_do_no_harm(report, text):
    run = Stays()
    run.looked_at(10, dict(cpu_s=2))
    run.stay("fsync", 3, blocked=True, file=7)
    run.stay("fsync", 5, blocked=True, file=run.file("/out/\x1b[2J<b>"))
    assert [wait["file"] for wait in report(run)["blocked"]] == ["/out/\x1b[2J<b>", None]
    assert "\x1b" not in text(run) + text(run, "--view", "system")


def test_summary_shows_the_split_only_where_it_matters(text):
    assert "~40% own instructions, 50% system calls, 10% blocked" in text(small_writer())
    run = Stays()
    run.looked_at(10)
    run.path("main", cpu_s=9.7)
    run.stay("write", 0.3)
    assert "own instructions" not in text(run)


def test_an_old_profile_has_nulls_with_the_reason(report):
    run = Synthetic()
    run.rank(10)
    run.sample(run.function("solve"), 10, activity=-1)
    found = report(run)
    assert row(found["useful_time"], part="page_faults")["time_s"] is None
    for key in "useful_time.time_s", "functions.system_s", "system.file_io_s":
        assert "earlier Headroom" in found["not_measured"][key]


def test_compare_has_the_parts(headroom):
    fixed = Stays()
    fixed.looked_at(4)
    fixed.path("main", cpu_s=4)
    runs = [run.write(headroom.new_name()) for run in (small_writer(), fixed)]
    table = json.loads(headroom("compare", "--format", "json", *runs).stdout)["useful_time"]
    for key, values in ("instructions_s", [4, 4]), ("blocked_s", [1, 0]), ("file_io_s", [5, 0]):
        assert row(table, key=key)["values"] == approx(values)
