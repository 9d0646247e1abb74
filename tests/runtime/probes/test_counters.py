"""Counters and the kernel's counts, against known amounts. Software events stand in for the
hardware's, which virtual machines lack."""

import os
import re
import resource
import sys

import pytest

from support.awkward import COUNTING, marked, need_counters
from support.counters import SKYLAKE, UNKNOWN_CPU, doctor_says, fake_pmu
from support.harness import call, row, retrying, timing
from support.jobs import table_array
from support.synthetic import Synthetic

PROGRAM = "gcc -O2 -D_GNU_SOURCE -pthread resources.c"
WITH_PAPI = f"{PROGRAM} -DWITH_PAPI -lpapi"
DESCRIPTORS = "gcc -O2 -D_GNU_SOURCE -pthread descriptors.c"
FAULTS, CLOCK = "perf::PAGE-FAULTS", "perf::TASK-CLOCK"


@pytest.fixture
def counting(headroom):
    """Skips the test where the kernel forbids all counters."""
    need_counters(headroom.measure("true", env=COUNTING))


def papi_file_name(headroom):
    needed = call(["objdump", "-p", headroom.prefix / "lib/headroom/counters.so"]).stdout
    return re.search(r"NEEDED +(libpapi\S+)", needed)[1]


@pytest.mark.parametrize("cpu", [{}, UNKNOWN_CPU], ids=["this CPU", "unknown CPU"])
@retrying
def test_the_kernels_counts_and_the_counters_of_a_thread(headroom, build, cpu):
    profile = headroom.profile(build(PROGRAM), "threads", env={**COUNTING, **cpu})
    thread = table_array(profile, "threads")[1]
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
def test_presets_give_ipc_frequency_and_flops(headroom, build, counting):
    report = headroom.measure(build(PROGRAM), "threads", env={
        **SKYLAKE, **fake_pmu(build),
        "HEADROOM_COUNTERS": " papi_tot_ins, PAPI_TOT_CYC,papi_dp_ops,"})
    counts = row(report["threads"], thread=1)["counters"]
    assert 10000 <= counts["PAPI_TOT_INS"] < 10050
    # Skylake has an event for each of the vector lengths 1, 2, 4 and 8.
    assert counts["PAPI_DP_OPS"] == pytest.approx(15 * counts["PAPI_TOT_INS"], abs=30)
    rates = report["rates"]
    with timing():
        assert rates["ipc"] == pytest.approx(10000 / counts["PAPI_TOT_CYC"], rel=0.1)
        assert rates["frequency_ghz"] == pytest.approx(1, rel=0.3)
        assert rates["gflops"] == pytest.approx(150000e-9 / report["run"]["elapsed_s"], rel=0.05)


@retrying
def test_the_samples_of_short_threads_count_for_all_their_time(headroom, build, counting):
    profile = headroom.profile(build("gcc -O2 -g -pthread paced.c"), "short-threads", 0.3, 1000,
                               env=COUNTING)
    samples = [sample for sample in table_array(profile, "samples") if sample["thread"] > 0]
    with timing():
        assert 1e-9 * sum(sample["counts"][1] for sample in samples) == pytest.approx(
            sum(sample["cpu_s"] for sample in samples), rel=0.2)


def test_presets_that_a_site_defines(headroom, build, counting):
    events = headroom.folder / "events.csv"
    terms = "FP_ARITH:SCALAR_DOUBLE,FP_ARITH:SCALAR_SINGLE"
    events.write_text(f"""CPU,skx
        PRESET,PAPI_FP_OPS,DERIVED_INFIX,5*N0-N1*(4/2),{terms}
        PRESET,PAPI_FP_INS,DERIVED_ADD,{terms}
        PRESET,PAPI_BR_INS,DERIVED_INFIX,N0/2+N1/4,{terms}
        PRESET,PAPI_VEC_INS,DERIVED_POSTFIX,N0|N1|/|,{terms}\n""")
    report = headroom.measure(build(PROGRAM), "threads", env={
        **SKYLAKE, **fake_pmu(build, "small"), "PAPI_CSV_EVENT_FILE": events,
        "HEADROOM_COUNTERS": "PAPI_FP_OPS,PAPI_FP_INS,PAPI_BR_INS,PAPI_VEC_INS"})
    counts = row(report["threads"], thread=1)["counters"]
    assert 30000 <= counts["PAPI_FP_OPS"] < 30150 and 20000 <= counts["PAPI_FP_INS"] < 20100
    assert 7500 <= counts["PAPI_BR_INS"] < 7540
    assert "no sum" in row(report["counters"], name="PAPI_VEC_INS")["missing_because"]


@pytest.mark.parametrize("trouble, reason", [("unknown CPU", "does not know this CPU"),
                                             ("no library", "PAPI did not load"),
                                             ("crash", "PAPI did not start")])
@retrying
def test_generic_events_count_where_papi_cannot(headroom, build, counting, trouble, reason):
    env = {**UNKNOWN_CPU, **fake_pmu(build), "LD_LIBRARY_PATH": headroom.folder,
           "HEADROOM_QUIET": "yes"}
    library = headroom.folder / papi_file_name(headroom)
    if trouble == "no library":
        library.write_text("not a library")
    elif trouble == "crash":
        library.write_bytes(build("gcc -shared -fPIC -DCRASHES fake_library.c").read_bytes())
    profile = headroom.new_name()
    result = headroom("run", "-o", profile, build(PROGRAM), "threads", env=env)
    assert (result.stdout, result.stderr) == ("", "")
    report = headroom.report(profile)
    assert 10000 <= row(report["threads"], thread=1)["counters"]["PAPI_TOT_INS"] < 10050
    assert reason in row(report["counters"], name="PAPI_FP_OPS")["missing_because"]
    said = doctor_says(headroom, env)
    assert "generic" in said["PAPI_TOT_CYC"] and reason in said["PAPI_FP_OPS"]
    with timing():
        assert report["rates"]["frequency_ghz"] == pytest.approx(1, rel=0.3)


@pytest.mark.parametrize("cpu, flaw, counter, reason", [
    (SKYLAKE, "absent", "PAPI_TOT_CYC", "no PMU"),
    (SKYLAKE, "absent", "PAPI_FP_OPS", "no PMU"),
    (UNKNOWN_CPU, "absent", "PAPI_DP_OPS", "no PMU"),
    (SKYLAKE, "paranoid", "PAPI_TOT_CYC", "perf_event_paranoid, which is 4"),
    (SKYLAKE, "", "PAPI_FP_OPS", "this CPU lacks the preset"),
    (SKYLAKE, "", "PAPI_NO_SUCH", "no such event"),
    (SKYLAKE, "", "INST_RETIRED,INST_RETIRED:cpu=0", "the same cpu="),
    (SKYLAKE, "", "rapl:::PACKAGE_ENERGY:PACKAGE999", "PAPI"),
    (SKYLAKE, "", "rapl:::THERMAL_SPEC:PACKAGE0", "no running sum"),
    (SKYLAKE, "", "coretemp:::hwmon0:temp1_input", "running sums"),
    (SKYLAKE, "small", "PAPI_TOT_CYC,PAPI_TOT_INS,PAPI_BR_MSP", "does not fit"),
    (SKYLAKE, "taken", "PAPI_TOT_CYC", "counters are free")])
def test_report_and_doctor_give_the_true_reason(headroom, build, counting, cpu, flaw, counter,
                                                reason):
    env = {**cpu, **fake_pmu(build, flaw), "HEADROOM_COUNTERS": counter}
    *others, last = headroom.measure("true", env=env)["counters"]
    assert all(other["total"] is not None for other in others)
    assert last["total"] is None and reason in last["missing_because"]
    assert ("virtual machine" in last["missing_because"]) == (flaw == "absent")
    assert doctor_says(headroom, env)[last["name"]] == last["missing_because"]


def test_a_counter_that_ran_for_half_the_time_is_null(headroom, build, counting):
    report = headroom.measure("true", env={**SKYLAKE, **fake_pmu(build, "shared")})
    cycles = row(report["counters"], name="PAPI_TOT_CYC")
    assert cycles["total"] is None and "part of the time" in cycles["missing_because"]


def test_context_switches_are_counted_or_null_and_never_zero(headroom, build, counting):
    report = headroom.measure(build(PROGRAM), "threads", env={"HEADROOM_COUNTERS": "perf::CS"})
    switches = report["counters"][0]
    assert "forbidden" in (switches["missing_because"] or "") or switches["total"] >= 45


def test_an_event_for_one_cpu_counts_while_the_thread_is_there(headroom, build, counting):
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("there is only one CPU")
    for cpu, faults in (cpus[0], 10000), (cpus[1], 0):
        report = headroom.measure("taskset", "-c", cpus[0], build(PROGRAM), "threads", env={
            **SKYLAKE, **fake_pmu(build), "HEADROOM_COUNTERS": f"INST_RETIRED:cpu={cpu}"})
        (count,) = row(report["threads"], thread=1)["counters"].values()
        assert faults <= count <= 1.01 * faults


def test_a_programs_software_events_count_once_beside_the_threads(headroom, build, counting):
    if "sde" not in call(["papi_component_avail"]).stdout:
        pytest.skip("this PAPI lacks the component sde")
    names = [f"sde:::solver::{name}" for name in ("steps", "twice", "residual", "typo")]
    report = headroom.measure(build("gcc -O2 -pthread software_events.c -lsde"),
                              env={"HEADROOM_COUNTERS": ",".join([FAULTS, *names])})
    faults, steps, twice, residual, typo = report["counters"]
    assert faults["total"] > 0 and (steps["total"], twice["total"]) == (1000, 2000)
    assert residual["total"] is None and "whole numbers" in residual["missing_because"]
    assert typo["total"] is None and "not registered" in typo["missing_because"]


def test_a_nodes_counter_is_summed_once_for_each_node(headroom):
    run = Synthetic()
    for counter, name in enumerate(["io:::wchar", "rapl:::PACKAGE_ENERGY:PACKAGE0"]):
        run.add("counters", counter=counter, name=name, scope=counter + 1)
    for rank, (host, total) in enumerate([("a", 99), ("a", 100), ("b", 30)]):
        run.rank(1, host=host)
        for counter in 0, 1:
            run.add("thread_counters", rank=rank, counter=counter, total=total)
    counters = headroom.report(run.write(headroom.new_name()))["counters"]
    assert [counter["total"] for counter in counters] == [229, 130]


@pytest.mark.parametrize("more", ["", ",sde:::solver::steps"], ids=["helper", "in the program"])
def test_other_components_of_papi_do_not_start(headroom, build, counting, more):
    stand_in = build("gcc -shared -fPIC fake_library.c")
    for name in ["libcuda.so", "libnvidia-ml.so", "librocm_smi64.so", "libhsa-runtime64.so"]:
        (headroom.folder / name).symlink_to(stand_in)
    env = {"HEADROOM_COUNTERS": FAULTS + more, "LD_LIBRARY_PATH": headroom.folder}
    assert doctor_says(headroom, env)[FAULTS].startswith("counted")
    assert headroom.measure("true", env=env)["counters"][0]["total"] is not None
    assert not (headroom.folder / "loaded").exists()
    call(["papi_component_avail"], cwd=headroom.folder, env=env)
    if not (headroom.folder / "loaded").exists():
        pytest.skip("this PAPI has no component that loads a GPU's library")


def test_papi_and_hwloc_stay_out_of_the_process_and_its_output(headroom):
    chatty = {"LIBPFM_VERBOSE": 1, "PAPI_VERBOSE": 1, "HWLOC_COMPONENTS": "no_such_component"}
    result = marked(headroom, "cat", "/proc/self/maps", env={**COUNTING, **chatty})
    assert "libheadroom" in result.stdout and not re.search("libpapi|libpfm|hwloc", result.stdout)
    assert all(line.startswith("headroom: ") for line in result.stderr.splitlines())
    assert len(table_array(headroom.folder / "a.h5", "pus")) > 0


def with_descriptors(headroom, build, limits, scenario, counters):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 4096:
        pytest.skip("the hard limit on descriptors is under 4096")
    result = call(["prlimit", f"--nofile={limits}", *headroom.launcher("a.h5"), build(DESCRIPTORS),
                   scenario], cwd=headroom.folder,
                  env={**SKYLAKE, **fake_pmu(build), "HEADROOM_COUNTERS": counters})
    return [int(word) for word in result.stdout.split()], headroom.report("a.h5")["counters"][0]


@pytest.mark.parametrize("soft, hard, counters, taken, counted", [
    (1024, 1024, "PAPI_DP_OPS,PAPI_SP_OPS", 64, False),
    (1024, 4096, "PAPI_TOT_CYC,PAPI_TOT_INS", 0, True),
    (4096, 4096, "PAPI_TOT_CYC", 193, True)])
def test_192_threads_leave_the_program_its_descriptors(headroom, build, counting, soft, hard,
                                                       counters, taken, counted):
    (limit, opened, selectable), counter = with_descriptors(headroom, build, f"{soft}:{hard}",
                                                            "fill", counters)
    others = 8  # The standard streams, and the spool.
    assert limit == soft and opened >= soft - taken - others
    assert selectable >= min(1024, soft - taken) - others
    assert counter["total"] > 0 if counted else "ulimit -n" in counter["missing_because"]


def test_threads_that_end_give_their_descriptors_back(headroom, build, counting):
    _, counter = with_descriptors(headroom, build, "1024:1024", "one-after-another", "PAPI_DP_OPS")
    assert counter["total"] is not None, counter


def test_the_programs_own_perf_events_are_not_taken_for_ours(headroom, build, counting):
    report = headroom.measure(build(DESCRIPTORS), "own-event", env=COUNTING)
    assert row(report["counters"], name=CLOCK)["total"] > 0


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
    report = headroom.measure(build("gcc -O2 -pthread no_counters.c", "env"),
                              build(PROGRAM), "threads",
                              env=COUNTING)
    assert [counter["total"] for counter in report["counters"]] == [None, None]
    assert all("seccomp" in counter["missing_because"] for counter in report["counters"])


def test_a_filter_that_kills_on_perf_event_open_does_not_end_the_job(headroom, build, counting):
    confine = build("gcc -O2 -pthread -DKILLS no_counters.c", "env")
    env = {"HEADROOM_COUNTERS": f"{FAULTS},sde:::solver::steps"}
    call([confine, *headroom.launcher("a.h5"), build(PROGRAM), "threads"], cwd=headroom.folder,
         env=env)
    faults = headroom.report("a.h5")["counters"][0]
    assert faults["total"] is None and "seccomp filter kills" in faults["missing_because"]
    assert "filter kills" in call([confine, headroom.prefix / "bin/headroom", "doctor"]).stdout
    later = headroom.measure(build("gcc -O2 -pthread -DKILLS no_counters.c"), env=COUNTING)
    assert "added a seccomp filter" in later["counters"][0]["missing_because"]


@pytest.mark.parametrize("how", ["linked", "loaded late"])
def test_a_program_that_uses_papi_keeps_its_counts_and_so_do_we(headroom, build, counting, how):
    command = [build(WITH_PAPI), "papi"]
    if how == "loaded late":
        library = build(f"{WITH_PAPI} -shared -fPIC", "late.so")
        command = [sys.executable, "-c",
                   f"import ctypes; ctypes.CDLL('{library}').count_own_faults()"]
    report = headroom.measure(*command, env={**SKYLAKE, **fake_pmu(build),
                                             "HEADROOM_COUNTERS": "PAPI_TOT_INS"})
    assert report["counters"][0]["total"] >= 1000
