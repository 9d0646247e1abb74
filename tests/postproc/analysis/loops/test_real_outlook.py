"""Compiled loops that really run, and the node that they run on."""

import json

import pytest

from support.harness import retrying, row, timing

SCALAR = "gcc -O2 -g -fno-tree-vectorize arrays.c -lm"


def kinds(report):
    return {finding["kind"]: finding for finding in report["findings"]}


@retrying
def test_the_same_loop_gains_in_l1_and_not_in_memory(headroom, build):
    small = headroom.measure(build(SCALAR), "product", 4, 700)
    large = headroom.measure(build(SCALAR), "product", 200000, 600)
    near, far = (row(report["loops"], function="product") for report in (small, large))
    assert near["fully_vectorised"] == far["fully_vectorised"]
    with timing():
        assert (near["data_in"], far["data_in"]) == ("L1", "memory")
        assert near["expected_gain"] > 2 > far["expected_gain"]
        assert kinds(small)["vectorise_loop"]["speedup"] > 1.5
        assert "memory_bound" not in kinds(small)


def test_an_unoptimised_loop_gets_no_number(headroom, build):
    report = headroom.measure(build("gcc -O0 -g arrays.c -lm"), "product", 4, 100)
    assert "without optimisation" in row(report["loops"], function="product")["no_gain_because"]
    assert "vectorise_loop" not in kinds(report)


def test_reports_find_what_doctor_measured(headroom, build, tmp_path):
    env = {"XDG_DATA_HOME": tmp_path}
    doctor = headroom("doctor", "--measure", "--format=json", env=env, status=None)
    if "other programs are using its cores" in doctor.stderr:
        pytest.skip("doctor rightly refuses to measure a busy machine")
    rates = json.loads(doctor.stdout)["node_rates"]
    assert rates["core_l2_gb_per_s"] > rates["core_memory_gb_per_s"] > 0.5
    assert 0.5 < rates["clock_ghz"] < 8
    profile = headroom.profile(build(SCALAR), "product", 4, 200)
    bounds = json.loads(headroom("report", "--view=loops", "--format=json", profile,
                                 env=env).stdout)["loop_bounds"]
    assert bounds["rates_file"] == rates["file"]
    assert bounds["l2_gb_per_s"] == pytest.approx(rates["core_l2_gb_per_s"], abs=0.01)
