"""The gains and advice for page faults, from profiles whose every number is chosen."""

import random

import pytest
from pytest import approx

from support.harness import row
from support.memory import MIB, add_memory
from support.synthetic import CALLS_SYSTEM, FAULTS, IS_BLOCKED, Synthetic

MUNMAP, MEMORY_FAMILY = 11, 5
LIBC = "/lib/libc.so.6"


class Faulting(Synthetic):
    """Ranks of 10 s, in which `step` touches memory and frees it."""

    def __init__(self, allocator=LIBC):
        super().__init__()
        self.add("system_calls", number=MUNMAP, name="munmap", family=MEMORY_FAMILY)
        self.function("main", file="app.c", line=1)
        self.function("step", file="app.c", line=20)
        self.malloc = self.function("malloc", module=allocator)
        for name in ("free", "malloc_trim", "munmap"):
            self.function(name, module=LIBC)

    def add_rank(self, repeated_s=0, first_s=0, unmap_s=0, locked_s=0, freeing="free", new=1):
        rank = self.rank(10, [{"looks": 1000, "cpu_s": 10 - locked_s}])["rank"]
        add_memory(self, lambda at: 50 + new * (at > 0), rank=rank, window_s=10, limit=10**6,
                   faults=256 * new / 48 + 10000 * bool(repeated_s),
                   malloc_module=self.malloc["module"], malloc_offset=self.malloc["offset"])
        unmapping = ("main", "step", freeing, "munmap")
        for path, seconds, columns in [
                (("main",), 10 - repeated_s - first_s - unmap_s - locked_s, {}),
                (("main", "step"), repeated_s, {"activity": FAULTS, "repeated": 1}),
                (("main", "step"), first_s, {"activity": FAULTS}),
                (unmapping, unmap_s, {"activity": CALLS_SYSTEM, "system_call": MUNMAP}),
                (unmapping, locked_s, {"activity": IS_BLOCKED, "system_call": MUNMAP})]:
            if seconds:
                self.path(*path, cpu_s=seconds, rank=rank, **columns)
        return self


def finding_of(report, run):
    return row(report(run)["findings"], kind="page_faults")


def test_keeping_memory_saves_the_faults_the_unmapping_and_the_waits_for_that(report):
    result = report(Faulting().add_rank(repeated_s=3, unmap_s=1, locked_s=1))
    finding = result["findings"][0]
    assert finding["speedup"] == approx(10 / (10 - 4 * 1.03 - 1), rel=0.002)
    assert finding["speedup_low"] < 10 / 6 and finding["speedup_high"] > finding["speedup"]
    assert (finding["function"], finding["line"]) == ("step", 20)
    assert (result["page_faults"]["repeated_s"], result["page_faults"]["mapping_s"]) == (
        approx(3), approx(1))


def test_the_samples_noise_among_many_ranks_does_not_decide_the_gain(report):
    run, chance = Faulting(), random.Random(1)
    for _ in range(200):
        run.add_rank(repeated_s=chance.gauss(8, 0.08), unmap_s=0.001)
    assert finding_of(report, run)["speedup"] == approx(10 / (10 - 8 * 1.03), rel=0.04)


def test_serial_unmapping_is_saved_too_where_a_worker_is_the_slowest(report):
    run = Faulting()
    run.rank(10, [dict(omp_imbalance_s=1), dict(idle_s=2)])
    add_memory(run, lambda at: 50, rank=0, window_s=10, limit=10**6, faults=10000)
    run.path("main", "step", "free", "munmap", cpu_s=2, activity=CALLS_SYSTEM, system_call=MUNMAP)
    for thread, half_s in enumerate([3.5, 4]):
        run.path("main", cpu_s=half_s, thread=thread)
        run.path("main", "step", cpu_s=half_s, thread=thread, activity=FAULTS, repeated=1)
    assert finding_of(report, run)["speedup"] == approx(10 / (10 - (2 + 4) * 1.03), rel=0.05)


def test_a_rank_that_does_not_fault_holds_the_others_back(report):
    run = Faulting().add_rank(repeated_s=5, unmap_s=1).add_rank(repeated_s=1, unmap_s=0.2)
    assert finding_of(report, run)["speedup"] == approx(10 / (10 - 1.2 * 1.03), rel=0.005)


@pytest.mark.parametrize("repeated_s, is_told", [(3, False), (9.3, True)])
def test_a_gain_that_rests_on_few_samples_has_its_range_in_words(report, repeated_s, is_told):
    finding = finding_of(report, Faulting().add_rank(repeated_s=repeated_s, unmap_s=0.5))
    assert ("so expect a speedup of" in finding["evidence"]) == is_told


@pytest.mark.parametrize("mebibytes, cold_s", [(4, 0), (200, 1)])
def test_memset_is_slower_on_kept_memory_that_no_cache_holds(report, mebibytes, cold_s):
    run = Faulting()
    run.function("memset", module=LIBC)
    run.rank(10, [{"looks": 1000}])
    add_memory(run, lambda at: 50 + mebibytes * (round(192 * at) % 2), window_s=10, limit=10**6,
               faults=8.5e9 / 4096 / 49)
    run.path("main", cpu_s=4)
    run.path("main", "step", "memset", cpu_s=5, activity=FAULTS, repeated=1)
    run.path("main", "step", "free", "munmap", cpu_s=1, activity=CALLS_SYSTEM, system_call=MUNMAP)
    assert finding_of(report, run)["speedup"] == approx(10 / (10 - (6 - cold_s) * 1.03), rel=0.005)


def test_shares_leave_out_waits_for_a_core(report):
    run = Faulting().add_rank(repeated_s=3, unmap_s=1)
    run.tables["ranks"][0]["window_s"] = 20
    run.tables["threads"][0].update(useful_s=20, runnable_s=10)
    result = report(run)
    assert result["page_faults"]["share"] == approx(0.4)
    assert result["memory_lines"][0]["share"] == approx(0.3)


def test_a_leak_has_one_finding_with_the_line_of_its_first_touch(report):
    run = Faulting().add_rank(first_s=3)
    run.tables["memory"].clear()
    run.tables["memory_bins"].clear()
    add_memory(run, lambda at: 50 + 1000 * at, window_s=10, limit=10**5, faults=5400)
    result = report(run)
    finding, = result["findings"]
    assert (finding["kind"], finding["function"], finding["line"]) == ("memory_growth", "step", 20)
    assert result["memory"]["growth_bytes_per_s"] == approx(100 * MIB)


@pytest.mark.parametrize("allocator, words", [
    (LIBC, "MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=-1"),
    ("/lib/libjemalloc.so.2", "MALLOC_CONF=dirty_decay_ms:-1"),
    ("/lib/libtcmalloc_minimal.so.4", "TCMALLOC_RELEASE_RATE=0"),
    ("/lib/libother.so", "For step (app.c:20), allocate the buffer once"),
])
def test_the_settings_are_those_of_the_runs_allocator(report, allocator, words):
    advice = finding_of(report, Faulting(allocator).add_rank(repeated_s=3, unmap_s=1))["advice"]
    assert words in advice
    assert ("MALLOC_TRIM" in advice) == (allocator == LIBC)


def test_settings_that_were_tried_are_not_given_again(report):
    run = Faulting().add_rank(repeated_s=3, unmap_s=1)
    run.add("settings", name="MALLOC_MMAP_MAX_", value="0")
    run.add("settings", name="MALLOC_TRIM_THRESHOLD_", value="-1")
    assert finding_of(report, run)["advice"].startswith("For step (app.c:20)")


def test_no_setting_stops_malloc_trim(report):
    run = Faulting().add_rank(repeated_s=3, unmap_s=1, freeing="malloc_trim")
    assert finding_of(report, run)["advice"].startswith("Call malloc_trim less often")


def test_no_setting_stops_a_library_that_unmaps_for_itself(report):
    run = Faulting()
    run.function("pool_release", module="/usr/lib/libpool.so")
    run.add_rank(repeated_s=3, unmap_s=1, freeing="pool_release")
    assert finding_of(report, run)["advice"].startswith("It is not malloc")


@pytest.mark.parametrize("times, title", [
    ({"repeated_s": 3}, "Page faults keep recurring"),
    ({"unmap_s": 3}, "Mapping memory takes time"),
    ({"first_s": 3, "new": 10000}, "The first touch of new memory takes time"),
])
def test_without_a_known_remedy_no_gain_is_promised(report, times, title):
    finding = report(Faulting().add_rank(**times))["findings"][0]
    assert (finding["kind"], finding["title"], finding["speedup"]) == ("page_faults", title, None)


def test_huge_pages_have_only_a_range(report):
    run = Faulting().add_rank(first_s=3, new=10**10 // 2**20)
    run.add("machines", huge_pages="madvise")
    finding = finding_of(report, run)
    assert (finding["speedup"], finding["speedup_low"]) == (None, 1)
    assert finding["speedup_high"] == approx(10 / 7, rel=0.04)
    assert "glibc.malloc.hugetlb=1" in finding["advice"]


def test_findings_without_a_number_are_not_headlined_as_nothing_to_gain(report, text):
    alone = Faulting().add_rank(unmap_s=3)
    assert report(alone)["run"]["possible_speedup"] is None
    assert "possible speedup unknown, as only a trial can tell" in text(alone)

    beside_imbalance = Faulting().add_rank(unmap_s=3)
    beside_imbalance.rank(5)
    assert report(beside_imbalance)["run"]["possible_speedup_omits"] == "1 finding has no number"
    assert "~1.33× (1.21 to 1.38) or more, as 1 finding has no number" in text(beside_imbalance)

    with_range = Faulting().add_rank(first_s=3, new=10**10 // 2**20)
    with_range.add("machines", huge_pages="madvise")
    found = report(with_range)
    assert [found["run"][f"possible_speedup{end}"] for end in ("_low", "", "_high")] == approx(
        [1, 1, found["findings"][0]["speedup_high"]])


def test_faults_on_a_late_rank_and_its_lateness_are_not_both_saved_in_full(report):
    run = Faulting().add_rank(repeated_s=4, unmap_s=1)
    run.rank(10, [dict(mpi_s=6)])
    run.mpi_call("MPI_Barrier", 6, rank=1)
    found = report(run)
    saved_s = 10 - 10 / row(found["findings"], kind="page_faults")["speedup"]
    assert row(found["findings"], kind="rank_imbalance")["speedup"] == approx(10 / 7)
    assert saved_s == approx(5, abs=0.2)
    assert found["run"]["possible_speedup"] == approx(10 / ((10 - saved_s + 4) / 2), rel=0.01)


def test_a_short_first_touch_is_healthy(report):
    assert report(Faulting().add_rank(first_s=0.5, new=1000))["findings"][0]["kind"] == "healthy"
