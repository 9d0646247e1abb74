"""Memory over time, its growth and its limit, from profiles whose every number is chosen."""

import json
import math
import random

import pytest
from pytest import approx

from support.harness import row
from support.memory import MIB, NODE, SLURM, add_memory
from support.synthetic import Synthetic


def one_rank(mebibytes_at, rank_columns=None, **options):
    run = Synthetic()
    run.rank(48, **(rank_columns or {}))
    add_memory(run, mebibytes_at, **options)
    return run


def kinds(result):
    return [finding["kind"] for finding in result["findings"]]


def temporaries(seed):
    chance = random.Random(seed)
    return lambda at: 100 + chance.uniform(0, 400)


@pytest.mark.parametrize("shape", [
    pytest.param(lambda at: 100 + 480 * at, id="line"),
    pytest.param(lambda at: 100 + 480 * at + 300 * min(10 * at, 1), id="after start-up"),
    pytest.param(lambda at: 100 + 480 * at if at < 0.98 else 10, id="freed at the end"),
    pytest.param(lambda at: 100 + 480 * max(at - 0.45, 0), id="from half way"),
    pytest.param(lambda at: 100 + 480 * at + 300 * (at > 0.6), id="with one step"),
    pytest.param(lambda at: 100 + 30 * math.floor(16 * at), id="many stairs"),
    pytest.param(lambda at: 100 + 480 * at + 200 * (20 * at % 1), id="beneath a sawtooth"),
    pytest.param(lambda at: 100 + 480 * at + 2000 * (7 * at % 1 > 0.01),
                 id="beneath temporaries with few gaps"),
])
def test_steady_growth_is_found(report, shape):
    result = report(one_rank(shape, limit=100000))
    assert result["memory"]["growth_bytes_per_s"] == approx(10 * MIB, rel=0.1)
    assert kinds(result) == ["memory_growth"]


@pytest.mark.parametrize("shape", [
    pytest.param(lambda at: 500, id="flat"),
    pytest.param(lambda at: 900 * min(at / 0.1, 1), id="start-up"),
    pytest.param(lambda at: 900 * min(at / 0.7, 1), id="long start-up"),
    pytest.param(lambda at: 900 * (1 - math.exp(-4 * at)), id="a cache fills"),
    pytest.param(lambda at: 100 + 800 * max(at - 0.8, 0), id="output at the end"),
    *(pytest.param(lambda at, n=n: 100 + 100 * math.floor(n * at), id=f"{n} steps")
      for n in (2, 3, 4, 5, 6)),
    *(pytest.param(lambda at, n=n: 100 + 500 * (n * at % 1), id=f"{n} teeth")
      for n in (1.5, 1.99, 2.5, 3, 7, 30)),
    *(pytest.param(temporaries(seed), id=f"temporaries {seed}") for seed in range(3)),
])
def test_other_shapes_raise_no_alarm(report, shape):
    result = report(one_rank(shape))
    assert result["memory"]["growth_bytes_per_s"] == 0
    assert result["memory"]["until_limit_s"] is None
    assert kinds(result) == ["healthy"]


def test_growth_that_quickens_has_its_latest_rate(report):
    result = report(one_rank(lambda at: 100 + 480 * at * at, limit=100000))
    assert result["memory"]["growth_bytes_per_s"] == approx(18 * MIB, rel=0.1)


def test_the_finding_says_when_the_limit_is_reached(report):
    result = report(one_rank(lambda at: 40 + 480 * at, limit=4096, used_bytes=1096 * MIB))
    assert result["memory"]["until_limit_s"] == approx(300)
    finding = result["findings"][0]
    assert finding["title"].endswith("would reach its limit after 5.8 min")
    assert "the cgroup's limit of 4 GiB is reached 5.0 min after the 48 s" in finding["evidence"]
    assert (finding["basis"], finding["speedup"]) == ("measured", None)


@pytest.mark.parametrize("limit, basis", [(800, "alarm"), (400, "alarm"), (10**8, "check")])
def test_growth_ranks_by_how_near_the_limit_is(report, limit, basis):
    findings = report(one_rank(lambda at: 480 * at, limit=limit, limit_kind=SLURM))["findings"]
    assert row(findings, kind="memory_growth")["basis"] == basis


@pytest.mark.parametrize("reserved, found", [(600, "healthy"), (5000, "memory_growth")])
def test_filling_an_array_matters_only_if_it_will_not_fit(report, reserved, found):
    result = report(one_rank(lambda at: 480 * at, reserved_at=lambda at: reserved))
    assert result["memory"]["growth_bytes_per_s"] == approx(10 * MIB)
    assert kinds(result) == [found]


def test_a_node_sums_its_ranks_with_shared_memory_once(report):
    run = Synthetic()
    shapes = [lambda at: 400 if at < 0.3 else 200, lambda at: 400 if at > 0.7 else 200,
              lambda at: 200 + 96 * at, lambda at: 200 + 48 * at]
    for rank, shape in enumerate(shapes):
        run.rank(48, host="ab"[rank // 2])
        add_memory(run, shape, rank=rank, shared=100, all_shared_bytes=100 * MIB)
    result = report(run)
    first, second = (row(result["memory_nodes"], node=name) for name in "ab")
    assert (first["peak_bytes"], first["limit_share"]) == (500 * MIB, approx(0.5))
    assert first["resident_bytes"][24] == 300 * MIB
    assert second["growth_bytes_per_s"] == approx(3 * MIB, rel=1e-3)
    assert second["until_limit_s"] == approx((1000 - 444) / 3, rel=1e-3)
    memory = result["memory"]
    assert (memory["peak_bytes"], memory["growth_rank"]) == (400 * MIB, 2)
    assert "limit of 1000 MiB on b" in result["findings"][0]["evidence"]


def test_ranks_with_limits_of_their_own(report):
    run = Synthetic()
    for rank, held in enumerate([100, 900]):
        run.rank(48)
        add_memory(run, lambda at, held=held: held, rank=rank, limit_id=rank)
    node, = report(run)["memory_nodes"]
    assert (node["limit_bytes"], node["limit_share"]) == (2000 * MIB, approx(0.9))


def test_many_ranks_share_rows_and_keep_their_peaks(report):
    run = Synthetic()
    for rank in range(300):
        run.rank(48)
        add_memory(run, lambda at, rank=rank: 70 if rank == 201 else 1, rank=rank)
    rows = report(run, "--view", "memory")["memory_ranks"]
    assert len(rows) == 150
    assert (rows[0]["rank"], rows[0]["last_rank"], rows[0]["peak_bytes"]) == (200, 201, 70 * MIB)


@pytest.mark.parametrize("held, ending, options, verdict", [
    (950, "", {}, "likely"),
    (300, "", {"kill_seen_s": 48}, "likely"),
    (300, "", {"kill_seen_s": 2}, "unlikely"),
    (800, "", {}, "possible"),
    (300, "", {}, "unlikely"),
    (950, "SIGTERM", {}, "unlikely"),
    (950, "SIGABRT", {}, "possible"),
    (300, "SIGSEGV", {"kill_seen_s": 48}, "unlikely"),
])
def test_a_killed_job_says_whether_memory_ended_it(report, held, ending, options, verdict):
    result = report(one_rank(lambda at: held, {"complete": 0, "ending": ending}, **options))
    finding = result["findings"][0]
    assert (result["memory"]["out_of_memory"], finding["kind"]) == (verdict, "incomplete")
    assert ("out of memory" in finding["title"]) == (verdict == "likely")
    assert f"{held} MiB was in use" in finding["evidence"]


def test_the_verdict_tells_the_jobs_memory_from_that_of_others(report):
    run = one_rank(lambda at: 50, {"complete": 0}, limit_kind=NODE, used_bytes=500 * MIB)
    assert "the ranks there held 50 MiB" in report(run)["findings"][0]["evidence"]


def test_the_time_of_the_limit_counts_from_the_end_of_the_rank_that_grows(report):
    run = Synthetic()
    for rank, (window_s, shape) in enumerate([(48, lambda at: 100), (24, lambda at: 480 * at)]):
        run.rank(window_s, complete=0)
        add_memory(run, shape, rank=rank, window_s=window_s)
    growth = row(report(run)["findings"], kind="memory_growth")
    assert "21 s after the 24 s measured" in growth["evidence"]


def test_a_steep_rise_is_followed_past_the_last_save(report):
    run = Synthetic()
    run.rank(1, complete=0)
    add_memory(run, lambda at: 600 * at, window_s=1)
    assert report(run)["memory"]["out_of_memory"] == "likely"


def test_the_summary_has_the_peak(text):
    run = one_rank(lambda at: 512, limit=2048, limit_kind=NODE)
    assert "Peak memory: 512 MiB; 25.0% of the node's 2 GiB was in use." in text(run)


def test_an_old_profile_has_its_peak_and_reasons_for_the_rest(report):
    run = Synthetic()
    run.rank(48, peak_memory_bytes=5 * MIB, complete=0)
    result = report(run)
    assert result["memory"]["peak_bytes"] == 5 * MIB
    for key in ("growth_bytes_per_s", "limit_bytes", "out_of_memory"):
        assert result["memory"][key] is None
        assert "earlier Headroom" in result["not_measured"][f"memory.{key}"]


def test_compare_has_the_figures(headroom):
    runs = [one_rank(shape).write(headroom.new_name())
            for shape in (lambda at: 480 * at, lambda at: 50)]
    table = json.loads(headroom("compare", "--format", "json", *runs).stdout)["memory"]
    assert row(table, key="peak_bytes")["values"] == [480 * MIB, 50 * MIB]
    assert row(table, key="growth_bytes_per_s")["values"] == approx([10 * MIB, 0])
