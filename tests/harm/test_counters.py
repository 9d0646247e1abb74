"""Counters and the kernel's counts, against known amounts. Software events stand in for the
hardware's, which virtual machines lack."""

import re
import sys

import pytest

from support.awkward import COUNTING, need_counters
from support.harness import call, row, retrying, timing
from support.jobs import table

PROGRAM = "gcc -O2 -D_GNU_SOURCE -pthread resources.c"
WITH_PAPI = f"{PROGRAM} -DWITH_PAPI -lpapi"
FAULTS, CLOCK = "perf::PAGE-FAULTS", "perf::TASK-CLOCK"


@retrying
def test_the_kernels_counts_and_the_counters_of_a_thread(headroom, build):
    profile = headroom.profile(build(PROGRAM), "threads", env=COUNTING)
    thread = table(profile, "threads")[1]
    assert (thread["read_bytes"], thread["written_bytes"]) == (50000, 15000)
    assert 10000 <= thread["minor_faults"] < 10200
    with timing():
        assert 0.2 <= thread["cpu_s"] < 0.6
        assert 45 <= thread["voluntary_switches"] < 80
    report = headroom.report(profile)
    assert 0 < report["resources"]["peak_memory_bytes"] - 10000 * 4096 < 20 << 20
    need_counters(report)
    counters = row(report["threads"], thread=1)["counters"]
    assert 10000 <= counters[FAULTS] < 10050
    with timing():
        assert counters[CLOCK] == pytest.approx(1e9 * thread["cpu_s"], rel=0.3)


@retrying
def test_totals_cover_the_window_and_spinning_is_not_useful(headroom, build):
    program = build("mpicc.openmpi -O2 -D_GNU_SOURCE -DWITH_MPI resources.c")
    report = headroom.measure(program, "window", ranks=2,
                              env={**COUNTING, "OMPI_MCA_mpi_yield_when_idle": 0})
    need_counters(report)
    worker, spinner = (row(report["threads"], rank=rank, thread=0) for rank in (0, 1))
    assert all(3000 <= thread["counters"][FAULTS] < 3100 for thread in (worker, spinner))
    with timing():
        assert worker["useful_counters"][CLOCK] >= 0.18e9
        assert spinner["useful_counters"][CLOCK] < 0.5 * spinner["counters"][CLOCK]


@retrying
def test_presets_give_ipc_frequency_and_flops(headroom, build):
    events = headroom.folder / "events.csv"
    pmus = re.search("PMUs supported: (.*)", call(["papi_component_avail"]).stdout)
    events.write_text("".join(f"CPU,{pmu}\n" for pmu in (pmus[1].split(", ") if pmus else [])) +
                      f"PRESET,PAPI_TOT_CYC,NOT_DERIVED,{CLOCK}\n"
                      "PRESET,PAPI_TOT_INS,DERIVED_POSTFIX,N0|2|*|,perf::CPU-CLOCK\n"
                      f"PRESET,PAPI_FP_OPS,NOT_DERIVED,{FAULTS}\n")
    need_counters(headroom.measure("true", env=COUNTING))
    report = headroom.measure(build(PROGRAM), "threads", env={
        "PAPI_CSV_EVENT_FILE": events,
        "HEADROOM_COUNTERS": " papi_tot_ins, PAPI_TOT_CYC,papi_fp_ops,"})
    rates = report["rates"]
    with timing():
        assert rates["ipc"] == pytest.approx(2, rel=0.1), report["counters"]
        assert rates["frequency_ghz"] == pytest.approx(1, rel=0.3)
        assert rates["gflops"] == pytest.approx(10000e-9 / report["run"]["elapsed_s"], rel=0.05)


def test_an_unknown_counter_is_null_and_the_others_count(headroom, build):
    report = headroom.measure(build(PROGRAM), "threads",
                              env={"HEADROOM_COUNTERS": "NO_SUCH_EVENT; perf::page-faults"})
    unknown = row(report["counters"], name="NO_SUCH_EVENT")
    assert unknown["total"] is None and "no such event" in unknown["missing_because"]
    need_counters(report)
    assert row(report["counters"], name=FAULTS)["total"] >= 10000


def test_too_many_counters_are_named(headroom):
    result = headroom("run", "-o", "a.h5", "true", env={"HEADROOM_COUNTERS": "a,b,c,d,e,f,g,h,i"})
    assert "takes 8 events; i and the rest are left out" in result.stderr
    assert len(headroom.report("a.h5")["counters"]) == 8


def test_forbidden_counters_are_null_with_the_reason(headroom, build):
    report = headroom.measure(build("gcc -O2 no_counters.c", "env"), build(PROGRAM), "threads",
                              env=COUNTING)
    assert [counter["total"] for counter in report["counters"]] == [None, None]
    assert all("PAPI" in counter["missing_because"] for counter in report["counters"])


def test_a_program_that_links_papi_keeps_its_counts(headroom, build):
    need_counters(headroom.measure("true", env=COUNTING))
    report = headroom.measure(build(WITH_PAPI), "papi", env=COUNTING)
    counter = row(report["counters"], name=FAULTS)
    assert counter["total"] is None and "uses PAPI itself" in counter["missing_because"]


def test_a_program_that_loads_papi_late_keeps_its_counts_if_we_count_nothing(headroom, build):
    need_counters(headroom.measure("true", env=COUNTING))
    library = build(f"{WITH_PAPI} -shared -fPIC", "late.so")
    script = f"import ctypes; ctypes.CDLL('{library}').count_own_faults()"
    report = headroom.measure(sys.executable, "-c", script, env={"HEADROOM_COUNTERS": "none"})
    assert report["run"]["complete"]
