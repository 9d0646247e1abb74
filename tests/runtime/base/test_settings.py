"""Settings as people type them, in any locale."""

import re

import pytest

from support.awkward import GNU_OPENMP, OPEN_MPI, TWO_RANKS, preloaded
from support.harness import call
from support.jobs import names, table_array


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    call(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE"])
    return {"LOCPATH": folder, "LC_ALL": "de_DE"}


@pytest.mark.parametrize("command, launcher", [(GNU_OPENMP, []), (OPEN_MPI, TWO_RANKS)])
def test_a_german_locale_changes_no_number_and_no_text(headroom, build, german, command, launcher):
    name = "<b>\"größer\"='1,5'\n"
    result = preloaded(headroom, build(command), "german", launcher=launcher, env={
        **german, "HEADROOM_SAMPLE_RATE": "62.5", "HEADROOM_NETWORK": "0.5,2.5,10,1",
        "HEADROOM_NAME": name + "x"})
    assert re.match(r"headroom: \d+\.\d\d s on .* efficiency \d\.\d\d", result.stderr)
    run = table_array(headroom.folder / "a.h5", "run")[0]
    assert (run["sample_period_s"], run["name"].decode()) == (0.016, name + "x")
    assert headroom.report("a.h5")["run"]["complete"]


def test_mistakes_are_named_once_for_a_job(headroom, build):
    result = preloaded(headroom, build(OPEN_MPI), "plain", launcher=TWO_RANKS, env={
        "HEADROOM_OUPTUT": "b.h5", "HEADROOM_SAMPLE_RATE": "12,5\x1b[2J",
        "headroom_quiet": " Yes\r", "HEADROOM_OUTPUT": " two words.h5 "})
    misspelt, unreadable = sorted(result.stderr.splitlines())
    assert "HEADROOM_OUPTUT is not a setting" in misspelt
    assert "HEADROOM_SAMPLE_RATE=12,5?[2J is ignored: it takes" in unreadable
    assert names(headroom.folder) == ["two words.h5"]


def test_a_relative_name_starts_where_the_program_did(headroom, build):
    preloaded(headroom, build(OPEN_MPI), "moves", launcher=TWO_RANKS)
    assert names(headroom.folder) == ["a.h5"]
