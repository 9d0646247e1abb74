"""Functions that the compiler inlined appear under their own names, however a program is built."""

import shutil
from collections import Counter

import pytest
from pytest import approx

from support.harness import PROGRAMS, call, retrying, row, timing
from support.places import line_of
from support.synthetic import Synthetic

FILES = "-O2 -g inlined.c inlined_other.c"
SECONDS = {"leaf": 0.16, "middle": 0.08, "in_header": 0.04, "elsewhere": 0.04, "main": 0.04}
DEFINED_IN = {"in_header": "inlined.h", "elsewhere": "inlined_other.c"}


def hot_seconds(report):
    return {f["name"]: f["cpu_s"] for f in report["functions"] if f["coverage"] > 0.05}


def check_c_program(report, is_lto=False):
    with timing():
        assert hot_seconds(report) == approx(SECONDS, abs=0.02)
    for name in SECONDS:
        source = DEFINED_IN.get(name, "inlined.c")
        function = row(report["functions"], name=name)
        assert (function["file"], function["line"]) == (
            str(PROGRAMS / source), line_of(source, f"defines {name}"))
        assert function["inlined"] == (name != "main" and (name != "elsewhere" or is_lto))
        place = {"file": str(PROGRAMS / source), "line": line_of(source, f"in {name}")}
        assert row(report["lines"], **place)["function"] == name
        loops = [loop for loop in report["loops"] if place.items() <= loop.items()]
        assert {loop["function"] for loop in loops} == {name}
        assert {loop["compiled_in"] for loop in loops} == {"main" if function["inlined"] else name}


@pytest.mark.parametrize("compiler", [
    "gcc -gdwarf-4", "gcc -gdwarf-5 -gz", "gcc -flto", "gcc -gsplit-dwarf",
    "clang -gdwarf-4", "clang -gdwarf-5", "clang -flto"])
@retrying
def test_c_functions_lines_and_loops(headroom, build, compiler):
    check_c_program(headroom.measure(build(f"{compiler} {FILES}")), "-flto" in compiler)


@retrying
def test_a_separate_debug_file_has_them_too(headroom, build, tmp_path):
    program = shutil.copy(build(f"gcc -gdwarf-4 {FILES}"), tmp_path)
    call(["objcopy", "--only-keep-debug", program, f"{program}.debug"])
    call(["objcopy", "--strip-all", f"--add-gnu-debuglink={program}.debug", program])
    check_c_program(headroom.measure(program))


def test_time_by_machine_code_is_still_there(headroom, build):
    profile = headroom.profile(build(f"gcc -gdwarf-4 {FILES}"))
    functions = headroom.report(profile)["functions"]
    merged = headroom.report(profile, "--no-inlined")
    assert not any(function["inlined"] for function in merged["functions"])
    in_main = sum(f["cpu_s"] for f in functions if f["inlined"] or f["name"] == "main")
    assert row(functions, name="main")["compiled_s"] == approx(in_main, abs=0.009)
    assert row(merged["functions"], name="main")["cpu_s"] == approx(
        row(functions, name="main")["compiled_s"])
    assert row(merged["lines"], source=f"inlined.c:{line_of('inlined.c', 'in leaf')}",
               function="main")


def check_cpp_program(report, closure="main::{lambda#2}"):
    with timing():
        assert hot_seconds(report) == approx(dict.fromkeys([
            "grid::Mesh::relax(long) const", "grid::total<double>(double*)",
            "grid::fill(grid::Mesh const&, unsigned long)", "grid::fill(double (*) [3])",
            "(anonymous namespace)::hidden(char const*)", closure], 0.06), abs=0.02)


@pytest.mark.parametrize("compiler, closure", [
    ("g++ -flto", "main::{lambda#2}"), ("clang++", "main::$_1::operator()(int) const")])
@retrying
def test_cpp_names_are_those_of_the_demangler(headroom, build, compiler, closure):
    check_cpp_program(headroom.measure(build(f"{compiler} -O2 -g inlined.cpp")), closure)


@retrying
def test_declarations_that_dwz_moved_to_a_shared_file(headroom, build, tmp_path):
    copies = [shutil.copy(build("g++ -O2 -g inlined.cpp"), tmp_path / name) for name in "ab"]
    call(["dwz", "--multifile", tmp_path / "shared.debug", *copies])
    check_cpp_program(headroom.measure(copies[0]))


@pytest.mark.skipif(not shutil.which("rustc"), reason="rustc is not installed")
@pytest.mark.parametrize("flags", [[], ["-C", "symbol-mangling-version=v0"]], ids=["default", "v0"])
@retrying
def test_rust_functions(headroom, tmp_path, flags):
    call(["rustc", "-O", "-g", *flags, PROGRAMS / "inlined.rs", "-o", tmp_path / "app"])
    report = headroom.measure(tmp_path / "app")
    with timing():
        assert {f["name"]: f["inlined"] for f in report["functions"] if f["coverage"] > 0.2} == {
            "<inlined::grid::Mesh as inlined::grid::Relax>::relax": True,
            "inlined::grid::smooth": False}


@pytest.mark.parametrize("flags", ["-O2 -flto", "-O1 -fno-inline"])
@retrying
def test_fortran_procedures_have_one_name_inlined_or_not(headroom, build, tmp_path, flags):
    report = headroom.measure(build(f"gfortran {flags} -g -J {tmp_path} inlined.f90"))
    hot = {f["name"]: f for f in report["functions"] if f["coverage"] > 0.05}
    with timing():
        assert {name: function["line"] for name, function in hot.items()} == {
            name: line_of("inlined.f90", f"subroutine {heading}") for name, heading in [
                ("fluxes::advance", "advance(x)"), ("fluxes::advance::limit", "limit()"),
                ("MAIN::finish", "finish()")]}
    assert {function["inlined"] for function in hot.values()} == {"-flto" in flags}


def test_a_call_in_a_header_goes_by_the_line_that_uses_the_header(report):
    run = Synthetic()
    run.rank(window_s=2, threads=[{"mpi_s": 1}])
    site = run.function("main", file="/app/main.cc", line=10)
    for caller, (name, file, called_from, line) in enumerate([
            ("step()", "/app/main.cc", "/app/main.cc", 12),
            ("release()", "/app/util.hpp", "/app/main.cc", 5)], start=-1):
        run.add("inlined_functions", name=name, file=file, line=1, module=site["module"])
        run.add("inlined_calls", function=caller + 1, caller=caller, file=called_from, line=line)
    run.tables["locations"][-1].update(file="/app/util.hpp", line=2, inlined_call=1)
    run.sample(run.function("free", "/lib/libc.so.6"), 1, caller_module=site["module"],
               caller_offset=site["offset"])
    run.mpi_call("MPI_Barrier", 1, **site)
    result = report(run)
    assert row(result["library_callers"], source="main.cc:5", function="step()")
    assert row(result["mpi_sites"], site="step (main.cc:5)", inlined_at="main (main.cc:12)")
    assert row(report(run, "--no-inlined")["mpi_sites"], site="main (main.cc:5)", inlined_at=None)


@retrying
def test_call_sites_in_an_inlined_wrapper_are_told_apart(headroom, build):
    report = headroom.measure(build("mpicc -O2 -g inlined_mpi.c"), ranks=2)
    wrapper, first, second = (f"inlined_mpi.c:{line_of('inlined_mpi.c', comment)}" for comment
                              in ["calls MPI", "first meeting", "second meeting"])
    sites = sorted((site for site in report["mpi_sites"] if site["function"] == "MPI_Barrier"),
                   key=lambda site: site["time_s"])
    assert Counter(site["site"] for site in sites) == {f"meet ({wrapper})": 2}
    with timing():
        assert [site["inlined_at"] for site in sites] == [f"main ({first})", f"step ({second})"]
        assert report["imbalanced_functions"][0]["name"] == "step"
