"""The split of MPI time, from measurements whose every number is chosen."""

import json
import math

import pytest
from pytest import approx

from support.harness import row
from support.synthetic import Synthetic

POSTED, PEER, PARTNERS, ANY, SYNCHRONISED, OVERFLOW = range(6)
SHORT, LONG = 10, 30  # Classes of time.


def job(hosts, mpi_s=4, **run_columns):
    run = Synthetic(**run_columns)
    for host in hosts:
        run.rank(10, [dict(mpi_s=mpi_s)], host=host, has_mpi_times=1, late_s=math.nan,
                 late_calls=-1)
    return run


def site(run, rank, name, *times, kind="collective"):
    """Add a site with its rows of /mpi_times, and return its number."""
    number = sum(other["rank"] == rank for other in run.tables["mpi_sites"])
    times = [{"rank": rank, "site": number, "peer": -1, "calls": 1, "time_class": SHORT, **time}
             for time in times]
    run.mpi_call(name, sum(time["time_s"] for time in times), kind, rank=rank, transfer_s=math.nan,
                 calls=sum(time["calls"] for time in times))
    run.tables["mpi_times"] += times
    return number


def arrive(run, sequence, *times_s, members=None, communicator=1):
    """One sampled call at each rank's first site. A time of None is a rank that did not keep it."""
    for rank, time_s in enumerate(times_s):
        if time_s is not None:
            run.add("arrivals", rank=rank, communicator=communicator, sequence=sequence,
                    members=members or len(times_s), time_s=time_s,
                    time_class=LONG if time_s >= 1 else SHORT)


@pytest.fixture
def split(headroom):
    def report(run, network=""):
        path = run.write(headroom.new_name())
        env = {"HEADROOM_NETWORK": network}
        found = json.loads(headroom("report", "--format", "json", path, env=env).stdout)
        text = headroom("report", "--view", "waits", path, env=env).stdout
        return {**found, "text": " ".join(text.split())}
    return report


def transfers(found):
    return {site["function"]: site["transfer_s"] for site in found["wait_sites"]}


def test_each_route_has_its_link(split):
    run = job("aab")
    run.add("settings", name="HEADROOM_NETWORK", value="1000,1,10000,0.5")
    work = dict(time_s=1, messages=10, bytes=1e8)
    for name, route in dict(Send=dict(route=PEER, peer=1), Recv=dict(route=PEER, peer=2),
                            Waitall=dict(route=PARTNERS), Bcast=dict(route=ANY),
                            Isend=dict(route=POSTED)).items():
        site(run, 0, name, {**work, **route})
    site(run, 1, "Wait", dict(work, route=ANY, time_s=0.05), dict(route=ANY, time_s=2, messages=1))
    for peer in 1, 2:
        run.add("traffic", rank=0, peer=peer, messages=10, bytes=1e8, waited_s=math.nan)
    run.add("traffic", rank=1, peer=0, waited_s=math.nan)
    found = split(run)
    assert transfers(found) == approx(
        dict(Send=0.11, Recv=0.3, Waitall=0.205, Bcast=0.3, Isend=1, Wait=0.06))
    assert {(p["rank"], p["peer"]): p["waited_s"] for p in found["traffic"]} == approx(
        {(0, 1): 0.89, (0, 2): 0.7})

    found = split(run, "2000,0.5,1e6,1")
    assert (transfers(found)["Send"], transfers(found)["Recv"]) == approx((0.22, 1))
    assert "in place of the run's 1000,1,10000,0.5" in found["text"]
    assert "HEADROOM_NETWORK=fast is ignored" in split(run, "fast")["text"]


def test_a_profile_that_holds_its_own_split_keeps_it(split):
    run = Synthetic(ranks=2)
    run.rank(10, [dict(mpi_s=4)])
    run.mpi_call("MPI_Barrier", 4, transfer_s=1)
    assert transfers(split(run, "1e6,1,1e6,1")) == {"MPI_Barrier": 1}


@pytest.mark.parametrize("route, network, expected", [
    (ANY, "1e6,1,1,1", 0.8), (ANY, "5e5,1,1,1", 0.9), (OVERFLOW, "", None)])
def test_a_phase_gets_the_transfer_of_its_own_calls(split, route, network, expected):
    run = job("aa")
    run.add("phases", name="swap", bit=3, entries=1, wall_s=5, mpi_s=2, useful_s=3,
            transfer_s=math.nan)
    site(run, 0, "MPI_Bcast", dict(route=ANY, time_s=2, messages=1, phases=0b1001),
         dict(route=route, time_s=2, messages=1, phases=0b0001))
    assert row(split(run, network)["phases"], name="swap")["efficiency"]["mpi_transfer"] == (
        expected and approx(expected))


def thousand_sums(**run_columns):
    """Each moves data for 1 ms. Rank 0 waits 2 ms more for rank 1, but once 1 s more."""
    run = job("aa", **run_columns)
    site(run, 0, "MPI_Allreduce", dict(route=SYNCHRONISED, calls=999, time_s=2.997),
         dict(route=SYNCHRONISED, time_s=1.001, time_class=LONG))
    site(run, 1, "MPI_Allreduce", dict(route=SYNCHRONISED, calls=1000, time_s=1))
    run.tables["threads"][1].update(mpi_s=1, useful_s=9)
    return run


@pytest.mark.parametrize("long_is_sampled", [False, True])
def test_a_rare_long_wait_counts_once(split, long_is_sampled):
    run = thousand_sums()
    for sequence in range(5):
        arrive(run, sequence, 0.003, 0.001)
    # Thinned out on one rank, or made after the other was last saved.
    arrive(run, 5, 0.003, None)
    arrive(run, 6, None, 0.001)
    if long_is_sampled:
        arrive(run, 7, 1.001, 0.001)
    found = split(run)
    assert (found["wait_sites"][0]["transfer_s"], found["wait_sites"][0]["waiting_s"]) == approx(
        (2, 2.998), rel=1e-5)
    (late,) = found["late_ranks"]
    assert (late["rank"], late["late_calls"]) == (1, 1000)
    assert (late["at_collectives_s"], late["inferred_s"]) == approx(
        (2.998, 0) if long_is_sampled else (1.998, 1), rel=1e-5)
    assert "could not be compared" not in found["text"]


@pytest.mark.parametrize("fault, reason", [
    ("counts", "did not count the same calls"), ("functions", "did not count the same calls"),
    ("missing", "ranks are missing"), ("apart", "did not measure the same calls")])
def test_calls_that_cannot_be_compared_blame_nobody_and_say_why(split, fault, reason):
    run = thousand_sums(ranks=3 if fault == "missing" else 2)
    if fault == "apart":
        arrive(run, 0, 0.003, None, communicator=5)
        arrive(run, 0, None, 0.001, communicator=6)
    else:
        arrive(run, 0, 0.003, 0.001, members=run.run["ranks"])
    for rank in 0, 1:
        run.add("communicators", rank=rank, communicator=1,
                collectives=1000 + rank * (fault == "counts"))
    if fault == "functions":
        run.tables["mpi_sites"][1]["function"] = run.mpi_function("MPI_Barrier")
    found = split(run)
    assert reason in found["text"]
    assert sum(transfers(found).values()) == 0
    assert [(late["at_collectives_s"], late["late_calls"]) for late in found["late_ranks"]] == (
        [] if fault == "missing" else [(None, None)])


def test_ranks_that_were_saved_at_different_moments_are_compared(split):
    run = thousand_sums()
    arrive(run, 0, 0.003, 0.001)
    for rank in 0, 1:
        run.tables["ranks"][rank]["complete"] = 0
        run.add("communicators", rank=rank, communicator=1, collectives=1000 + 50 * rank)
    assert transfers(split(run)) == approx({"MPI_Allreduce": 2}, rel=1e-5)
