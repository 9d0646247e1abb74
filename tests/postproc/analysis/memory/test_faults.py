"""Programs that pay for page faults and for the allocator, at lines marked in their source."""

import json
import re
from pathlib import Path

import pytest
from pytest import approx

from support.harness import retrying, row, timing

PROGRAMS = Path(__file__).parents[3] / "programs"
IN_C = "gcc -O2 -g -fopenmp faulting.c -lm"
KEEPING = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "-1"}
HUGE_PAGES = Path("/sys/kernel/mm/transparent_hugepage/enabled")
small_pages = pytest.mark.skipif(HUGE_PAGES.exists() and "[always]" in HUGE_PAGES.read_text(),
                                 reason="large arrays hardly fault with huge pages always on")


def marked(source, mark):
    """The place of the line with that comment, as a report writes it."""
    lines = (PROGRAMS / source).read_text().splitlines()
    number, = [number for number, line in enumerate(lines, 1) if re.search(rf" {mark}\b", line)]
    return f"({source}:{number})"


def own_findings(result):
    """Without those on a busy machine."""
    return [finding for finding in result["findings"]
            if finding["kind"] not in ("displaced", "shared_core", "oversubscribed")]


def settings_in(finding):
    return dict(re.findall(r"\b([A-Z_]+)=(\S*\w)", finding["advice"]))


def place_after(words, finding):
    found = re.search(rf"{words} at \S+ (\(\S+\))", finding["evidence"])
    return found and found[1]


def check_repeated(result, source, name):
    """Gives the first finding, once it has the right cause and lines."""
    finding = own_findings(result)[0]
    with timing():
        assert (finding["kind"], finding["title"]) == (
            "page_faults", "Memory is freed and then faulted in again")
        assert place_after("touched", finding) == marked(source, f"{name} touches")
        assert place_after("allocated", finding) == marked(source, f"{name} allocates")
        assert f"({source}:{finding['line']})" == marked(source, f"{name} touches")
        assert finding["speedup"], "the samples were too few to leave any time"
        assert 1 < finding["speedup_low"] < finding["speedup"] < finding["speedup_high"]
    return finding


@retrying
def test_a_heap_that_is_trimmed_at_each_step(headroom, build):
    flawed = headroom.profile(build(IN_C), "heap", 400)
    result = headroom.report(flawed)
    finding = check_repeated(result, "faulting.c", "heap")
    assert settings_in(finding) == KEEPING
    fixed = headroom.profile(build(IN_C), "heap", 400, env=KEEPING)
    after = headroom.report(fixed)
    faults = result["page_faults"]
    assert faults["count"] == approx(400 * 1024, rel=0.1)
    assert after["page_faults"]["count"] < 4000
    compared = json.loads(headroom("compare", "--format", "json", flawed, fixed).stdout)["memory"]
    assert row(compared, key="repeated_s")["values"][0] == approx(faults["repeated_s"])
    with timing():
        assert place_after("given back", finding) == marked("faulting.c", "heap frees")
        assert faults["first_touch_s"] < 0.1 * faults["repeated_s"]
        assert "page_faults" not in [found["kind"] for found in after["findings"]]
        assert result["run"]["possible_speedup"] >= 0.99 * finding["speedup"]
        assert result["memory"]["growth_bytes_per_s"] in (0, None)


@small_pages
@retrying
def test_a_first_touch_is_told_from_repeated_faults_in_one_run(headroom, build):
    result = headroom.measure(build(IN_C), "mixed", 250)
    lines = {line["place"].split()[-1]: line for line in reversed(result["memory_lines"])}
    with timing():
        once, again = (lines[marked("faulting.c", f"{name} touches")] for name in ("once", "heap"))
        assert (once["does"], again["does"]) == ("touches once", "touches again")
        assert once["repeated_s"] < 0.2 * once["first_touch_s"]
        assert again["first_touch_s"] < 0.2 * again["repeated_s"]
        assert once["allocated_at"] == "once " + marked("faulting.c", "once allocates")


@small_pages
@retrying
def test_a_first_touch_gets_no_advice_to_keep_memory(headroom, build):
    result = headroom.measure(build(IN_C), "once", 400)
    assert result["page_faults"]["repeated_s"] == 0
    finding = own_findings(result)[0]
    with timing():
        assert (finding["kind"], finding["title"]) == (
            "page_faults", "The first touch of new memory takes time")
        assert place_after("touched", finding) == marked("faulting.c", "once touches")
        assert place_after("allocated", finding) == marked("faulting.c", "once allocates")
    assert set(settings_in(finding)) <= {"GLIBC_TUNABLES"}


@small_pages
@pytest.mark.parametrize("command, source, name, arguments, more", [
    pytest.param(IN_C, "faulting.c", "large", ["large", 12], {}, id="through a wrapper"),
    pytest.param(IN_C, "faulting.c", "private", ["private", 8], {"MALLOC_ARENA_MAX": "1"},
                 id="in each thread"),
    pytest.param("g++ -O2 -g -fopenmp faulting.cpp", "faulting.cpp", "vector", [15], {}, id="C++"),
    pytest.param("g++ -O2 -g -fopenmp faulting.cpp", "faulting.cpp", "grown", [6, "grown"], {},
                 id="push_back"),
    pytest.param("g++ -O0 -g -fopenmp faulting.cpp", "faulting.cpp", "vector", [8], {},
                 id="C++ without inlining"),
    pytest.param("gfortran -O2 -g -fopenmp faulting.f90", "faulting.f90", "work", [15], {},
                 id="Fortran"),
])
@retrying
def test_a_large_array_at_each_step(headroom, build, command, source, name, arguments, more):
    result = headroom.measure(build(command), *arguments, threads=2 if more else 1)
    result["findings"] = [found for found in result["findings"] if found["kind"] != "optimisation"]
    finding = check_repeated(result, source, name)
    assert settings_in(finding) == KEEPING | more
    assert "std::" not in finding["evidence"]


@small_pages
@retrying
def test_a_function_that_ends_by_freeing(headroom, build):
    result = headroom.measure(build(IN_C), "last", 12)
    finding = check_repeated(result, "faulting.c", "last")
    with timing():
        assert "given back at the end of last." in finding["evidence"]
        # Compiler flags do nothing for the time in the kernel.
        shares = [float(found["evidence"].split("%")[0]) / 100 for found in result["findings"]
                  if found["kind"] == "target"]
        assert sum(shares) + result["page_faults"]["share"] < 1.05


@retrying
def test_numpy_temporaries(headroom):
    result = headroom.measure("/usr/bin/python3", PROGRAMS / "faulting.py", 1024, 250)
    finding = own_findings(result)[0]
    with timing():
        assert finding["kind"] == "page_faults"
        assert place_after("touched", finding) == marked("faulting.py", "temporaries touches")
    assert settings_in(finding) == KEEPING
    assert "out=" in finding["advice"]


@small_pages
@retrying
def test_pythons_small_objects_do_not_come_from_malloc(headroom):
    script = headroom.folder / "objects.py"
    script.write_text("for step in range(16):\n    len([(i, i / 2) for i in range(300000)])\n")
    finding = own_findings(headroom.measure("/usr/bin/python3", script))[0]
    with timing():
        assert (finding["kind"], finding["line"], finding["speedup"]) == ("page_faults", 2, None)
        assert "small objects" in finding["advice"]


@small_pages
@retrying
def test_no_setting_helps_a_program_that_maps_for_itself(headroom, build):
    finding = check_repeated(headroom.measure(build(IN_C), "mapped", 60), "faulting.c", "mapped")
    with timing():
        assert settings_in(finding) == {}
        assert "gives the memory back itself" in finding["advice"]


@retrying
def test_many_small_blocks(headroom, build):
    finding = own_findings(headroom.measure(build(IN_C), "small", 60))[0]
    with timing():
        assert finding["kind"] == "allocator"
        assert finding["speedup"] is None and 1 < finding["speedup_low"] < finding["speedup_high"]
        assert f"speedup of {finding['speedup_low']:.2f}× to" in finding["evidence"]
        assert place_after("allocates most", finding) == marked("faulting.c", "small allocates")
        assert place_after("frees most", finding) == marked("faulting.c", "small frees")


def test_without_samples_the_times_are_null_with_the_reason(headroom, build):
    result = headroom.measure(build(IN_C), "heap", 20, env={"HEADROOM_SAMPLE_RATE": 0})
    assert result["page_faults"]["count"] == approx(20 * 1024, rel=0.2)
    assert result["page_faults"]["repeated_s"] is None
    assert "sampling was off" in result["not_measured"]["page_faults.repeated_s"].lower()
