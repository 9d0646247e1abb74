"""In real runs, time goes to the callers that the source says, and findings name them."""

import pytest
from pytest import approx

from support.harness import PASSIVE, retrying, row, timing

YIELDING = {"OMPI_MCA_mpi_yield_when_idle": 1}


@pytest.mark.parametrize("compiler, threads", [("gcc", 1), ("gcc -fopenmp", 2),
                                               ("clang -fopenmp", 2)])
@retrying
def test_two_callers_of_one_leaf(headroom, build, compiler, threads):
    found = headroom.measure(build(f"{compiler} -O2 -g callers.c"), threads=threads, env=PASSIVE)
    shares = {f["name"]: f["inclusive_coverage"] for f in found["functions"]}
    assert all(f["inclusive_coverage"] >= f["coverage"] for f in found["functions"])
    paths = [p["path"].split(";") for p in found["call_paths"] if p["name"] == "burn"]
    assert len(paths) == 2
    body = [name for name in paths[0] if name.startswith("spread [OpenMP body")]
    assert len(body) == threads - 1
    assert paths[0] == ["main", "alpha", "spread", *body, "leaf", "burn"]
    assert paths[1][:2] == ["main", "beta"]
    assert paths[1][paths[1].index("compare"):] == ["compare", "descend", *paths[0][2:]]
    with timing():
        assert found["unwinding"]["complete_paths"] > 0.99
        assert shares["main"] == approx(1, abs=0.03)
        assert [shares[name] for name in ("alpha", "beta", "descend")] == approx(
            [0.75, 0.25, 0.25], abs=0.05)


@pytest.mark.alone
@retrying
def test_one_wrapper_has_two_callers(mpi):
    profile = mpi.new_name()
    printed = mpi.launch(profile, 2, mpi.build("mpicc", "-DWITH_MPI callers.c")).stdout
    waited_s = [sum(map(float, column)) for column in zip(*map(str.split, printed.splitlines()))]
    found = mpi.report(profile)
    assert row(found["mpi_sites"], function="MPI_Barrier")["calls"] == 80
    assert row(found["call_paths"], path="main;alpha;spread;leaf;MPI_Barrier")
    assert not [p for p in found["call_paths"] if "wrap_" in p["path"] or "PMPI_B" in p["path"]]
    with timing():
        assert [row(found["functions"], name=name)["inclusive_mpi_s"]
                for name in ("alpha", "beta")] == approx(waited_s, abs=0.1 * sum(waited_s))
        for table in "mpi_callers", "wait_callers":
            callers = [c for c in found[table] if c["function"] == "MPI_Barrier"]
            assert [c["called_from"].split()[0] for c in callers] == ["alpha", "descend"]
        assert "on behalf of alpha (callers.c:" in row(found["findings"],
                                                       kind="rank_imbalance")["evidence"]


@pytest.mark.alone
@retrying
def test_a_caller_that_comes_late_gets_its_share(mpi):
    profile = mpi.new_name()
    printed = mpi.launch(profile, 1, mpi.build("mpicc", "late_caller.c")).stdout
    usual_s, late_s = map(float, printed.split())
    functions = mpi.report(profile)["functions"]
    usual, late = (row(functions, name=name)["inclusive_mpi_s"] for name in ("usual", "late"))
    with timing():
        assert late / (usual + late) == approx(late_s / (usual_s + late_s), abs=0.05)


@pytest.fixture
def on_behalf(headroom, build):
    """The report of a scenario. The library has a name that makes it no user code."""
    library = build("gcc -O2 -fopenmp -shared -fPIC -s -DLIBRARY on_behalf.c", "libfftw3_test.so")
    program = build(f"mpicc.openmpi -O2 -g -fopenmp on_behalf.c {library}")
    return lambda scenario, **options: headroom.measure(program, scenario, env=YIELDING, **options)


@pytest.mark.alone
@retrying
def test_nameless_code_goes_by_its_entry_and_the_finding_by_its_caller(on_behalf):
    found = on_behalf("library", ranks=2)
    own = {f["name"]: f["cpu_s"] for f in found["functions"] if f["module"] == "libfftw3_test.so"}
    assert row(found["call_paths"], name="transform")["path"].endswith(";filter;transform")
    with timing():
        assert own == approx({"transform": 0.5, "invert": 0.2}, abs=0.06)
        finding = row(found["findings"], kind="rank_imbalance")
        assert finding["function"] == "filter" and "its calls of transform" in finding["evidence"]
        assert found["late_functions"][0] == row(found["late_functions"], function="transform",
                                                 caller="filter")


@pytest.mark.alone
@pytest.mark.parametrize("scenario, options, kind, function, words", [
    ("library-region", dict(ranks=1, threads=2), "thread_imbalance", "solve",
     "call of multiply_in_parallel in solve (on_behalf.c:"),
    ("inlined-wrapper", dict(ranks=2), "serialisation", "pressure", "on behalf of pressure"),
    ("mutex", dict(ranks=1), "locks", "update", "update (on_behalf.c:"),
])
@retrying
def test_findings_name_the_users_function(on_behalf, scenario, options, kind, function, words):
    findings = on_behalf(scenario, **options)["findings"]
    with timing():
        finding = row(findings, kind=kind)
        assert finding["function"] == function and words in finding["evidence"]
        assert "schedule(" not in finding["advice"]


@pytest.mark.alone
@pytest.mark.parametrize("pattern, worths", [
    ("one-phase", {"on_slow": 14 / 9, "small_on_slow": 14 / 12, "on_fast": 1, "common": 14 / 10}),
    ("two-phases", {"on_slow": 15 / 8, "on_fast": 15 / 11, "common": 15 / 11}),
])
@retrying
def test_worth_on_slow_and_fast_ranks(headroom, build, pattern, worths):
    found = headroom.measure(build("mpicc.openmpi -O2 -g -fopenmp worth.c"), pattern, "none",
                             "sleep", ranks=2, env=YIELDING)
    with timing():
        for name, worth in worths.items():
            function = row(found["functions"], name=name)
            low, high = function["worth_low"], function["worth_high"]
            assert low / 1.15 <= worth <= 1.15 * high
            assert found["free_cores"]["busy_node"] or [low, high] == approx([worth] * 2, rel=0.15)
