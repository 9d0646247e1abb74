"""Samples are fair to paced programs and short threads, and Headroom's own time is kept apart."""

import pytest

from support.harness import call, retrying, row, timing
from support.tables import table

PACED = "gcc -O2 -g -pthread paced.c"


@pytest.fixture
def free_clock(headroom):
    if "leave the kernel's tick if" not in " ".join(headroom("doctor", status=None).stdout.split()):
        pytest.skip("this system forbids perf_event_open")


def share_of_first(report):
    times = {function["name"]: function["cpu_s"] for function in report["functions"]}
    return times.get("first", 0) / (times.get("first", 0) + times["second"])


def doubts(profile):
    return [note["text"] for note in table(profile, "notes") if note["topic"] == "lock_step"]


@retrying
def test_samples_thin_out_and_times_stay_true(headroom, build):
    profile = headroom.profile(build("gcc -O2 -g aging.c"), env={"HEADROOM_REGISTERS": "no"})
    report = headroom.report(profile)
    early, late = row(report["functions"], name="early"), row(report["functions"], name="second")
    with timing():
        assert report["sampling"]["cpu_s"] == pytest.approx(9, abs=0.1)
        assert early["cpu_s"] == pytest.approx(4, abs=0.2)
        assert share_of_first(report) == pytest.approx(0.25, abs=0.08)
        assert late["cpu_s"] / late["samples"] > 1.1 * early["cpu_s"] / early["samples"]
        assert table(profile, "ranks")[0]["sample_period_s"] > 0.0042


@pytest.mark.alone
@pytest.mark.parametrize("scenario, seconds, period_us",
                         [("spin", 1.2, 1000), ("sleep", 0.6, 4000)])
@retrying
def test_a_paced_program_gets_its_true_shares(headroom, build, free_clock, scenario, seconds,
                                              period_us):
    profile = headroom.profile(build(PACED), scenario, seconds, period_us)
    report = headroom.report(profile)
    sampling = report["sampling"]
    assert sampling["samples"] < 255 * seconds + 5
    with timing():
        assert share_of_first(report) == pytest.approx(0.25, abs=0.1)
        assert sampling["cpu_s"] == pytest.approx(seconds, rel=0.15)


@pytest.mark.alone
@retrying
def test_a_small_function_that_the_tick_never_finds_gets_its_share(headroom, build, free_clock):
    report = headroom.measure(build(PACED), "spin-finely", 1, 1000)
    with timing():
        assert share_of_first(report) == pytest.approx(0.05, abs=0.03)


@pytest.mark.alone
@pytest.mark.parametrize("filter_flags, scenario, period_us", [("", "spin", 1000),
                                                               ("-DKILLS", "sleep", 4000)])
@retrying
def test_with_only_the_tick_the_report_tells_of_lock_step(headroom, build, filter_flags, scenario,
                                                          period_us):
    output = headroom.new_name()
    call([build(f"gcc {filter_flags} no_counters.c"), *headroom.launcher(output), build(PACED),
          scenario, 0.45, period_us])
    with timing():
        doubt, = doubts(output) or [""]
        assert "lock-step" in doubt
    assert "lock-step" in headroom("report", "--view", "functions", output).stdout


@retrying
def test_with_only_the_tick_other_programs_get_no_such_note(headroom, build):
    output = headroom.new_name()
    call([build("gcc no_counters.c"), *headroom.launcher(output), build(PACED), "short-threads",
          0.4, 400000])
    with timing():
        assert doubts(output) == []


@pytest.mark.alone
@retrying
def test_lock_step_of_threads_too_brief_for_a_free_clock_is_told(headroom, build, free_clock):
    profile = headroom.profile(build(PACED), "frames", 0.25, 4000)
    with timing():
        assert "too brief" in "".join(doubts(profile))


@pytest.mark.alone
@retrying
def test_threads_that_switch_often_are_spared_the_free_clock(headroom, build, free_clock):
    clocks = headroom("run", "-q", "-o", headroom.new_name(), build(PACED), "yields", 0.2, 1).stdout
    with timing():
        assert int(clocks) == 0


@retrying
def test_the_free_clock_does_no_harm(headroom, build, free_clock):
    clocks = headroom("run", "-q", "-o", headroom.new_name(), build(PACED), "harm", 1, 1).stdout
    with timing():
        assert int(clocks) == 2  # The thread's, and the one that lasts.


@pytest.mark.alone
@retrying
def test_short_threads_do_not_favour_their_first_function(headroom, build):
    report = headroom.measure(build(PACED), "short-threads", 1.6, 10000,
                              env={"HEADROOM_SAMPLE_RATE": 70})
    with timing():
        assert share_of_first(report) == pytest.approx(0.25, abs=0.12)
        assert report["sampling"]["cpu_s"] == pytest.approx(1.6, rel=0.3)


@pytest.mark.alone
@pytest.mark.parametrize("scenario", ["threads", "phases", "unloads"])
@retrying
def test_own_cost_covers_the_slowdown_and_is_in_no_function(headroom, build, prefix, scenario):
    program = build(f"gcc -O2 -g -pthread -I{prefix}/include costly.c")
    output = headroom.new_name()
    added_s = (float(headroom("run", "-q", "-o", output, program, scenario).stdout)
               - float(call([program, scenario]).stdout))
    report = headroom.report(output)
    assert [f["name"] for f in report["functions"] if "headroom" in f["module"]] == []
    with timing():
        assert 0.4 * added_s < report["run"]["own_cost_s"] < 1.5 * added_s
        if scenario != "threads":
            assert (report["sampling"]["cpu_s"] or 0) < 0.5 * added_s


@pytest.mark.alone
@retrying
def test_sampled_kernel_time_is_no_more_than_brief_calls_add(headroom, build):
    """The kernel's own count is lower, as it books its entries and exits to the program."""
    output = headroom.new_name()
    added_s = float(headroom("run", "-q", "-o", output, build(PACED), "calls", 0.8, 1).stdout)
    with timing():
        system = headroom.report(output)["system"]
        assert system["kernel_s"] - 0.03 < system["sampled_kernel_s"] < added_s + 0.1


def test_a_share_of_few_samples_comes_with_a_caveat(headroom, build):
    profile = headroom.profile(build(PACED), "spin", 0.06, 777)
    for view in ("summary", "functions", "lines", "calls"):
        text = " ".join(headroom("report", "--view", view, profile).stdout.split())
        assert "Shares of CPU time rest on only" in text, view
