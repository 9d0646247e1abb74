"""Whether the source of a real program is shown, as it is edited and moved around a run."""

import os
import shutil
import sys

import pytest
from pytest import approx

from support.harness import PROGRAMS, call, retrying, row, timing
from support.places import line_of

FILES = ["inlined.c", "inlined_other.c"]
HOT_LINE = line_of("inlined.c", "in leaf")


class Project:
    """A program that is built in a tree of its own."""

    def __init__(self, headroom, compiler):
        self.headroom = headroom
        self.tree = headroom.folder / "my project"
        self.tree.mkdir()
        for name in [*FILES, "inlined.h", "burn.h"]:
            shutil.copy2(PROGRAMS / name, self.tree)
        self.source, self.program = self.tree / FILES[0], headroom.folder / "app"
        call([compiler, "-O2", "-g", *FILES, "-o", self.program], cwd=self.tree)

    def edit(self, old, new):
        self.source.write_text(self.source.read_text().replace(old, new))

    def outcome(self, profile, *options):
        """The status of the main file, and whether its hot line is shown."""
        report = self.headroom.report(profile, "--view", "source", *options)
        shown = [line["text"] for line in report["source_lines"]
                 if (line["file"], line["line"]) == (str(self.source), HOT_LINE)]
        assert all(text.endswith("/* in leaf */") for text in shown)
        return row(report["source_files"], file=str(self.source))["status"], bool(shown)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_changes_after_the_run(headroom, tmp_path, compiler):
    project = Project(headroom, compiler)
    profile = headroom.profile(project.program)
    assert project.outcome(profile) == ("verified", True)
    copy = shutil.copytree(project.tree, tmp_path / "elsewhere", copy_function=shutil.copy)
    project.edit("leaf(0.12)", "leaf(0.21)")
    assert project.outcome(profile) == ("changed", False)
    assert project.outcome(profile, "--source", copy) == ("verified", True)
    shutil.rmtree(project.tree)
    assert project.outcome(profile) == ("missing", False)


@pytest.mark.parametrize("compiler, new_text, copied, expected", [
    ("gcc", "SPIN(0.80);", False, ("changed", False)),    # It is newer than the program.
    ("gcc", "\n\nSPIN(0.08);", True, ("changed", False)),  # Its lines do not fit.
    ("gcc", "  SPIN(0.08);", True, ("changed", False)),   # Its columns do not.
    ("clang", "SPIN(0.80);", True, ("changed", False)),   # Only the compiler's checksum tells.
    ("clang", "SPIN(0.08);", False, ("verified", True)),  # It was merely touched.
])
def test_changes_between_the_build_and_the_run(headroom, compiler, new_text, copied, expected):
    project = Project(headroom, compiler)
    project.edit("SPIN(0.08);", new_text)
    program_s = project.source.stat().st_mtime + (1 if copied else -1)
    os.utime(project.program, (program_s, program_s))
    assert project.outcome(headroom.profile(project.program)) == expected


def test_fortran_that_moved_inside_its_last_procedure(headroom, tmp_path):
    source, program = tmp_path / "inlined.f90", tmp_path / "app"
    source.write_text((PROGRAMS / source.name).read_text())
    call(["gfortran", "-O2", "-g", source, "-o", program], cwd=tmp_path)

    def status():
        return row(headroom.measure(program)["source_files"], file=str(source))["status"]

    assert status() == "verified"
    source.write_text(source.read_text().replace("integer :: i\n    do i = 1, steps\n      x = x * "
                                                 "0.9999997", "integer :: i\n\n    ! Relax.\n    do"
                                                 " i = 1, steps\n      x = x * 0.9999997"))
    os.utime(program)  # As a copy would.
    assert status() == "changed"


@pytest.mark.parametrize("edit, expected", [("pass", "verified"),
                                            ("open(__file__, 'a').write('#')", "changed")])
def test_a_script_must_stay_as_it_is_while_it_runs(headroom, tmp_path, edit, expected):
    script = tmp_path / "work.py"
    script.write_text("import time\n\n\ndef work():\n    while time.process_time() < 0.2:\n"
                      f"        sum(range(9999))\n\n\nwork()\n{edit}\n")
    report = headroom.measure(sys.executable, script)
    assert row(report["source_files"], file=str(script))["status"] == expected
    assert [line["function"] for line in report["source_lines"]
            if line["text"].strip() == "sum(range(9999))"] == ["work"] * (expected == "verified")


def test_a_tree_that_the_job_cannot_see(headroom, tmp_path):
    project = Project(headroom, "gcc")
    moved = project.tree.rename(tmp_path / "moved")
    os.mkfifo(project.tree.mkdir() or project.source)  # The job must not wait for it.
    profile = headroom.profile(project.program)
    assert project.outcome(profile) == ("unverified", False)
    assert project.outcome(profile, "--source", moved) == ("plausible", True)


@retrying
def test_waiting_shows_at_the_call_and_at_the_lines_that_lead_there(headroom, build):
    report = headroom.measure(build("mpicc -O2 -g inlined_mpi.c"), ranks=2)

    def line(comment):
        return row(report["source_lines"], file=str(PROGRAMS / "inlined_mpi.c"),
                   line=line_of("inlined_mpi.c", comment))

    assert line("calls MPI")["mpi_s"] == approx(
        row(report["mpi"], function="MPI_Barrier")["time_s"])
    assert line("calls MPI")["mpi_s"] == approx(
        line("first meeting")["mpi_s"] + line("second meeting")["mpi_s"])
    assert line("steps")["mpi_s"] == approx(line("second meeting")["mpi_s"])
    with timing():
        assert line("second meeting")["mpi_s"] > 0.28
        assert line("works")["cpu_s"] == approx(0.3, abs=0.04)
