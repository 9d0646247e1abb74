"""`headroom scaling` on generated profiles, whose answers follow from the definitions."""

import csv
import io

import pytest
from pytest import approx

from support.harness import row
from support.sets import document, notes, save, timed
from support.synthetic import Synthetic


def amdahl_run(threads, serial_s=2, parallel_s=8):
    share_s = parallel_s / threads
    run = Synthetic()
    run.rank(serial_s + share_s, [{}] + [{"useful_s": share_s}] * (threads - 1))
    setup, solve = run.function("setup"), run.function("solve", file="cg.c", line=42)
    run.sample(setup, serial_s)
    for thread in range(threads):
        run.sample(solve, share_s, thread=thread)
        run.add("regions", thread=thread, starts=int(thread == 0), useful_s=share_s,
                wall_s=0 if thread else share_s, **solve)
    return run


@pytest.fixture(scope="module")
def amdahl(tmp_path_factory):
    folder = tmp_path_factory.mktemp("amdahl")
    for threads in (8, 1, 4, 2):
        save(amdahl_run(threads), folder / f"{threads}.h5")
    return folder


def write_times(folder, times):
    """`times` maps (ranks, threads in each) to the times of its repeats."""
    for (ranks, threads), values in times.items():
        for repeat, seconds in enumerate(values):
            save(timed(seconds, threads, ranks), folder / f"{ranks}-{threads}-{repeat}.h5")
    return folder


def test_strong_scaling_gives_speedup_efficiency_and_karp_flatt(headroom, amdahl):
    points = document(headroom, "scaling", amdahl)["points"]
    assert [(p["ranks"], p["threads"]) for p in points] == [(1, 1), (1, 2), (1, 4), (1, 8)]
    assert [p["elapsed_s"] for p in points] == approx([10, 6, 4, 3])
    assert [p["speedup"] for p in points] == approx([1, 10 / 6, 2.5, 10 / 3])
    assert [p["efficiency"] for p in points] == approx([1, 10 / 12, 0.625, 10 / 24])
    assert [p["serial_fraction"] for p in points] == [None, *[approx(0.2)] * 3]
    assert points[1]["spread"] is None


def test_the_fit_predicts_and_recommends(headroom, amdahl):
    report = document(headroom, "scaling", "--efficiency", "50%", "--predict", "16, 80", amdahl)
    fit = row(report["fits"], preferred=True)
    assert (fit["law"], fit["serial_fraction"], fit["max_speedup"]) == (
        "amdahl", approx(0.2), approx(5))
    assert row(report["predictions"], threads=16, preferred=True)["elapsed_s"] == approx(2.5)
    assert row(report["predictions"], threads=80, law="usl")["speedup"] == approx(10 / 2.1)
    advice = report["recommendation"]
    assert (advice["threads"], advice["fitted_threads"]) == (4, 6)
    assert row(report["curves"], law="amdahl", threads=3)["speedup"] == approx(30 / 14)


@pytest.mark.parametrize("typed", ["0.8", "80", "80%", " 80 % ", "0,8"])
def test_the_target_is_read_as_people_type_it(headroom, amdahl, typed):
    advice = document(headroom, "scaling", "--view=advice", "--efficiency", typed, amdahl)
    assert advice["recommendation"]["target_efficiency"] == approx(0.8)
    assert advice["recommendation"]["threads"] == 2


def test_a_program_that_slows_down_gets_the_universal_law(headroom, tmp_path):
    def law(p):
        return 10 * (0.9 / p + 0.1 + 0.009 * (p - 1))

    write_times(tmp_path, {(p, 1): [0.99 * law(p), 1.01 * law(p)] for p in (1, 2, 4, 8, 16, 32)})
    report = document(headroom, "scaling", tmp_path)
    fit = row(report["fits"], preferred=True)
    assert (fit["law"], fit["coherency"], fit["peak_threads"]) == ("usl", approx(0.009), 10)
    predicted = row(report["predictions"], threads=64, preferred=True)
    assert 0.9 * law(64) < predicted["elapsed_low_s"] < 0.99 * law(64)
    assert 1.01 * law(64) < predicted["elapsed_high_s"] < 1.1 * law(64)
    assert report["recommendation"]["fastest_layout"] == "8x1"


def test_too_few_points_are_said_to_be(headroom, tmp_path):
    report = document(headroom, "scaling", write_times(tmp_path, {(1, 2): [9, 11], (1, 4): [4, 6]}))
    assert report["fits"] == report["predictions"] == []
    assert "Too few points" in notes(report)
    point = report["points"][1]
    assert (point["runs"], point["speedup"], point["efficiency"]) == (2, approx(2), approx(1))
    assert point["spread"] == approx(2**0.5 / 5)
    assert (point["speedup_min"], point["efficiency_max"]) == approx((10 / 6, 1.25))


def test_points_that_follow_no_law_give_no_fitted_count(headroom, tmp_path):
    write_times(tmp_path, {(1, 1): [10], (1, 2): [9], (1, 4): [2], (1, 8): [1]})
    report = document(headroom, "scaling", tmp_path)
    assert report["recommendation"]["fitted_threads"] is None
    assert "do not rely" in notes(report) and "superlinear" in notes(report)


def test_weak_scaling(headroom, tmp_path):
    write_times(tmp_path, {(1, 1): [10], (2, 1): [11], (4, 1): [13]})
    report = document(headroom, "scaling", "--weak", tmp_path)
    point = report["points"][2]
    assert (point["efficiency"], point["speedup"]) == approx((10 / 13, 40 / 13))
    assert point["serial_fraction"] is None
    computation = row(report["efficiency_tree"], key="computation_scalability")
    assert computation["at"]["4x1"] == approx(10 / 13)
    assert row(report["predictions"], threads=8)["elapsed_s"] == approx(17)


def test_layouts_are_ranked_and_not_fitted(headroom, tmp_path):
    write_times(tmp_path, {(1, 8): [12, 12.1, 11.9], (2, 4): [8, 8.5, 7.5], (4, 2): [8.1, 8.6, 7.6],
                           (8, 1): [10, 10.1, 9.9]})
    report = document(headroom, "scaling", tmp_path)
    assert report["points"][0]["layout"] == "8x1"
    assert [(r["layout"], r["beyond_noise"]) for r in report["layouts"]] == [
        ("2x4", None), ("4x2", False), ("8x1", True), ("1x8", True)]
    assert report["recommendation"]["layout"] == "2x4"
    assert report["fits"] == []
    assert all(point["serial_fraction"] is None for point in report["points"])


def test_a_grid_is_fitted_with_its_fastest_layouts(headroom, tmp_path):
    write_times(tmp_path, {(1, 1): [10], (2, 1): [6], (1, 2): [9], (4, 1): [7], (2, 2): [4]})
    report = document(headroom, "scaling", tmp_path)
    assert row(report["fits"], law="amdahl")["serial_fraction"] == approx(0.2)
    assert report["recommendation"]["layout"] == "2x1"


def test_the_tree_splits_computation_by_counters(headroom, tmp_path):
    for threads, useful_s, instructions, cycles in ((1, 10, 20e9, 30e9), (2, 8, 12.5e9, 20e9)):
        run = Synthetic()
        run.rank(10, [{"useful_s": useful_s, "omp_imbalance_s": 10 - useful_s}] * threads)
        for counter, (name, count) in enumerate({"INS": instructions, "CYC": cycles}.items()):
            run.add("counters", counter=counter, name=f"PAPI_TOT_{name}")
            for thread in range(threads):
                run.add("thread_counters", thread=thread, counter=counter, total=2 * count,
                        useful=count)
        save(run, tmp_path / f"{threads}.h5")
    report = document(headroom, "scaling", tmp_path)
    tree = {r["key"]: r["at"]["1x2"] for r in report["efficiency_tree"]}
    assert (tree["parallel"], tree["omp_load_balance"]) == approx((0.8, 0.8))
    assert (tree["computation_scalability"], tree["global"]) == approx((10 / 16, 0.5))
    assert tree["instruction_scalability"] == approx(0.8)
    assert tree["ipc_scalability"] == approx((12.5 / 20) / (20 / 30))
    assert tree["frequency_scalability"] == approx(2.5 / 3)


def test_serial_code_is_named_with_the_seconds_that_it_loses(headroom, amdahl):
    report = document(headroom, "scaling", amdahl)
    assert [(r["name"], r["lost_s"]) for r in report["functions"]] == [
        ("setup", approx(1.75)), ("solve", approx(0))]
    assert report["functions"][0]["lost_s_at"]["1x2"] == approx(1)
    assert [(r["name"], r["lost_s"]) for r in report["regions"]] == [
        ("(outside parallel regions)", approx(1.75)), ("solve (cg.c:42)", approx(0))]
    assert "most is lost in setup" in notes(report)
    assert row(report["efficiency_tree"], key="ipc_scalability")["at"]["1x8"] is None


def test_a_nested_region_is_inside_only_once(headroom, tmp_path):
    for threads in (1, 2):
        run = Synthetic()
        run.rank(2 + 8 / threads, [{}] * threads)
        run.add("regions", starts=1, wall_s=8 / threads, useful_s=2 / threads,
                **run.function("outer"))
        run.add("regions", starts=1, wall_s=6 / threads, useful_s=6 / threads,
                **run.function("inner"))
        run.write(tmp_path / f"{threads}.h5")
    regions = document(headroom, "scaling", tmp_path)["regions"]
    assert row(regions, name="(outside parallel regions)")["lost_s"] == approx(1)


def test_mpi_calls_that_grow_are_named(headroom, tmp_path):
    for ranks, reduce_s, send_s in ((2, 1, 0.5), (8, 2, 0.125)):
        run = Synthetic()
        for rank in range(ranks):
            run.rank(10, [{"mpi_s": reduce_s + send_s}])
            run.mpi_call("MPI_Send", send_s, rank=rank)
            run.mpi_call("MPI_Allreduce", reduce_s, rank=rank)
        save(run, tmp_path / f"{ranks}.h5")
    assert [(r["name"], r["lost_s"]) for r in document(headroom, "scaling", tmp_path)["mpi"]] == [
        ("MPI_Allreduce", approx(1.75)), ("MPI_Send", approx(0))]


@pytest.mark.parametrize("ranks", [1, 2])
def test_only_runs_with_mpi_are_told_of_it(headroom, tmp_path, ranks):
    runs = [save(timed(4, 1), tmp_path / "a.h5"), save(timed(2, 2, ranks), tmp_path / "b.h5")]
    for command, table in [("scaling", "efficiency_tree"), ("compare", "metrics")]:
        threads = row(document(headroom, command, *runs)[table], key="omp")
        assert ("MPI" in threads["help"]) == (ranks > 1)


def test_placement_at_each_point(headroom, tmp_path):
    for threads in (1, 2):
        run = timed(10, threads)
        run.add("machines", machine=1)
        run.add("nodes", host="node0", machine=1, allowed="0-3")
        for pu in range(4):
            run.add("pus", machine=1, pu=pu, core=pu)
        for thread in range(threads):
            run.add("thread_pus", thread=thread, pu=2 * thread, cpu_s=9 - 6 * thread)
        save(run, tmp_path / f"{threads}.h5")
    report = document(headroom, "scaling", tmp_path)
    assert [(r["cores_used"], r["cores_free"]) for r in report["placement"]] == [(1, 3), (2, 2)]
    assert row(report["topology"], layout="1x1", kind="core", index=0)["share"] == approx(1)
    assert row(report["topology"], layout="1x2", kind="core", index=2)["share"] == approx(0.25)


def test_what_cannot_be_used_is_named_and_left_out(headroom, tmp_path):
    write_times(tmp_path, {(1, 1): [10], (1, 2): [5]})
    (tmp_path / "cut.h5").write_bytes((tmp_path / "1-1-0.h5").read_bytes()[:900])
    (tmp_path / "notes.txt").write_text("not a profile")
    save(timed(99, 2, kind="count"), tmp_path / "counted.h5")
    killed = Synthetic()
    killed.rank(1, [{}, {}], complete=0)
    save(killed, tmp_path / "killed.h5")
    report = document(headroom, "scaling", tmp_path, tmp_path / "1-2-0.h5")
    assert [(p["runs"], p["elapsed_s"]) for p in report["points"]] == [(1, 10), (1, 5)]
    assert sorted(r["file"].rpartition("/")[2] for r in report["skipped"]) == [
        "counted.h5", "cut.h5", "killed.h5"]
    assert "cut.h5" in headroom("scaling", tmp_path).stdout
    assert "cut.h5" in headroom("scaling", "--format=csv", tmp_path).stderr
    assert "cut.h5" in headroom("scaling", tmp_path / "cut.h5", status=2).stderr


def test_text_and_csv(headroom, amdahl):
    assert "Use 2 threads" in headroom("scaling", amdahl).stdout
    rows = list(csv.DictReader(io.StringIO(headroom("scaling", "--format=csv", amdahl).stdout)))
    assert [float(r["elapsed_s"]) for r in rows] == approx([10, 6, 4, 3])


@pytest.mark.parametrize("arguments, cause", [
    ([], "name profiles"), (["."], "holds no profiles"), (["absent"], "absent"),
    (["--efficiency=high", "."], "not a percentage"), (["--efficiency=120", "."], "at most 100%"),
    (["--predict=0", "."], "whole number")])
def test_errors_name_their_cause(headroom, arguments, cause):
    assert cause in headroom("scaling", *arguments, status=2).stderr
