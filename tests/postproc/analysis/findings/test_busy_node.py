"""Beside two busy loops, the load is the first finding and the program's own faults follow."""

import re

import pytest
from pytest import approx

from support.harness import PASSIVE, call, retrying, row, timing
from support.load import two_busy_cores

pytestmark = pytest.mark.alone

MPI = "mpicc.openmpi -O2 -g -DSTEPS=20 -DWITH_MPI parallel.c"
OPENMP = "gcc -O2 -g -DSTEPS=20 -fopenmp parallel.c"
TWO_RANKS, TWO_THREADS = dict(ranks=2), dict(threads=2)


def under_load(headroom, *command, **options):
    with two_busy_cores():
        return headroom.profile(*command, **options)


def losses(result):
    return [finding for finding in result["findings"] if finding["basis"] == "measured"]


@pytest.mark.parametrize("source, arguments, options, kind, speedup", [
    (MPI, "rank-skew 3,1", TWO_RANKS, "rank_imbalance", 1.5),
    (OPENMP, "thread-skew 3,1", TWO_THREADS, "thread_imbalance", 1.5),
    (OPENMP, "thread-skew 3,1", dict(threads=2, env=PASSIVE), "thread_imbalance", 1.5),
    (OPENMP, "amdahl 2,1", TWO_THREADS, "serial_code", 1.5),
    (OPENMP, "critical 2", TWO_THREADS, "locks", None),
])
@retrying
def test_a_fault_outlasts_the_load(headroom, build, source, arguments, options, kind, speedup):
    result = headroom.report(
        under_load(headroom, build(source), *arguments.split(), "compute", **options))
    with timing():
        assert [finding["kind"] for finding in losses(result)[:2]] == ["displaced", kind]
        assert speedup is None or losses(result)[1]["speedup"] == approx(speedup, rel=0.15)


@retrying
def test_so_do_repeated_page_faults(headroom, build):
    program = build("gcc -O2 -g -fopenmp faulting.c -lm")
    load, faults = losses(headroom.report(under_load(headroom, program, "heap", 150)))[:2]
    with timing():
        assert (load["kind"], faults["kind"]) == ("displaced", "page_faults")
        assert faults["line"] and (faults["speedup"] or 1) > 1.5


@pytest.mark.parametrize("source, pattern, options", [
    (MPI, "rank-skew", TWO_RANKS), (OPENMP, "thread-skew", TWO_THREADS)])
@retrying
def test_an_even_program_gets_no_blame(headroom, build, source, pattern, options):
    result = headroom.report(under_load(headroom, build(source), pattern, "3,3", "compute",
                                        **options))
    with timing():
        assert [finding["kind"] for finding in losses(result)] == ["displaced"]
        assert result["efficiency"]["parallel"] < result["free_cores"]["parallel"]
        assert result["free_cores"]["parallel"] > 0.9
        assert result["efficiency"]["mpi_transfer"] in (None, approx(1, abs=0.03))
        assert not any(finding["kind"] == "off_cpu" or "OMP_NUM_THREADS" in finding["advice"]
                       for finding in result["findings"])


@retrying
def test_the_summary_agrees_with_the_functions_view(headroom, build):
    profile = under_load(headroom, build("gcc -O2 -g children.c"), "none")
    result = headroom.report(profile)
    share = re.search(r"^ +in_parent .*?([\d.]+)%", headroom("report", profile).stdout, re.M)[1]
    with timing():
        assert result["run"]["elapsed_s"] > 0.45
        assert result["free_cores"]["elapsed_s"] == approx(0.3, rel=0.1)
        assert float(share) / 100 == approx(row(result["functions"], name="in_parent")["coverage"],
                                            abs=0.05)


@pytest.mark.parametrize("source, ranks", [(MPI, 2), (OPENMP, 0)])
@retrying
def test_the_closing_line_names_the_load(headroom, build, source, ranks):
    with two_busy_cores():
        done = call([*headroom.launcher(headroom.new_name(), ranks), build(source),
                     "rank-skew" if ranks else "thread-skew", "1,1", "compute"],
                    cwd=headroom.folder, env={"OMP_NUM_THREADS": 1 if ranks else 2})
    with timing():
        told = re.search(r"distorted: a thread waited for a core for (\d+)%", done.stderr)
        assert told and int(told[1]) > 25
