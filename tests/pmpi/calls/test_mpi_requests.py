"""Sizes come from the statuses of completed receives, and the program notices nothing of that."""

import pytest

from support.harness import row
from support.tables import mpi_sites, table

MIB = 1 << 20


def program(mpi):
    return mpi.build("mpicc", "-pthread mpi_requests.c")


def play(mpi, *scenarios):
    return mpi.run(2, program(mpi), *scenarios)


def sizes(report, key):
    return {call["function"][4:]: call[key] for call in report["mpi"] if call[key]}


def test_errors_statuses_and_handles_are_as_without_headroom(mpi):
    profile = mpi.new_name()
    measured = mpi.launch(profile, 2, program(mpi), "failing")
    plain = mpi.launch("unused.h5", 2, "env", "-u", "LD_PRELOAD", program(mpi), "failing")
    assert measured.stdout == plain.stdout and plain.stdout.count("\n") == 33
    # Some MPIs report cut messages as successes: 32 of one byte, or fewer of two.
    assert 32000 <= sum(sizes(mpi.report(profile), "bytes_received").values()) <= 32000 + 32


def test_only_receives_that_arrive_count_and_with_their_true_size(mpi):
    report = mpi.report(play(mpi, "cancelled", "many", "huge"))
    assert sizes(report, "bytes_received") == {
        "Wait": 100, "Recv": 7, "Waitall": 3000, "Waitany": 2049 * MIB}
    assert report["traffic_totals"]["bytes"] == 3107 + 2049 * MIB
    assert row(report["mpi"], function="MPI_Barrier")["bytes_received"] == 0


def test_persistent_requests_count_at_every_start(mpi):
    report = mpi.report(play(mpi, "restarted", "collectives"))
    assert sizes(report, "bytes_sent") == {"Start": 5 * MIB // 4, "Startall": 3 * (2 * 40 + 100)}
    assert sizes(report, "bytes_received") == {"Waitall": 5 * MIB // 4, "Startall": 3 * 180}
    assert sorted(call["calls"] for call in report["mpi"] if call["kind"] == "collective"
                  and call["function"].endswith("_init")) == [2, 2]


def test_null_and_inactive_requests_complete_nothing(mpi):
    profile = play(mpi, "nulls")
    sites = [site["function"] for site in mpi_sites(profile) if site["rank"] == 0]
    # The calls share the message in proportion to their time.
    assert sum(time["bytes"] for time in table(profile, "mpi_times")
               if time["rank"] == 0 and sites[time["site"]] == "MPI_Wait") > MIB / 2


def test_threads_complete_each_others_requests_and_reuse_their_handles(mpi):
    assert sizes(mpi.report(play(mpi, "threads")), "bytes_received") == {
        "Wait": 3 * 200, "Waitall": 3 * 500 * 10}


def test_sizes_beyond_the_table_are_unknown(mpi):
    profile = play(mpi, "too-many")
    assert row(mpi.report(profile)["mpi"], function="MPI_Waitall")["bytes_received"] is None
    assert "32,768" in mpi("report", "--all", "--view", "mpi", profile).stdout


def test_the_size_of_a_freed_receive_is_unknown_and_a_generalized_request_has_none(mpi):
    calls = mpi.report(play(mpi, "freed", "generalized"))["mpi"]
    assert row(calls, function="MPI_Request_free")["bytes_received"] is None
    assert row(calls, function="MPI_Waitall")["bytes_received"] == 2 * 30


def test_the_calls_of_mpi_4(mpi):
    if mpi.name.startswith("openmpi"):
        pytest.skip("Open MPI lacks some of them")
    report = mpi.report(play(mpi, "newer"))
    assert sizes(report, "bytes_received") == {"Wait": 11, "Start": 60}
    assert row(report["mpi"], function="MPI_Waitany")["bytes_received"] is None
