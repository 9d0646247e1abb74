"""The call paths that `headroom compare` and `headroom scaling` name."""

import numpy
import pytest

from support.flames import repeated, with_paths
from support.harness import row
from support.sets import document, notes, repeats, save
from support.synthetic import Synthetic

BASE = {"main;solve;dot": 20, "main;solve;axpy": 20, "main;check;dot": 10, "main;output": 10}


@pytest.fixture
def compare(headroom, tmp_path):
    """The comparison of two runs, each given as a list of its ranks' paths."""
    def of(before, after, **options):
        return document(headroom, "compare", repeated(tmp_path / "old", *before, **options),
                        repeated(tmp_path / "new", *after, **options))
    return of


def verdicts(report):
    return {path["path"]: path["verdict"] for path in report["paths"]}


def test_the_one_caller_that_got_slower_is_named(compare, headroom):
    report = compare([BASE], [{**BASE, "main;check;dot": 16}])
    (path,) = report["paths"]
    assert (path["path"], path["name"], path["called_from"], path["verdict"]) == (
        "main;check;dot", "dot", "main > check", "slower")
    assert (path["before_s"], path["after_s"]) == pytest.approx((10, 16))
    text = " ".join(headroom("compare", "old", "new").stdout.split())
    assert ("The path that changed most in r1 is main > check > dot. It takes 60.0% longer, "
            "16.0 s instead of 10.0 s") in text


@pytest.mark.parametrize("changes, expected", [
    ({"main;solve;dot": 30, "main;solve;axpy": 30}, {"main;solve": "slower"}),
    ({"main;solve;dot": 10, "main;check;dot": 20},
     {"main;solve;dot": "faster", "main;check;dot": "slower"}),
    ({"main;solve": 8}, {"main;solve": "slower"}),
    ({"main;log;format": 4, "main;log;write": 3}, {"main;log": "new"}),
    ({"main;output": 0}, {"main;output": "gone"}),
    ({"main;solve;dot": 20.8}, {}),
], ids=["called more", "moved", "own time", "new", "gone", "under the threshold"])
def test_a_change_is_named_once_where_it_lies(compare, changes, expected):
    after = {path: seconds for path, seconds in {**BASE, **changes}.items() if seconds}
    assert verdicts(compare([BASE], [after])) == expected


@pytest.mark.parametrize("seconds, expected", [
    ([0, 20, 5], {}), ([10, 20, 5], {"main;solve": "slower"}),
    ([5, 20], {"main;solve;solve [OpenMP body 0]": "faster",
               "main;solve;solve [OpenMP body 1]": "slower"}),
], ids=["a short one in front", "a long one in front", "the same two"])
def test_a_new_region_renumbers_the_others(compare, seconds, expected):
    def bodies(times):
        return {f"main;solve;solve [OpenMP body {number}]": time
                for number, time in enumerate(times) if time}
    assert verdicts(compare([bodies([20, 5])], [bodies(seconds)])) == expected


def test_work_comes_before_the_wait_that_it_causes(compare):
    def ranks(extra_s):
        return [{"main;step;flux": 10 + extra_s, "main;step;MPI_Barrier": 1},
                *[{"main;step;flux": 10, "main;step;MPI_Barrier": 1 + extra_s}] * 3]
    report = compare(ranks(0), ranks(5))
    assert [(path["path"], path["is_wait"], round(path["after_s"] - path["before_s"]))
            for path in report["paths"]] == [
        ("main;step;flux", False, 5), ("main;step;MPI_Barrier", True, 15)]
    assert "The wait that changed most in r1 is main > step > MPI_Barrier" in notes(report)


def test_paths_do_not_fail_the_gate(compare, headroom):
    assert compare([BASE], [{**BASE, "main;solve;dot": 10, "main;check;dot": 20}])["paths"]
    headroom("compare", "--fail-on-regression", "old", "new")


def test_single_runs_name_a_large_difference_without_a_verdict(compare):
    report = compare([BASE], [{**BASE, "main;check;dot": 16, "main;output": 11}], factors=[1])
    assert verdicts(report) == {"main;check;dot": None}
    assert "The path that differs most" in notes(report) and "no verdict" in notes(report)


def test_single_runs_do_not_name_a_wait_that_the_scatter_of_work_explains(compare):
    before = {**BASE, "main;MPI_Bcast": 0.1, "main;MPI_Barrier": 1}
    after = {**BASE, "main;MPI_Bcast": 2, "main;MPI_Barrier": 9}
    assert list(verdicts(compare([before], [after], factors=[1]))) == ["main;MPI_Barrier"]


def noisy_runs(folder, random, count, slower=1):
    """Sixty paths with counting noise, on a machine whose speed varies by 3% from run to run."""
    for repeat in range(count):
        speed = random.normal(1, 0.03)
        paths = {f"main;phase{i % 6};leaf{i}": 0.004 * random.poisson(speed * (20 + 5 * i))
                 for i in range(60)}
        paths["main;phase5;leaf59"] *= slower
        save(with_paths(paths), folder / f"{repeat}.h5")
    return folder


@pytest.mark.parametrize("count", [1, 4])
def test_noise_is_not_named(headroom, tmp_path, count):
    random = numpy.random.default_rng(1)
    same = [noisy_runs(tmp_path / f"same{i}", random, count) for i in range(6)]
    slower = noisy_runs(tmp_path / "slower", random, count, slower=1.8)
    for side in same[1:]:
        report = document(headroom, "compare", "--view", "paths", same[0], side)
        assert report["paths"] == [] and "No call path" in notes(report)
    report = document(headroom, "compare", "--view", "paths", same[0], slower)
    assert list(verdicts(report)) == ["main;phase5;leaf59"]


def test_a_side_without_paths_says_so(headroom, tmp_path):
    report = document(headroom, "compare", repeats(tmp_path / "old", {"dot": 60}),
                      repeated(tmp_path / "new", BASE))
    assert report["paths"] == []
    assert "No call paths for app in r0: the profile has no call paths" in notes(report)


def test_scaling_names_the_caller_whose_work_is_not_shared(headroom, tmp_path):
    for ranks in [1, 2, 4]:
        paths = {"main;solve;dot": 40 / ranks, "main;setup;dot": 4,
                 "main;solve;MPI_Allreduce": 0.5 * ranks, "main;output;MPI_Allreduce": 0.01}
        repeated(tmp_path / "sweep", *[paths] * ranks)
    study = document(headroom, "scaling", "sweep")
    assert [(path["path"], path["lost_s"]) for path in study["paths"]] == [
        ("main;setup;dot", pytest.approx(3)), ("main;solve;MPI_Allreduce", pytest.approx(1.875))]
    assert "The call path that loses most is main > setup > dot: 3.00 s." in notes(study)


def test_scaling_counts_the_busiest_thread_and_not_those_that_wait_for_it(headroom, tmp_path):
    for threads in [1, 4]:
        run, shared_s = Synthetic(), 8 / threads
        run.rank(2 + shared_s, [{}] + [{"useful_s": shared_s}] * (threads - 1))
        spin = run.function("gomp_barrier_wait", "/usr/lib/libgomp.so.1")
        run.path("main", "read", cpu_s=2)
        for thread in range(threads):
            run.path("main", "solve", cpu_s=shared_s, thread=thread)
            if thread:
                run.path(spin, cpu_s=2, thread=thread, state="idle")
        save(run, tmp_path / f"sweep/{threads}.h5")
    paths = document(headroom, "scaling", "sweep")["paths"]
    assert row(paths, path="main;read")["lost_s"] == pytest.approx(1.5) and len(paths) == 1


@pytest.mark.parametrize("function, library", [("gomp_mutex_lock_slow", "libgomp.so.1"),
                                               ("pthread_mutex_lock", "libc.so.6")])
def test_scaling_names_the_lock_at_which_threads_take_turns(headroom, tmp_path, function, library):
    for threads in [1, 4]:
        run, work_s = Synthetic(), 8 / threads
        run.rank(8, [{"lock_s": 8 - work_s}] * threads)
        lock = run.function(function, f"/usr/lib/{library}")
        for thread in range(threads):
            run.path("main", "tally", cpu_s=work_s, thread=thread)
            if threads > 1:
                run.path("main", "tally", lock, cpu_s=8 - work_s, thread=thread, state="lock")
        save(run, tmp_path / f"sweep/{threads}.h5")
    (path,) = document(headroom, "scaling", "sweep")["paths"]
    assert path["path"].startswith("main;tally;") and path["lost_s"] == pytest.approx(6)


def test_real_runs_name_the_caller_that_changed_and_the_one_that_stops_scaling(headroom, build):
    program = build("mpicc -O2 -g two_callers.c", "two_callers")
    one, slower, two = (headroom.profile(program, check_s, ranks=ranks)
                        for ranks, check_s in [(1, 0.4), (1, 0.9), (2, 0.4)])
    (path,) = (path for path in document(headroom, "compare", one, slower)["paths"]
               if not path["is_wait"])
    assert path["path"] == "main;check;dot"
    assert (path["before_s"], path["after_s"]) == pytest.approx((0.4, 0.9), abs=0.08)
    (path,) = (path for path in document(headroom, "scaling", one, two)["paths"]
               if not path["is_wait"])
    assert (path["path"], path["lost_s"]) == ("main;check;dot", pytest.approx(0.2, abs=0.08))


def test_cpp_paths_are_brief_in_words_and_whole_as_data(compare):
    path = "main;md::Run::go(int, char**);md::Verlet::run(int);a;b;md::Pair<float>::force(int)"
    report = compare([{path: 10}], [{path: 20}])
    assert list(verdicts(report)) == [path] and report["paths"][0]["called_from"] == "… > a > b"
    assert "is … > Verlet::run > a > b > Pair::force. It takes 100.0% longer" in notes(report)


def test_scaling_without_paths_says_so(headroom, tmp_path):
    repeats(tmp_path / "sweep", {"dot": 60})
    repeated(tmp_path / "sweep", BASE, BASE)
    study = document(headroom, "scaling", "sweep")
    assert study["paths"] == [] and "No call paths at 1x1" in notes(study)
