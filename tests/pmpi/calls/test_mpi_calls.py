"""Counts and bytes of MPI calls are exact."""

import pytest

from support.harness import PROGRAMS, retried, row, retrying, timing
from support.mpi import CALLS, totals
from support.tables import mpi_sites, table


def received(profile):
    return {name: amount for name, (_, amount) in totals(profile, "bytes_received").items()
            if amount}


def traffic(profile):
    return {(t["rank"], t["peer"]): (t["messages"], t["bytes"])
            for t in table(profile, "traffic") if t["messages"]}


def kinds(mpi, *scenarios):
    return mpi.run(3, mpi.build("mpicc", "-pthread mpi_kinds.c"), *scenarios)


RECEIVED = {"Recv": 204800, "Waitall": 7680, "Allgather": 112}


@pytest.mark.parametrize("compiler, arguments, source", [
    ("mpicc", "", "calls.c"),
    ("mpicxx", "-x c++", "calls.c"),
    ("mpif90", "-w -fallow-argument-mismatch", "calls.F90"),
    ("mpif90", "-DUSE_MPI", "calls.F90"),
    ("mpif90", "-DUSE_F08", "calls.F90"),
])
def test_each_language_counts_once_at_its_own_lines(mpi, compiler, arguments, source):
    profile = mpi.run(2, mpi.build(compiler, f"{arguments} {source}"))
    assert totals(profile) == CALLS and received(profile) == RECEIVED
    lines = (PROGRAMS / source).read_text().splitlines()
    locations = table(profile, "locations")
    for site in mpi_sites(profile):
        place = row(locations, module=site["module"], offset=site["offset"])
        assert place["file"].endswith(source)
        assert site["function"] + "(" in lines[place["line"] - 1]


def test_mpi4py_counts_once(headroom):
    profile = headroom.profile("/usr/bin/python3", PROGRAMS / "calls.py", ranks=2)
    assert totals(profile) == CALLS and received(profile) == RECEIVED
    report = headroom.report(profile)
    assert row(report["mpi"], function="MPI_Send")["bytes_sent"] == 204800


def test_collectives(mpi):
    profile = kinds(mpi, "collectives")
    assert received(profile) == {
        "Bcast": 40, "Reduce": 20, "Allreduce": 60, "Scan": 60, "Exscan": 40, "Gather": 60,
        "Gatherv": 24, "Scatter": 60, "Scatterv": 24, "Allgather": 180, "Allgatherv": 72,
        "Alltoall": 180, "Alltoallv": 72, "Alltoallw": 72, "Reduce_scatter": 24,
        "Reduce_scatter_block": 60, "Iallreduce": 84, "Ibcast": 56, "Neighbor_allgather": 120,
        "Ineighbor_alltoall": 120}
    assert totals(profile) == {
        "Barrier": (3, 0), "Bcast": (3, 20), "Reduce": (3, 60), "Allreduce": (3, 60),
        "Scan": (3, 60), "Gather": (3, 60), "Gatherv": (3, 24), "Scatter": (3, 60),
        "Scatterv": (3, 24), "Allgather": (3, 60), "Allgatherv": (3, 24), "Alltoall": (3, 180),
        "Alltoallv": (3, 72), "Alltoallw": (3, 72), "Reduce_scatter": (3, 72),
        "Reduce_scatter_block": (3, 180), "Ibarrier": (3, 0), "Iallreduce": (3, 84),
        "Ibcast": (3, 28), "Waitall": (6, 0), "Cart_create": (3, 0), "Comm_free": (3, 0),
        "Neighbor_allgather": (3, 60), "Ineighbor_alltoall": (3, 120), "Exscan": (3, 60)}


def test_ignored_arguments_are_not_read_and_errors_pass_through(mpi):
    profile = kinds(mpi, "ignored")
    assert totals(profile) == {
        "Gatherv": (3, 24), "Scatterv": (3, 24), "Alltoallv": (3, 72), "Comm_split": (3, 0),
        "Intercomm_create": (3, 0), "Bcast": (3, 20), "Gather": (3, 20), "Barrier": (3, 0),
        "Send": (1, 12), "Recv": (1, 0), "Ssend": (6, 0)}
    assert received(profile) == {
        "Gatherv": 24, "Scatterv": 24, "Alltoallv": 72, "Bcast": 20, "Gather": 20, "Recv": 12}
    assert traffic(profile) == {(2, 1): (1, 12)}


def test_persistent_one_sided_and_file_calls(mpi):
    profile = kinds(mpi, "persistent", "one-sided", "files")
    assert totals(profile) == {
        "Send_init": (6, 0), "Recv_init": (6, 0), "Startall": (30, 1800), "Waitall": (30, 0),
        "Request_free": (12, 0), "Win_allocate": (3, 0), "Win_fence": (6, 0), "Put": (3, 60),
        "Accumulate": (3, 24), "Get": (3, 0), "Win_free": (3, 0), "File_open": (3, 0),
        "File_write_at_all": (3, 1200), "File_read": (3, 0), "File_close": (3, 0)}
    read = {name: amount for name, (_, amount) in totals(profile, "bytes_read").items() if amount}
    assert read == {"Get": 84, "File_read": 300}
    assert traffic(profile) == {(rank, (rank + 1) % 3): (10, 600) for rank in range(3)}
    assert all(s["transfer_s"] == 0 for s in mpi_sites(profile) if "File" in s["function"])


def test_sizes_are_binned_and_peers_are_world_ranks(mpi):
    profile = kinds(mpi, "sizes-and-peers")
    assert traffic(profile) == {(0, 2): (4, 4228), (2, 0): (4, 4228)}
    sites = [s for s in mpi_sites(profile) if s["function"] == "MPI_Send" and s["rank"] == 0]
    # 0, 4, 128 and 4096 bytes
    assert list(map(sum, zip(*(s["sizes"] for s in sites)))) == [1, 0, 1, 0, 1, 0, 0, 1] + [0] * 8


def test_each_of_four_threads_counts_its_own_calls(mpi):
    sites = mpi_sites(kinds(mpi, "threads"))
    for function in ("MPI_Send", "MPI_Recv"):
        assert {s["thread"]: s["calls"] for s in sites if s["function"] == function} == {
            1: 2000, 2: 2000, 3: 2000, 4: 2000}


def test_pcontrol_leaves_out_calls_and_time(mpi):
    def check():
        profile = kinds(mpi, "pauses")
        assert totals(profile) == {"Barrier": (25, 0)}
        for rank in table(profile, "ranks"):
            with timing():
                assert 0.2 <= rank["window_s"] < 0.55 and rank["total_s"] > 0.6
    retried(check)


def test_sites_that_do_not_fit_are_summed_in_one_row(mpi):
    profile = kinds(mpi, "many-sites")
    assert totals(profile) == {"Bcast": (3 * 2048, 3 * 2048 * 4)}
    assert row(mpi_sites(profile), rank=0, module=0)["calls"] == 1024


@retrying
def test_unused_transfer_bounds_do_not_pile_up_behind_an_open_request(mpi):
    wait = row(mpi.report(kinds(mpi, "open-receive"))["wait_sites"], function="MPI_Wait")
    with timing():
        assert wait["waiting_s"] > 0.1 and wait["transfer_s"] < 0.001


@pytest.mark.parametrize("line", ["grid", "copy", "graph", "ring", "alone"])
def test_nothing_is_sent_to_a_null_neighbour(mpi, line):
    if mpi.name.startswith("openmpi") and line == "graph":
        pytest.skip("Open MPI crashes on MPI_PROC_NULL in a graph")
    profile = mpi.run(3, mpi.build("mpicc", "grid_edges.c"), line)
    found = totals(profile)
    # Two blocks go to the left and two to the right. A gather counts each rank's part once.
    sent = {"allgather": 30, "allgatherv": 30, "alltoall": 400, "alltoallv": 42, "alltoallw": 48}
    if line == "ring":
        sent.update(alltoall=600, alltoallv=63, alltoallw=72)
    assert {name: found[f"Neighbor_{name}"] for name in sent} == {
        name: (3, 0 if line == "alone" else size) for name, size in sent.items()}
    sent.update(dict.fromkeys(["allgather", "allgatherv"], 60 if line == "ring" else 40))
    assert received(profile) == {
        f"Neighbor_{name}": size for name, size in sent.items() if line != "alone"}


def test_a_star_has_other_sources_than_destinations(mpi):
    profile = mpi.run(3, mpi.build("mpicc", "grid_edges.c"), "star")
    assert totals(profile)["Neighbor_alltoall"] == (3, 200)
    assert [site["bytes_received"] for site in mpi_sites(profile)
            if site["function"] == "MPI_Neighbor_alltoall"] == [200, 0, 0]
