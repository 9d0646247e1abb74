"""The tutorial's commands, run as they stand."""

import json
import os
import re

import pytest

from support.harness import ROOT, call, retrying, row, timing


@pytest.mark.alone
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="The tutorial needs two cores")
@retrying
def test_the_tutorial_leads_to_the_predicted_speedup(headroom, tmp_path_factory):
    tutorial = (ROOT / "docs/tutorial.md").read_text()
    folder = tmp_path_factory.mktemp("tutorial")
    script = "".join(re.findall(r"^```sh\n(.*?)^```", tutorial, re.M | re.S))
    shown = call(["bash", "-eu", "-c", script], cwd=folder,
                 env={"PATH": f"{headroom.prefix}/bin:{os.environ['PATH']}", "COLUMNS": 100}).stdout
    assert len(set(re.findall(r"Result: \d.*", shown))) == 1 and (folder / "example.html").exists()
    findings = headroom.report(folder / "before/1.h5", "--view", "findings")["findings"]
    compared = json.loads(headroom("compare", "-f", "json", "--view", "verdict", "before", "after",
                                   cwd=folder).stdout)
    with timing():
        for block in "Efficiency", "Slowest and fastest rank", "Top MPI calls", "Top functions":
            assert f"\n{block}\n" in shown
        assert row(findings, kind="rank_imbalance")["speedup"] == pytest.approx(1.5, abs=0.2)
        assert compared["runs"][1]["speedup"] > 1.1
