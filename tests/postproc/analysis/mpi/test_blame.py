"""The time of call sites agrees with that of states, and a wait is laid where it happened."""

import pytest
from pytest import approx

from support.harness import PROGRAMS, retrying, row, timing
from support.synthetic import Synthetic

pytestmark = pytest.mark.alone
SOURCE = "mpi_blame.c"


def play(headroom, build, scenario, ranks=2):
    return headroom.measure(build(f"mpicc.openmpi -O2 -g -pthread {SOURCE}"), scenario, ranks=ranks,
                            env={"OMPI_MCA_mpi_yield_when_idle": 1})


@retrying
def test_room_in_a_buffer_is_no_transfer(headroom, build):
    efficiency = play(headroom, build, "large-buffer")["efficiency"]
    with timing():
        assert efficiency["mpi_transfer"] > 0.95
        assert efficiency["mpi_serialisation"] == approx(25 / 40, abs=0.08)


@retrying
def test_a_wait_at_the_end_is_in_finalize_and_the_longest_call_is_one_call(headroom, build):
    found = play(headroom, build, "early-end")
    assert sum(call["time_s"] for call in found["mpi"]) == approx(
        sum(thread["mpi_s"] for thread in found["threads"] if thread["counted"]))
    site, barrier = row(found["mpi_sites"], function="MPI_Finalize"), found["mpi"][1]
    assert "MPI_Finalize()" in (PROGRAMS / SOURCE).read_text().splitlines()[site["line"] - 1]
    with timing():
        assert site["waiting_s"] == approx(0.3, abs=0.05) and site["max_rank"] == 1
        assert row(found["call_paths"], path="main;MPI_Finalize")
        evidence = row(found["findings"], kind="rank_imbalance")["evidence"]
        assert "MPI_Finalize" in evidence and "MPI_Barrier" not in evidence
        assert (barrier["longest_call_s"], barrier["max_rank_s"]) == approx((0.1, 0.14), abs=0.02)


@retrying
def test_a_longer_pause_is_no_wait_in_finalize(headroom, build):
    found = play(headroom, build, "one-paused")
    time_s = {call["function"]: call["time_s"] for call in found["mpi"]}
    assert sum(time_s.values()) == approx(sum(rank["mpi_s"] for rank in found["ranks"]))
    with timing():
        assert time_s.get("MPI_Pcontrol") == approx(0.2, abs=0.05)
        assert time_s.get("MPI_Finalize", 0) < 0.05 and row(found["findings"], kind="uneven_pauses")


def test_a_profile_that_does_not_name_finalize_has_the_wait_too(report):
    run = Synthetic()
    for rank, window_s in enumerate([1, 4, 2]):
        run.rank(window_s, [dict(mpi_s=0.5)])
        run.mpi_call("MPI_Barrier", 0.5, rank=rank)
    assert [(call["function"], call["time_s"], call["longest_call_s"])
            for call in report(run)["mpi"]] == [("MPI_Finalize", 5, 3), ("MPI_Barrier", 1.5, 0.5)]


@retrying
def test_threads_that_wait_at_once_count_once_in_the_run(headroom, build):
    found = play(headroom, build, "threads")
    with timing():
        for table in "mpi", "mpi_sites":
            call = row(found[table], function="MPI_Recv")
            assert call["time_s"] == approx(0.9, abs=0.15)
            assert call["share"] == approx(3 / 8, abs=0.06)
        shares = [line["mpi_share"] or 0 for line in found["source_lines"]]
        assert max(shares) == approx(3 / 8, abs=0.06)


@retrying
def test_threads_that_take_turns_add_up(headroom, build):
    found = play(headroom, build, "turns")
    with timing():
        assert row(found["mpi"], function="MPI_Recv")["share"] == approx(0.25, abs=0.05)


@pytest.mark.parametrize("scenario", ["alone", "threads"])
@retrying
def test_one_rank_waits_for_no_other(headroom, build, scenario):
    found = play(headroom, build, scenario, ranks=1)
    assert found["late_ranks"] == []
    assert not {"serialisation", "rank_imbalance"} & {each["kind"] for each in found["findings"]}
    if scenario == "alone":
        assert found["efficiency"]["mpi_serialisation"] == approx(1, abs=1e-4)
        assert {call["waiting_s"] for call in found["mpi"]} == {0}
    with timing():
        lone = row(found["findings"], kind="network")
        assert "only rank" in lone["title"] and lone["speedup"] is None


@retrying
def test_spinning_on_a_test_is_waiting(mpi):
    found = mpi.report(mpi.run(2, mpi.build("mpicc", f"-pthread {SOURCE}"), "spinning",
                               env={"OMPI_MCA_mpi_yield_when_idle": 0}))
    with timing():
        assert found["efficiency"]["mpi_load_balance"] == approx(0.6, abs=0.06)


@retrying
def test_work_between_polls_is_work(headroom, build):
    found = headroom.measure(build(f"mpicc.openmpi -O2 -g -pthread {SOURCE}"), "overlapping",
                             ranks=2, env={"OMPI_MCA_mpi_yield_when_idle": 0})
    with timing():
        assert found["efficiency"]["mpi_load_balance"] > 0.93
