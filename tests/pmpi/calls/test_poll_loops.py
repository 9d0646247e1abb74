"""Most polls of a steady loop are not timed. Their counts stay exact, and their time right."""

import os
import subprocess

import pytest
from pytest import approx

from support.harness import Headroom, call, retrying, row, timing
from support.mpi import totals
from support.tables import mpi_sites, table

pytestmark = pytest.mark.alone

# Of the run. Where a program works in small pieces, its own clock is good to some 0.02, and how a
# processor overlaps those with the polls varies as much.
MARGIN = 0.05


def poll_loops(build):
    layer = build("mpicc.openmpi -O2 -shared -fPIC -DLAYER poll_loops.c", "liblayer.so")
    return build(f"mpicc.openmpi -O2 -g poll_loops.c {layer}")


def play(headroom: Headroom, build, *arguments, env=None, before=(), **options):
    """The profile, and what the program has printed."""
    profile = headroom.new_name()
    done = call([*headroom.launcher(profile, 1), *before, poll_loops(build), *arguments],
                cwd=headroom.folder, env={"OMPI_MCA_pml": "ob1", **(env or {})}, **options)
    printed = [line.split() for line in done.stdout.splitlines()]
    return profile, {words[0]: float(words[1]) for words in printed if len(words) == 2}


def check_counts(profile, printed):
    calls = {name: count for name, (count, _) in totals(profile).items()}
    assert (calls["Test"], calls.get("Iprobe", 0)) == (printed["tests"], printed["probes"])


def check_times(profile, printed, margin=MARGIN):
    """Time in which the thread had no core may have passed anywhere."""
    thread = row(table(profile, "threads"), thread=0)
    sites_s = sum(site["time_s"] for site in mpi_sites(profile))
    assert sites_s == approx(thread["mpi_s"], abs=0.001)
    margin_s = margin * printed["all_s"] + thread["useful_s"] + thread["mpi_s"] - thread["cpu_s"]
    with timing():
        assert thread["useful_s"] == approx(printed["work_s"], abs=margin_s)
    return margin_s


@pytest.mark.parametrize("scenario", [
    "only_polls", "steady_work", "changing_pace", "some_slow_polls", "rare_long_polls",
    "rare_long_work", "one_long_poll", "one_long_work", "work_before_success"])
@retrying
def test_time_between_polls_is_useful_and_the_rest_is_mpi(headroom, build, scenario):
    profile, printed = play(headroom, build, scenario)
    check_counts(profile, printed)
    check_times(profile, printed)


@retrying
def test_a_long_poll_is_seen_without_samples(headroom, build):
    check_times(*play(headroom, build, "one_long_poll", env={"HEADROOM_SAMPLE_RATE": 0}))


@retrying
def test_a_short_loop_is_not_judged_by_its_first_polls(headroom, build):
    """That would be 40 points off. Work in such small pieces is known less well."""
    check_times(*play(headroom, build, "work_then_spin"), margin=3 * MARGIN)


def assert_only_waited(profile, printed, margin=MARGIN):
    check_counts(profile, printed)
    with timing():
        assert row(table(profile, "threads"), thread=0)["useful_s"] < margin * printed["all_s"]


@retrying
def test_a_loop_that_only_polls_waits_while_another_has_its_core(headroom, build):
    on_one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    # In a session of its own, as the job is, or the kernel would not share the core evenly.
    with subprocess.Popen([*on_one_core, "sh", "-c", "while :; do :; done"],
                          start_new_session=True) as other:
        try:
            assert_only_waited(*play(headroom, build, "only_polls", before=on_one_core))
        finally:
            other.kill()


@retrying
def test_sleeps_between_bursts_of_polls_are_waiting(headroom, build):
    assert_only_waited(*play(headroom, build, "spin_then_sleep"), margin=1.5 * MARGIN)


@retrying
def test_a_poll_that_sleeps_is_time_in_mpi(headroom, build):
    profile, _ = play(headroom, build, "one_sleeping_poll")
    with timing():
        assert max(site["longest_s"] for site in mpi_sites(profile)) == approx(0.3, abs=0.05)


@retrying
def test_sites_of_one_loop_keep_their_own_time(headroom, build):
    profile, printed = play(headroom, build, "two_sites")
    check_counts(profile, printed)
    margin_s = check_times(profile, printed)
    seconds = {site["function"]: site["time_s"] for site in mpi_sites(profile)}
    # Beyond the layer's time, both calls only ask MPI for news.
    asking_s = printed["all_s"] - printed["work_s"] - printed["layer_s"]
    with timing():
        assert -margin_s < seconds["MPI_Test"] - printed["layer_s"] < asking_s + margin_s
        assert 0 < seconds["MPI_Iprobe"] < asking_s + margin_s


@retrying
def test_a_poll_that_hangs_is_the_last_call(headroom, build):
    profile, printed = play(headroom, build, "hung_poll", status=143)
    headroom("recover", profile)
    check_counts(profile, printed)
    assert "MPI_Test" in row(headroom.report(profile)["last_calls"])["where"]
    thread = row(table(profile, "threads"), thread=0)
    with timing():
        assert thread["last_state_s"] == approx(0.3, abs=0.05)
        assert thread["mpi_s"] > thread["last_state_s"]
