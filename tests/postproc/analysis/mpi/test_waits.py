"""Waiting is told from transfer, and laid at the right door, in real runs."""

import pytest
from pytest import approx

from support.harness import MPIRUN, call, retried, retrying, row, timing

pytestmark = pytest.mark.alone
STEPS, UNIT_S = 12, 0.01


@pytest.fixture
def holds(headroom, build):
    """Check a pattern's report. None of them moves enough data for the network to matter."""
    def run(pattern, ranks, check, env=None, exact=lambda found: None):
        def attempt():
            found = headroom.measure(build("mpicc.openmpi -O2 -g waits.c"), pattern, ranks=ranks,
                                     env={"OMPI_MCA_mpi_yield_when_idle": 1, **(env or {})})
            exact(found)
            with timing():
                assert found["efficiency"]["mpi_transfer"] == approx(1, abs=0.04)
                check(found, found["efficiency"])
        retried(attempt)
    return run


@pytest.mark.parametrize("collective", ["yes", "no"])
def test_halo_exchange(holds, collective):
    def traffic(found):
        assert {(p["rank"], p["peer"], p["messages"], p["bytes"]) for p in found["traffic"]} == {
            (rank, (rank + side) % 8, STEPS, STEPS * 2048) for rank in range(8) for side in (-1, 1)}

    def check(found, efficiency):
        assert efficiency["mpi_load_balance"] == approx((6 + 7 * 2) / 8 / 6, abs=0.04)
        assert efficiency["mpi_serialisation"] == approx(1, abs=0.05)
        assert found["wait_sites"][0]["function"] == "MPI_Waitall"
        assert found["wait_sites"][0]["waiting"] > 0.95
        assert found["findings"][0]["kind"] == "rank_imbalance"
        assert "rank 2," in found["findings"][0]["evidence"]
        assert found["late_ranks"][0]["rank"] == 2
    holds("halo", 8, check, env={"HEADROOM_COLLECTIVE": collective}, exact=traffic)


def test_wavefront(holds):
    def check(found, efficiency):
        assert efficiency["mpi_load_balance"] == approx(1, abs=0.04)
        assert efficiency["mpi_serialisation"] == approx(STEPS / (STEPS + 7), abs=0.04)
        assert (found["findings"][0]["kind"], found["findings"][0]["function"]) == (
            "serialisation", "wavefront")
        first, last = found["timeline"][0]["useful"], found["timeline"][-1]["useful"]
        assert min(first[2], last[-3]) > 0.8 and max(first[-3], last[2]) < 0.2
    holds("wavefront", 8, check)


def test_master_with_workers(holds):
    def check(found, efficiency):
        assert efficiency["mpi_load_balance"] == approx(4 / 5, abs=0.04)
        assert efficiency["mpi_serialisation"] == approx(1, abs=0.05)
        assert found["wait_sites"][0]["function"] == "MPI_Recv"
        assert found["wait_sites"][0]["waiting_s"] == approx(STEPS * 6 * UNIT_S, rel=0.1)
        assert sum(rank["share"] for rank in found["late_ranks"] if rank["rank"] > 0) > 0.9
    holds("workers", 5, check)


def test_collectives_on_split_communicators(holds):
    def check(found, efficiency):
        assert efficiency["mpi_load_balance"] == approx(0.5, abs=0.04)
        waited = {rank["rank"]: rank["at_collectives_s"] for rank in found["late_ranks"]}
        assert waited[0] == approx(STEPS * 4 * UNIT_S, rel=0.15)
        assert [waited[rank] for rank in (1, 3, 5, 7)] == approx([3 * 4 * UNIT_S] * 4, rel=0.25)
        assert all(waited.get(rank, 0) < 4 * UNIT_S for rank in (2, 4, 6))
    holds("split", 8, check)


def test_the_late_ranks_function_is_named(holds):
    def check(found, _):
        assert found["late_ranks"][0]["rank"] == 1
        assert found["late_functions"][0] == row(found["late_functions"], function="extra_work")
        assert found["late_functions"][0]["extra_s"] == approx(STEPS * 0.04, rel=0.2)
        assert found["findings"][0]["function"] == "extra_work"
    holds("extra", 2, check)


@pytest.mark.parametrize("pattern", ["broadcast", "alltoallv", "intercomm"])
def test_waits_at_collectives_that_are_not_compared_are_inferred(holds, pattern):
    def check(found, _):
        late = found["late_ranks"][0]
        assert (late["rank"], late["inferred_s"]) == (1, approx(STEPS * 4 * UNIT_S, rel=0.15))
        assert (late["at_collectives_s"] is None) == (pattern == "intercomm")
    holds(pattern, 2, check)


@retrying
def test_waiting_for_a_dead_rank_is_no_loss(headroom, build):
    call([*MPIRUN, "-n", 2, *headroom.launcher("a.h5"), build("mpicc.openmpi -O2 -g waits.c"),
          "crash"], cwd=headroom.folder, env={"OMPI_MCA_mpi_yield_when_idle": 1}, status=139)
    found = headroom.report("a.h5")
    assert row(found["last_calls"], ranks="1")["where"] == "in MPI_Barrier"
    with timing():
        assert found["efficiency"]["mpi_serialisation"] == approx(1, abs=0.05)
        assert found["efficiency"]["mpi_load_balance"] == approx(0.75, abs=0.05)
        assert found["run"]["elapsed_s"] == approx(STEPS * 8 * UNIT_S, rel=0.15)
