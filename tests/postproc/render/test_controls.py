"""No message lets a name steer the terminal."""

import re
import subprocess

import pytest

from support.flames import with_paths
from support.harness import environment

# Escape, a control sequence introducer in UTF-8 and as one byte, and a change of direction.
NAME = b"caf\xc3\xa9\xc5\x9b\x1b[2J\xc2\x9b2J\x9b2J\xe2\x80\xaez"


def said(headroom, *arguments, **variables):
    done = subprocess.run([headroom.command, *arguments], cwd=headroom.folder, timeout=60,
                          env={**environment(), **variables}, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    shown = done.stdout.decode()
    assert "caféś" in shown and not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", shown), shown
    return shown


@pytest.mark.parametrize("command", ["report", "scaling", "recover", "run --", ""])
def test_an_error_names_its_subject_as_text(headroom, command):
    said(headroom, *command.split(), NAME)


def test_the_runtime_names_files_and_values_as_text(headroom):
    assert "headroom report" in said(headroom, "run", "-o", NAME + b".h5", "--", "sleep", "0")
    assert "HEADROOM_SAMPLE_RATE" in said(headroom, "run", "--", "true", HEADROOM_SAMPLE_RATE=NAME)


def test_a_dry_run_shows_escapes_that_bash_reads(headroom):
    shown = said(headroom, "sweep", "--dry-run", "--threads", "1", "-o", "out", "--", "echo", NAME)
    word = shown.splitlines()[0].partition(" echo ")[2]
    assert subprocess.check_output(["bash", "-c", f"printf %s {word}"]) == NAME


def test_no_format_of_a_report_holds_a_control(headroom):
    name = "caféś\x1b[2J\x9b2J"
    profile = with_paths({f"main;{name}": 1}, name=name).write(headroom.new_name())
    for form in ["text", "csv", "json", "typed", "html", "folded", "speedscope"]:
        said(headroom, "report", "--format", form, profile)
    assert headroom.report(profile, "--view", "efficiency")["run"]["name"] == name
