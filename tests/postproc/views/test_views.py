"""What each view makes of a profile."""

from pytest import approx

from support.harness import row
from support.synthetic import STATES, Synthetic


def test_mpi_by_function_site_and_size(report):
    run = Synthetic()
    halo, dump = run.function("halo", file="/src/halo.c", line=7), run.function("dump")
    for rank in range(2):
        run.rank(10, [dict(mpi_s=4 + rank)])
        run.mpi_call("MPI_Send", 1 + rank, kind="point-to-point", rank=rank, calls=10,
                     transfer_s=0.25, bytes_sent=200, sizes=[0, 0, 0, 10], **halo)
        run.mpi_call("MPI_File_write", 3, kind="io", rank=rank, bytes_sent=8, sizes=[0, 0, 1],
                     **dump)
    found = report(run)
    send = row(found["mpi"], function="MPI_Send")
    assert [send[key] for key in ("calls", "bytes_sent", "time_s", "waiting_s", "transfer_s")] == [
        20, 400, 3, 2.5, 0.5]
    assert (send["max_rank"], send["max_rank_s"], send["mean_bytes"]) == (1, 2, 20)
    assert row(found["mpi_sites"], function="MPI_Send")["site"] == "halo (halo.c:7)"
    assert found["message_sizes"] == [
        {"size": "16 B to under 64 B", "min_bytes": 16, "messages": 20, "share": 1}]
    # Writing files is neither waiting for a rank nor network time.
    assert found["states"]["mpi_io"] == 0.3
    assert found["efficiency"]["mpi_transfer"] == approx(0.975)
    assert [site["function"] for site in found["wait_sites"]] == ["MPI_Send"]


def test_regions_sum_over_threads(report):
    run = Synthetic()
    region = run.function("ns::solve(int, std::pair<int, int> (*)(int)) const", file="a.cc", line=3)
    for rank in range(2):
        run.rank(10, [{}, dict(omp_imbalance_s=2)])
        run.add("regions", rank=rank, starts=100, wall_s=4 + rank, useful_s=5, **region)
        run.add("regions", rank=rank, thread=1, useful_s=3, omp_imbalance_s=2, **region)
    (found,) = report(run)["regions"]
    assert found["region"] == "ns::solve (a.cc:3)"
    assert [found[key] for key in ("wall_s", "starts", "threads", "efficiency", "imbalance")] == [
        5, 100, 2, 0.8, 0.2]


def test_rates_come_from_useful_counts(report):
    run = Synthetic()
    run.rank(2, [dict(mpi_s=1)])
    for number, name in enumerate(["PAPI_TOT_CYC", "PAPI_TOT_INS", "PAPI_DP_OPS", "PAPI_L1_DCM"]):
        run.add("counters", counter=number, name=name, missing_because="forbidden" * (number == 3))
    for number, (total, useful) in enumerate([(6e9, 3e9), (9e9, 6e9), (8e9, 8e9)]):
        run.add("thread_counters", counter=number, total=total, useful=useful)
    found = report(run)
    assert found["rates"] == {"ipc": 2, "frequency_ghz": 3, "gflops": 4}
    assert found["threads"][0]["counters"] == {
        "PAPI_TOT_CYC": 6e9, "PAPI_TOT_INS": 9e9, "PAPI_DP_OPS": 8e9, "PAPI_L1_DCM": None}
    assert found["threads"][0]["useful_counters"]["PAPI_TOT_INS"] == 6e9
    assert row(found["counters"], name="PAPI_L1_DCM")["missing_because"] == "forbidden"

    run.run["ranks"] = 2
    run.rank(2)
    assert report(run)["rates"] == {"ipc": 2, "frequency_ghz": 3, "gflops": None}


def test_pus_are_shares_of_each_thread(report):
    run = Synthetic()
    run.rank(4, [{}, {}])
    for thread, pu, cpu_s in (0, 5, 3), (0, 7, 1), (1, 7, 2):
        run.add("thread_pus", thread=thread, pu=pu, cpu_s=cpu_s)
    assert [thread["pus"] for thread in report(run)["threads"]] == [
        {"5": 0.75, "7": 0.25}, {"7": 1}]


def test_who_is_waited_for_and_why(report):
    run = Synthetic()
    common, extra = run.function("common"), run.function("refine")
    for rank in range(4):
        late = rank == 3
        run.rank(10, [dict(mpi_s=0 if late else 4)], host=f"node{rank // 2}", late_s=3 * late)
        run.sample(common, 6, rank=rank)
    run.sample(extra, 4, rank=3)
    run.add("traffic", rank=0, peer=1, messages=1, bytes=300, waited_s=0.5)
    run.add("traffic", rank=0, peer=3, messages=3, bytes=100, waited_s=1.5)
    found = report(run)
    assert [(r["rank"], r["waited_for_s"]) for r in found["late_ranks"]] == [(3, 4.5), (1, 0.5)]
    assert [(n["host"], n["share"]) for n in found["late_nodes"]] == [
        ("node1", 0.9), ("node0", 0.1)]
    assert [(f["function"], f["extra_s"]) for f in found["late_functions"]] == [("refine", 4)]
    assert [pair["same_node"] for pair in found["traffic"]] == [True, False]
    assert found["traffic_totals"] == {
        "messages": 4, "bytes": 400, "messages_in_node": 0.25, "bytes_in_node": 0.75}


def test_timeline_puts_ranks_on_one_grid(report):
    run = Synthetic()
    run.rank(4, [dict(mpi_s=1)])
    run.rank(2, [dict(mpi_s=0.5)])
    run.add("timeline", rank=0, begin_s=0, width_s=2, useful_s=2)
    run.add("timeline", rank=0, begin_s=2, width_s=2, useful_s=1, mpi_s=1)
    run.add("timeline", rank=1, begin_s=0, width_s=1, useful_s=1)
    run.add("timeline", rank=1, begin_s=1, width_s=1, useful_s=0.5, mpi_s=0.5)
    assert [(r["bin_s"], r["useful"], r["mpi"]) for r in report(run)["timeline"]] == [
        (2, [1, 0.5], [0, 0.5]), (2, [0.75, 0], [0.25, 1])]


def hung_run():
    run = Synthetic(ranks=8)
    site = run.function("exchange", file="halo.c", line=12)
    for rank in 0, 1, 2, 4, 5:
        window = 20 if rank else 10
        call = run.mpi_function("MPI_Recv" if rank == 2 else "MPI_Barrier")
        thread = dict(mpi_s=window / 2, last_state=STATES.index("mpi"), last_state_s=window / 2,
                      last_call=call, last_call_module=site["module"],
                      last_call_offset=site["offset"])
        run.rank(window, [thread], rank=rank, complete=0, ending="SIGTERM" * (rank < 2))
    return run


def test_incomplete_run(report):
    found = report(hung_run())
    keys = "complete", "ranks", "threads", "missing_ranks", "ending"
    assert [found["run"][key] for key in keys] == [False, 8, 5, "3,6-7", "SIGTERM on ranks 0-1"]
    assert [(c["ranks"], c["function"], c["site"]) for c in found["last_calls"]] == [
        ("2", "MPI_Recv", "exchange (halo.c:12)"),
        ("0-1,4-5", "MPI_Barrier", "exchange (halo.c:12)")]
    # Rank 0 was saved earlier, which makes it neither idle nor quick.
    assert (found["efficiency"]["parallel"], found["efficiency"]["mpi"]) == (0.5, 0.5)
    assert [finding["kind"] for finding in found["findings"]] == ["incomplete"]
    assert "rank 2 in MPI_Recv" in found["findings"][0]["evidence"]


def test_every_text_view_says_incomplete(text):
    assert "INCOMPLETE" in text(hung_run(), "--view", "mpi")
    summary = text(hung_run())
    assert all(part in summary for part in ("INCOMPLETE", "hung", "in MPI_Barrier", "3,6-7"))
