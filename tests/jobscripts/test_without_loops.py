"""A build with -DHEADROOM_LOOPS=OFF says what it lacks, and gets the rest right."""

import os
from pathlib import Path

import pytest

from support.assembled import Assembled, loop
from support.harness import Headroom, row
from support.sets import document

WHY = "built without loop analysis"


@pytest.fixture
def without(tmp_path):
    if "TEST_BUILD" not in os.environ:
        pytest.skip("TEST_BUILD is not set; tests/run sets it")
    tree = Headroom(Path(os.environ["TEST_BUILD"]), tmp_path)
    tree.command = tree.prefix / "bin/headroom-without-loops"
    return tree


def test_a_report_says_that_loops_were_not_analysed(headroom, without, tmp_path):
    run = Assembled(tmp_path)
    run.code("scale", loop("vmulsd xmm0, xmm1, [rsi+8*rax]; vmovsd [rdi+8*rax], xmm0"), hot=10)
    profile = run.write(tmp_path / "a.h5")
    full, report = headroom.report(profile), without.report(profile)
    assert len(full["loops"]) == 1 and report["loops"] == []
    assert report["loop_metrics"]["time_in_loops"] is None
    assert WHY in report["not_measured"]["loop_metrics.time_in_loops"]
    assert WHY in " ".join(without("report", "--view", "loops", profile).stdout.split())
    assert "or more, as this build analyses no loops" in without("report", profile).stdout
    for key in ["efficiency", "functions", "lines"]:
        assert report[key] == full[key]


def test_doctor_and_count_name_the_cause(without):
    check = row(document(without, "doctor", status=None)["checks"], topic="loops")
    assert check["status"] == "missing" and WHY in check["text"]
    assert WHY in without("count", "--", "true", status=2).stderr
