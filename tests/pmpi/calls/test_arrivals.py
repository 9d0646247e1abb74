"""Ranks match up their collectives afterwards, and send nothing to do so."""

import json
import math
import re
from collections import Counter, defaultdict

import pytest
from pytest import approx

from support.harness import MPIRUN, call, retrying, row, timing
from support.jobs import running, wait_until
from support.mpi import YIELDING
from support.tables import mpi_sites, table

MOST_ARRIVALS = 1024


def program(mpi):
    return mpi.build("mpicc", "-D_GNU_SOURCE arrivals.c -ldl")


def launcher(mpi):
    return [*(MPIRUN if mpi.name == "openmpi" else ["mpirun.mpich"]), "-n", 2, "env"]


def whole_calls(arrivals):
    """The sampled calls that all members have kept."""
    seen = Counter((a["communicator"], a["sequence"], a["members"]) for a in arrivals)
    return [key for key, count in seen.items() if count == key[2]]


def test_a_tool_below_sees_only_the_programs_own_calls(mpi):
    exported = call(["nm", "-D", "--defined-only", mpi.library]).stdout
    names = re.findall(r" (P?MPI_(?!Type_|Init|Finalize|Session_|Pcontrol)\w+)", exported)
    assert "PMPI_Allreduce" in names and "MPI_Comm_dup" in names
    # No MPI function has more arguments, or one that is not passed as an integer.
    arguments = ", ".join(f"a{n}" for n in range(14))
    parameters = arguments.replace("a", "long a")
    source = mpi.folder / "tool.c"
    source.write_text("#include <dlfcn.h>\nint calls_seen_by_tool;\n" + "".join(
        f"int {name}({parameters}) {{ static __typeof__(&{name}) next; calls_seen_by_tool++;\n"
        f'if (!next) next = dlsym(RTLD_NEXT, "{name}"); return next({arguments}); }}\n'
        for name in names))
    tool = mpi.builder(f"gcc -D_GNU_SOURCE -shared -fPIC {source} -ldl", "tool.so")

    def seen(preload):
        output = call([*launcher(mpi), f"LD_PRELOAD={preload}", "HEADROOM_OUTPUT=a.h5",
                       program(mpi), "out-of-step", "short-lived", "one-message", "ask-tool"],
                      cwd=mpi.folder, env=YIELDING).stdout
        return {rank: int(calls) for rank, calls in re.findall(r"rank (\d): (\d+)", output)}

    alone = seen(tool)
    assert len(alone) == 2 and min(alone.values()) > 6000
    assert seen(f"{mpi.library}:{tool}") == alone
    assert row(mpi.report("a.h5")["mpi"], function="MPI_Allgather")["calls"] == 8


def test_each_communicator_has_one_name_on_all_its_members(mpi):
    profile = mpi.run(4, program(mpi), "families")
    members = defaultdict(list)
    for comm in table(profile, "communicators"):
        members[comm["collectives"], comm["communicator"]].append(comm["rank"])
    everyone = [0, 1, 2, 3]
    assert len({name for _, name in members}) == len(members) == 10
    assert {barriers: ranks for (barriers, _), ranks in members.items()} == {
        1: everyone, 2: everyone, 3: everyone, 4: [0, 1], 5: [2, 3], 6: [0, 3], 7: [0, 3],
        8: everyone, 9: everyone, 10: [0, 1, 3]}
    assert len(whole_calls(table(profile, "arrivals"))) == sum(range(11))


def test_short_lived_communicators_are_compared_in_bounded_tables(mpi):
    profile = mpi.run(2, program(mpi), "short-lived")
    arrivals = table(profile, "arrivals")
    assert len(arrivals) <= 2 * MOST_ARRIVALS and len(table(profile, "communicators")) <= 2 * 256
    assert 2 * len(whole_calls(arrivals)) == len(arrivals) > MOST_ARRIVALS / 2
    assert {arrival["sequence"] for arrival in arrivals} == {0}


def test_callbacks_errors_and_pauses_leave_ranks_in_step(mpi):
    profile = mpi.run(2, program(mpi), "out-of-step")
    for rank, first in (0, [(2, "MPI_Barrier")]), (1, [(0, "MPI_Barrier"), (1, "MPI_Allreduce")]):
        sites = [site for site in mpi_sites(profile) if site["rank"] == rank]
        assert [(a["sequence"], sites[a["site"]]["function"]) for a in table(profile, "arrivals")
                if a["rank"] == rank] == first + [(n, "MPI_Allgather") for n in range(3, 7)]
    assert [comm["collectives"] for comm in table(profile, "communicators")] == [7, 7]


@pytest.mark.alone
@retrying
def test_a_long_run_keeps_its_rare_calls_and_rare_waits(mpi):
    profile = mpi.run(2, program(mpi), "long-run")
    arrivals = table(profile, "arrivals")
    assert MOST_ARRIVALS / 2 < 2 * len(whole_calls(arrivals)) <= len(arrivals) <= 2 * MOST_ARRIVALS
    sites = [site["function"] for site in mpi_sites(profile) if site["rank"] == 0]
    assert sum(sites[a["site"]] == "MPI_Barrier" for a in arrivals if a["rank"] == 0) == 20
    found = mpi.report(profile)
    assert sum(rank["late_calls"] for rank in found["late_ranks"]) < 2 * 10020
    with timing():
        assert 0.3 < row(found["wait_sites"], function="MPI_Barrier")["waiting_s"] < 0.7
        assert 0.9 < row(found["wait_sites"], function="MPI_Allreduce")["waiting_s"] < 1.6
        assert found["late_ranks"][0]["rank"] == 1
        assert 1.2 < found["late_ranks"][0]["waited_for_s"] < 2


@retrying
def test_a_killed_job_says_who_was_late(mpi):
    output = mpi.new_name()

    def has_saved():
        done = mpi("report", "--format", "json", output, status=None)
        sums = json.loads(done.stdout)["mpi"] if done.returncode == 0 else []
        return any((each["function"], each["calls"]) == ("MPI_Barrier", 50) for each in sums)

    with running([*launcher(mpi), f"LD_PRELOAD={mpi.library}", f"HEADROOM_OUTPUT={output}",
                  program(mpi), "hang"], mpi.folder) as job:
        try:
            wait_until(has_saved, pause=0.5)
            found = mpi.report(output)
        finally:
            # MPICH's ranks have sessions of their own, so only their launcher can end them.
            job.terminate()
            job.wait(timeout=30)
    assert not found["run"]["complete"]
    with timing():
        late = found["late_ranks"][0]
        assert late["rank"] == 1 and late["late_calls"] >= 22
        assert late["at_collectives_s"] == approx(0.5, rel=0.3)


def report_with(mpi, profile, network):
    return json.loads(mpi("report", "--format", "json", profile,
                          env={"HEADROOM_NETWORK": network}).stdout)


def test_another_network_needs_no_new_run(mpi):
    profile = mpi.run(2, program(mpi), "in-a-phase", env={"HEADROOM_NETWORK": "2,0.1,10,1"})
    # A megabyte takes 10 ms at the run's 0.1 GB/s.
    for network, transfer_s in ("", 0.01), ("nonsense", 0.01), ("2,0.02,10,1", 0.05):
        found = report_with(mpi, profile, network)
        waits = [row(found["wait_sites"], function=name) for name in ("MPI_Recv", "MPI_Test")]
        assert [site["transfer_s"] for site in waits] == approx([transfer_s] * 2, rel=0.01)
        assert row(found["traffic"], rank=0, peer=1)["waited_s"] == approx(
            sum(site["waiting_s"] for site in waits))
    site = row(mpi_sites(profile), function="MPI_Test")
    assert math.isnan(site["transfer_s"]), "the file says unknown, not 0"
    bit = row(table(profile, "phases"), rank=0, thread=0)["bit"]
    sites = [site["function"] for site in mpi_sites(profile)]
    assert {sites[time["site"]] for time in table(profile, "mpi_times")
            if time["rank"] == 0 and time["phases"] >> bit & 1} == {"MPI_Irecv", "MPI_Test"}


def test_a_full_histogram_keeps_its_totals_and_says_so(mpi):
    profile = mpi.run(1, program(mpi), "varied")
    (site,), times = mpi_sites(profile), table(profile, "mpi_times")
    assert sum(time["calls"] for time in times) == site["calls"] == 32767 > len(times)
    assert sum(time["time_s"] for time in times) == approx(site["time_s"])
    assert any("too varied" in note["text"] for note in table(profile, "notes"))
    phases = mpi.report(profile)["phases"]
    assert [phase["efficiency"]["mpi_transfer"] for phase in phases] == [None] * 15
