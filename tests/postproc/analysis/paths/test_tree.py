"""The rules by which raw frames become the call tree, on profiles whose every number is chosen."""

import random
from collections import Counter

import pytest
from pytest import approx

from support.harness import TESTS, row
from support.synthetic import CUT, FORK, IS_BLOCKED, RARE_CALLS, RECURSION, STATES, Synthetic

LIBC, GOMP, BLAS = "/lib/libc.so.6", "/lib/libgomp.so.1", "/lib/libblas.so.3"


def one_rank(window_s=1, **columns):
    run = Synthetic()
    run.rank(window_s, **columns)
    return run


def self_times(found):
    return {p["path"]: p["self_s"] for p in found["call_paths"] if p["self_s"]}


def shares(found):
    return {f["name"]: f["inclusive_coverage"] for f in found["functions"]}


def nameless(run, module):
    return run.function("", module, symbol="")


def test_plumbing_is_dropped_and_a_worker_continues_the_fork(report):
    run = one_rank(threads=[{}, {}])
    start = ["_start", run.function("__libc_start_main", LIBC),
             run.function("__libc_start_call_main", LIBC), "main", "solve"]
    fork = run.function("GOMP_parallel", GOMP)
    body = run.function("solve [OpenMP body 0]", parent="solve")
    run.path(*start, fork, body, "dot", cpu_s=0.75)
    run.path(*start, fork, nameless(run, GOMP), cpu_s=0.25, state="omp_imbalance")
    run.path(*start, FORK, run.function("start_thread", LIBC), nameless(run, GOMP), body, "dot",
             cpu_s=1, thread=1)
    found = report(run)
    assert self_times(found) == {"main;solve;solve [OpenMP body 0];dot": 1.75,
                                 "main;solve;[OpenMP wait for threads]": 0.25}
    assert shares(found)["solve"] == 1


def test_our_wrapper_is_the_mpi_function(report):
    run = one_rank(threads=[dict(mpi_s=1)])
    wrapper = run.function("wrap_MPI_Wait", "/opt/lib/headroom/openmpi.so")
    run.mpi_path("main", "halo", call="MPI_Wait", time_s=1)
    run.path("main", "halo", wrapper, run.function("PMPI_Wait", "/lib/libmpi.so.40"),
             nameless(run, "/lib/libopen-pal.so.40"), cpu_s=0.9, state="mpi")
    found = report(run)
    assert self_times(found) == {"main;halo;MPI_Wait": 0.9}
    assert row(found["functions"], name="halo")["inclusive_mpi_s"] == 1
    assert row(found["functions"], name="MPI_Wait")["coverage"] == 1


def test_recursion_is_short_and_counts_once(report):
    run = one_rank()
    task = run.function("walk [OpenMP task 0]", parent="walk")
    run.path("main", *["walk"] * 9, "visit", cpu_s=0.25)
    run.path("main", "walk", *[task, "walk"] * 4, "visit", cpu_s=0.25)
    run.path("main", *["even", "odd"] * 9, "visit", cpu_s=0.25)
    run.path("main", "even", "odd", RECURSION, "even", "odd", "visit", cpu_s=0.25)
    found = report(run)
    assert self_times(found) == {"main;walk;visit": 0.5, "main;even;odd;visit": 0.5}
    assert shares(found) == {"main": 1, "visit": 1, "walk": 0.5, "even": 0.5, "odd": 0.5}


def test_cut_and_rare_paths_show_as_such(report, text):
    run = one_rank(2)
    run.path("main", "solve", cpu_s=0.7)
    run.path("main", "solve", RARE_CALLS, cpu_s=0.1)
    run.path(CUT, "lost", cpu_s=0.2)
    run.path(CUT, "sleeper", cpu_s=0.5, activity=IS_BLOCKED)
    run.path("main", "sleeper", cpu_s=0.5, activity=IS_BLOCKED)
    found = report(run)
    assert self_times(found) == {"main;solve": 0.7, "main;solve;[rare calls]": 0.1,
                                 "[unknown callers];lost": 0.2}
    assert found["unwinding"] == approx({"complete_paths": 0.8, "complete_blocked_paths": 0.5})
    assert "80.0% of the run's sampled CPU time has a complete path" in text(run, "--view", "calls")


@pytest.mark.parametrize("seed", range(3))
def test_inclusive_time_is_that_of_the_paths_that_hold_the_function(report, seed):
    choose = random.Random(seed)
    run, inclusive, own = Synthetic(), Counter(), Counter()
    for rank in range(3):
        run.rank(100)
        for _ in range(60):
            frames = ["main", *choose.choices("abcdefgh", k=choose.randrange(14))]
            cpu_s = choose.randrange(1, 100) / 64
            run.path(*frames, cpu_s=cpu_s, rank=rank)
            inclusive.update(dict.fromkeys(frames, cpu_s))
            own[frames[-1]] += cpu_s
    found = report(run)
    assert shares(found) == approx({name: time_s / inclusive["main"]
                                    for name, time_s in inclusive.items()})
    by_leaf = Counter()
    for path in found["call_paths"]:
        by_leaf[path["name"]] += path["self_s"]
        callees = [p["inclusive_s"] for p in found["call_paths"]
                   if p["path"] == f"{path['path']};{p['name']}"]
        assert path["inclusive_s"] == approx(path["self_s"] + sum(callees))
    assert +by_leaf == approx(own)


def test_a_path_of_absurd_depth_keeps_its_time(report):
    run = one_rank()
    run.path(*[run.function(f"f{level}") for level in range(1500)], cpu_s=1)
    (path, self_s), = self_times(report(run, "--view", "calls")).items()
    assert self_s == 1 and path.endswith(";f999;[rare calls]")


def library_run():
    """`factor` on rank 0 and `test_gemm` on rank 1 both end in one nameless kernel."""
    run = Synthetic()
    gemm, inner = run.function("cblas_dgemm", BLAS), run.function("dgemm_", BLAS)
    kernel = nameless(run, BLAS)
    factor = "lin::Dense<double>::factor(int) const"
    for rank, caller, cpu_s in (0, factor, 3), (1, "test_gemm", 1):
        run.rank(3)
        run.path("main", caller, gemm, inner, kernel, cpu_s=cpu_s, rank=rank)
    return run


def names_in(printed, title):
    """The first column of a table, with its indents."""
    header, *lines = printed.split(title + "\n")[1].split("\n\n")[0].splitlines()
    width = min(header.find(label) % 999 for label in ("With callees", " Share"))
    return [line[2:width].rstrip() for line in lines if "░" in line or "█" in line]


def test_the_terminal_shows_the_users_part_of_the_tree(text):
    printed = text(library_run(), "--view", "calls")
    assert names_in(printed, "Call tree") == [
        "main", "  Dense::factor", "    cblas_dgemm", "  test_gemm", "    cblas_dgemm"]
    assert names_in(printed, "Callers of the top functions") == [
        "cblas_dgemm", "  Dense::factor", "  test_gemm"]
    assert "      dgemm_" in text(library_run(), "--view", "calls", "--all")
    assert "main → Dense::factor (75%) → cblas_dgemm (75%)" in text(library_run())


@pytest.mark.parametrize("typed", ["dgemm_", "DGEMM", " dgemm() "])
def test_callers_of_any_function(report, typed):
    callers = report(library_run(), "--function", typed)["callers"]
    assert [(c["depth"], c["name"][:9], c["share"]) for c in callers] == [
        (0, "dgemm_", 1), (1, "cblas_dge", 1), (2, "lin::Dens", 0.75), (3, "main", 0.75),
        (2, "test_gemm", 0.25), (3, "main", 0.25)]


@pytest.mark.parametrize("typed", ["factor", "Dense::factor", "lin::Dense<double>::factor"])
def test_a_name_may_be_typed_as_it_is_shown(text, typed):
    assert names_in(text(library_run(), "--function", typed), "What it calls") == [
        "Dense::factor", "  cblas_dgemm"]


def test_one_rank(report):
    assert self_times(report(library_run(), "--rank", 1)) == {
        "main;test_gemm;cblas_dgemm;dgemm_": 1}


@pytest.mark.parametrize("arguments, message", [
    (["--function", "absent"], 'no call path has a function "absent"'),
    (["--function", ""], "no call path has a function"),
    (["--function", "gemm"], "is part of 3 names"),
    (["--rank", "2"], "the profile has no rank 2; the run had 2 ranks"),
    (["--rank", "-1"], "takes the number of one rank"),
    (["--rank", "0", "--view", "mpi"], "applies only to the calls view"),
])
def test_bad_choices_are_refused(headroom, arguments, message):
    profile = library_run().write(headroom.new_name())
    assert message in headroom("report", *arguments, profile, status=2).stderr


def test_an_old_profile_says_that_it_has_no_paths(headroom):
    run = one_rank()
    run.sample(run.function("solve"), cpu_s=1)
    old = run.write(headroom.new_name())
    found = headroom.report(old)
    assert found["call_paths"] == [] and found["unwinding"]["complete_paths"] is None
    assert found["functions"]
    for key in "inclusive_coverage", "inclusive_mpi_s", "worth":
        assert {function[key] for function in found["functions"]} == {None}
        assert "no call paths" in found["not_measured"][f"functions.{key}"]
    assert "no call paths" in found["not_measured"]["call_paths"]
    for profile in old, TESTS / "runtime/format/format-1.h5":
        assert "an earlier Headroom" in headroom("report", "--view", "calls", profile).stdout
    assert "needs call paths" in headroom("report", "--function", "main", old, status=2).stderr


def test_a_wrapper_has_callers_even_at_a_site_that_only_one_reaches(report):
    run = one_rank(4, threads=[dict(mpi_s=4)])
    run.mpi_path("main", "forces", "reduce", call="MPI_Recv", time_s=2)
    run.mpi_path("main", "output", "reduce", call="MPI_Bcast", time_s=1)
    run.mpi_path("main", "halo", call="MPI_Wait", time_s=1)
    assert [(c["function"], c["called_from"], c["time_s"]) for c in report(run)["mpi_callers"]] == [
        ("MPI_Recv", "forces", 2), ("MPI_Bcast", "output", 1)]


def copy_of(run, address, **changes):
    """One more instruction in the same function, by default on the same line."""
    known = row(run.tables["locations"], **address)
    copy = {**address, "offset": address["offset"] + len(run.tables["locations"])}
    run.add("locations", **{**known, **copy, **changes})
    return copy


def test_copies_of_a_call_on_one_line_are_one_caller(report):
    run = one_rank(7, threads=[dict(mpi_s=7)])
    call = run.function("step", file="app.c", line=10)
    for place, time_s in (call, 2), (copy_of(run, call), 4), (copy_of(run, call, line=11), 1):
        run.mpi_path("main", place, "reduce", call="MPI_Allreduce", time_s=time_s)
    assert [(c["line"], c["time_s"]) for c in report(run)["mpi_callers"]] == [(10, 6), (11, 1)]


def test_a_call_that_never_returned_has_the_path_that_samples_saw(report):
    run = Synthetic()
    site, call = run.frame("reduce"), run.mpi_function("MPI_Barrier")
    run.rank(8, complete=0, threads=[dict(
        mpi_s=8, last_state=STATES.index("mpi"), last_state_s=3, last_call=call,
        last_call_module=site["module"], last_call_offset=site["offset"])])
    run.mpi_path("main", "solve", "reduce", call="MPI_Barrier", time_s=5)
    run.tables["mpi_sites"][0]["time_s"] = 8
    inside = run.function("PMPI_Barrier", "/lib/libmpi.so.40")
    run.path("main", "solve", "reduce", inside, cpu_s=5, state="mpi")
    run.path("main", "output", "reduce", inside, cpu_s=3, state="mpi")
    found = {f["name"]: f["inclusive_mpi_s"] for f in report(run)["functions"]}
    assert [found[name] for name in ("main", "solve", "output")] == approx([8, 5, 3])


def test_a_languages_plumbing_is_passed_over_unless_it_does_the_work(text):
    run = one_rank(2)
    run.path("main", "std::rt::lang_start_internal", "app::main", cpu_s=1.5)
    run.path("main", "std::_Function_handler<void ()>::_M_invoke", cpu_s=0.5)
    assert [name.strip() for name in names_in(text(run, "--view", "calls"), "Call tree")] == [
        "main", "app::main", "_Function_handler::_M_invoke"]
    assert "lang_start_internal" in text(run, "--view", "calls", "--all")
    assert "main → app::main (75%)" in text(run)


def test_a_librarys_sleeping_thread_is_neither_hot_nor_worth_anything(report, text):
    run = one_rank(10, threads=[dict(useful_s=4, lock_s=6), dict(role=1, cpu_s=0)])
    run.path("main", "solve", cpu_s=4)
    watch = run.function("Pool._handle_workers", "/usr/lib/python3.11/multiprocessing/pool.py")
    run.path(watch, run.function("poll", LIBC), run.function("__poll_inner", LIBC), cpu_s=10,
             thread=1, activity=IS_BLOCKED)
    assert "main → solve (100%)" in text(run)
    poll = row(report(run)["call_paths"], name="poll")
    assert (poll["inclusive_blocked_s"], poll["worth_low"]) == (10, None)
    assert "__poll_inner" not in text(run, "--view", "calls")


def test_the_summary_shows_what_a_worth_rests_on(text):
    run = one_rank(10)
    run.path("main", "solve", cpu_s=1)
    run.path("main", "solve", "dot", cpu_s=7)
    run.path("main", "rest", cpu_s=2)
    line, = (line for line in text(run).splitlines() if line.split()[:1] == ["solve"])
    assert "10.0%" in line and "80.0%" in line


def test_serial_python_is_not_sent_into_a_parallel_region(report):
    run = one_rank(10, threads=[{}, dict(useful_s=1)])
    run.path(run.function("relax", "/app/heat.py"), cpu_s=10)
    run.path("worker", cpu_s=1, thread=1)
    advice = row(report(run)["findings"], kind="serial_code")["advice"]
    assert "ranks or processes" in advice and "parallel region" not in advice


def test_a_python_decorator_does_not_hide_the_function(text):
    run, numpy = one_rank(), "/usr/lib/python3/dist-packages/numpy/linalg.py"
    api, solve, check = (run.function(name, numpy) for name in ("f.<locals>.api", "solve", "check"))
    run.path("main", api, nameless(run, BLAS), solve, check, cpu_s=1)
    assert names_in(text(run, "--view", "calls"), "Call tree")[-1].strip() == "solve"
    assert "main → solve (100%)" in text(run)


@pytest.mark.parametrize("seed", range(6))
def test_any_frames_in_any_order_keep_their_time(report, text, seed):
    choose = random.Random(seed)
    run, cpu_s, mpi_s = Synthetic(), 0, 0
    frames = [CUT, FORK, RARE_CALLS, RECURSION, "main", "_start", "<a>(", run.function("f@plt"),
              run.function("main [OpenMP body 0]", parent="main"), nameless(run, None),
              run.function("__libc_start_main", LIBC), run.function("GOMP_parallel", GOMP),
              run.function("wrap_MPI_Recv", "/opt/lib/headroom/mpi.so"), nameless(run, BLAS)]
    for rank in range(4):
        threads = choose.randint(1, 3)
        run.rank(50, threads=[dict(mpi_s=9, lock_s=choose.choice([0, 5]))] * threads)
        for _ in range(40 * (rank != 2)):
            path = choose.choices(frames, k=choose.randint(1, 7))
            time_s = choose.choice([0, 0.25, 1])
            if choose.random() < 0.3:
                mpi_s += time_s
                run.mpi_path(*path, "<a>(", call="MPI_Recv", time_s=time_s, rank=rank)
                continue
            cpu_s += time_s
            added = run.path(*path, cpu_s=time_s, rank=rank, state=choose.choice(STATES))
            added["thread"] = choose.randrange(-1, threads)
    found = report(run)
    tops = [path for path in found["call_paths"] if path["depth"] == 0]
    assert [sum(top[key] for top in tops) for key in ("inclusive_s", "inclusive_mpi_s")] == approx(
        [cpu_s, mpi_s])
    for function in found["functions"]:
        assert function["coverage"] <= function["inclusive_coverage"] <= 1
        assert 1 <= (function["worth_low"] or 1) <= (function["worth_high"] or 20)
    assert "No path has any time there" in text(run, "--rank", 2)
    assert "Top functions" in text(run)
