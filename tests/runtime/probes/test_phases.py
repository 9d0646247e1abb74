"""Named phases and the timeline."""

import pytest

from support.harness import PASSIVE, call, retried, row, timing
from support.tables import table


@pytest.mark.parametrize("compiler", ["gcc", "gcc -no-pie -fno-pie", "clang++ -x c++"])
def test_phases_need_no_link_flag(headroom, build, compiler):
    program = build(f"{compiler} -O2 -fopenmp -I{headroom.prefix}/include phases.c")
    assert call([program]).stderr == ""

    def check():
        phases = table(headroom.profile(program, threads=2, env=PASSIVE), "phases")
        rows = [row(phases, name=name, thread=1) for name in ("serial", "uneven", "whole")]
        assert [phase["entries"] for phase in rows] == [1, 2, 1]
        found = [phase[column] for phase in rows
                 for column in ("wall_s", "useful_s", "omp_imbalance_s", "idle_s")]
        with timing():
            assert found == pytest.approx([0.2, 0, 0, 0.2,
                                           0.2, 0.1, 0.1, 0,
                                           0.4, 0.1, 0.1, 0.2], abs=0.03)
    retried(check)


def test_fortran_phases(headroom, build, tmp_path):
    program = build(f"gfortran -J{tmp_path} {headroom.prefix}/include/headroom.f90 phases.f90")
    assert call([program]).stderr == ""
    phases = table(headroom.profile(program), "phases")
    assert [(phase["name"], phase["entries"]) for phase in phases] == [("solve", 3)]


def test_the_timeline_keeps_its_size_and_shows_when_threads_worked(headroom, build):
    program = build("gcc -O2 -g -fopenmp omp_states.c")

    def check():
        scenarios = ["deep"] * 10 + ["single"] * 5
        profile = headroom.profile(program, *scenarios, threads=2, env=PASSIVE)
        bins = table(profile, "timeline")
        assert 32 <= len(bins) <= 64
        assert sum(b["width_s"] for b in bins) == pytest.approx(
            table(profile, "ranks")[0]["window_s"])
        for part, useful in (([b for b in bins if b["begin_s"] < 0.9], 1),
                             ([b for b in bins if b["begin_s"] > 1.1], 0.5)):
            width_s = sum(b["width_s"] for b in part)
            shares = [sum(b[key] for b in part) / width_s for key in ("useful_s", "thread_wait_s")]
            with timing():
                assert shares == pytest.approx([useful, 1 - useful], abs=0.06)
    retried(check)
