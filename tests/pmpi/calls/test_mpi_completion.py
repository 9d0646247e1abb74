"""Tests, waits, probes and one-sided atomics give the program its results, and count exactly."""

from pytest import approx

from support.harness import retrying, row, timing

# mpi_completion.c plays each scenario twice. Its three messages are late by 0.1 s each time.
MESSAGES, BYTES, LATE_S = 2 * 3, 2 * 4 * (10 + 20 + 30), 2 * 0.1


def calls_and_bytes(report):
    return {call["function"][4:]: (call["calls"], call["bytes_sent"]) for call in report["mpi"]
            if call["function"] != "MPI_Finalize"}


def play(mpi, scenarios, other_calls):
    """The report, once its counts are checked. A scenario's own calls add to the polls counted."""
    profile = mpi.new_name()
    done = mpi.launch(profile, 2, mpi.build("mpicc", "mpi_completion.c"), *scenarios)
    polls = dict(line.split() for line in done.stdout.splitlines())
    report = mpi.report(profile)
    count = len(scenarios)
    assert calls_and_bytes(report) == {
        "Barrier": (4 * count, 0), "Send": (MESSAGES * count, BYTES * count),
        **{name: (int(polls[name]) + calls, 0) for name, calls in scenarios.items()},
        **{name: (calls, 0) for name, calls in other_calls.items()}}
    traffic = row(report["traffic"], rank=0, peer=1)
    assert (traffic["messages"], traffic["bytes"]) == (MESSAGES * count, BYTES * count)
    assert sum(call["bytes_received"] or 0 for call in report["mpi"]) == BYTES * count
    return report


def test_polling(mpi):
    play(mpi, {"Test": 4, "Testany": 4, "Testall": 4, "Testsome": 4, "Iprobe": 2, "Improbe": 2},
         {"Irecv": 4 * MESSAGES, "Recv": MESSAGES, "Imrecv": MESSAGES, "Wait": MESSAGES})


@retrying
def test_blocking_calls_hold_the_wait(mpi):
    scenarios = {"Waitany": MESSAGES + 2, "Waitsome": 2, "Probe": MESSAGES, "Mprobe": MESSAGES + 2}
    report = play(mpi, scenarios, {"Irecv": 2 * MESSAGES, "Recv": MESSAGES, "Mrecv": MESSAGES + 2})
    seconds = {call["function"][4:]: call["time_s"] for call in report["mpi"]}
    with timing():
        assert [seconds[name] for name in scenarios] == approx([LATE_S] * 4, rel=0.3)
        assert seconds["Recv"] + seconds["Mrecv"] < LATE_S / 4


def test_one_sided_atomics(mpi):
    # Open MPI 4.1's default component crashes in MPI_Compare_and_swap, without Headroom too.
    program = mpi.build("mpicc", "mpi_atomics.c")
    report = mpi.report(mpi.run(2, program, env={"OMPI_MCA_osc": "sm"}))
    # Over both ranks, 20 rounds of four 8-byte longs. Each rank reads once more with MPI_NO_OP.
    assert calls_and_bytes(report) == {
        "Accumulate": (20, 640), "Raccumulate": (20, 640), "Get_accumulate": (22, 640),
        "Rget_accumulate": (20, 640), "Fetch_and_op": (22, 160), "Compare_and_swap": (2, 32),
        "Rput": (2, 48), "Rget": (2, 0), "Wait": (44, 0), "Win_flush": (68, 0),
        "Barrier": (6, 0), "Allreduce": (4, 32), "Win_allocate": (2, 0), "Win_lock_all": (2, 0),
        "Win_sync": (2, 0), "Win_unlock_all": (2, 0), "Win_free": (2, 0)}
    assert {call["function"][4:]: call["bytes_read"] for call in report["mpi"]
            if call["bytes_read"]} == {"Get_accumulate": 704, "Rget_accumulate": 640,
                                       "Fetch_and_op": 176, "Compare_and_swap": 16, "Rget": 32}
