"""What holds for every run: shares lie in 0 to 1, parts sum to their wholes, and a figure is the
same in every view. The first and the last go by the kinds of the cells, so they cover a new view
without being told of it. TEST_SEEDS=200 tries more runs."""

import csv
import math
import os
import re
from collections import defaultdict

import pytest
from pytest import approx

from support.documents import cell_of, numbers_in, sections_of
from support.harness import PASSIVE
from support.random_runs import random_profile, random_program
from support.synthetic import STATES

SEEDS = int(os.environ.get("TEST_SEEDS", 16))
ROUNDING = 1e-6
RANGES = {"share": (0, 1), "efficiency": (0, 1), "speedup": (ROUNDING, math.inf),
          "seconds": (0, math.inf), "count": (0, math.inf), "bytes": (0, math.inf),
          "id": (0, math.inf), "depth": (0, math.inf)}

# Columns whose rows divide all of something among them, and those that may leave some out.
WHOLES = ["message_sizes.share", "traffic.share", "late_ranks.share", "late_nodes.share",
          "categories.coverage", "libraries.coverage", "functions.coverage", "useful_time.share"]
PARTS = ["mpi.share", "mpi_sites.share", "mpi_callers.share", "lines.coverage", "loops.coverage",
         "call_paths.coverage", "source_lines.coverage", "blocked.share"]
# Columns that add up to the same, where all of them have rows.
SAME_SUMS = [
    ["mpi.time_s", "mpi_sites.time_s", "threads.mpi_s"],
    ["mpi.share", "mpi_sites.share"],
    ["mpi.calls", "mpi_sites.calls"],
    ["mpi.bytes_sent", "mpi_sites.bytes_sent"],
    ["mpi.waiting_s", "mpi_sites.waiting_s", "wait_sites.waiting_s"],
    ["mpi.transfer_s", "mpi_sites.transfer_s", "wait_sites.transfer_s"],
    ["traffic.bytes", "traffic_totals.bytes"],
    ["late_ranks.waited_for_s", "late_nodes.waited_for_s"],
    ["functions.cpu_s", "libraries.cpu_s", "categories.cpu_s", "sampling.cpu_s"]]


def out_of_range(sections, ranges=RANGES):
    for name, section in sections.items():
        for column in section["columns"]:
            low, high = ranges.get(column["kind"], (-math.inf, math.inf))
            low = -high if column.get("signed") else low
            for row in section["rows"]:
                for number in numbers_in(row[column["key"]]):
                    if not low - ROUNDING <= number <= high + ROUNDING:
                        yield f"{name}.{column['key']} is {number}"


def broken_trees(section):
    """In a tree of efficiencies, each is the product of its children."""
    tree = [column for column in section["columns"] if column["kind"] == "efficiency"]
    for at, parent in enumerate(tree):
        below = tree[at + 1:]
        end = next((i for i, each in enumerate(below) if each["level"] <= parent["level"]), None)
        keys = [each["key"] for each in below[:end] if each["level"] == parent["level"] + 1]
        for row in section["rows"] if keys else []:
            whole, *parts = (row[key] for key in [parent["key"], *keys])
            if None not in (whole, *parts) and whole != approx(math.prod(parts), abs=ROUNDING):
                yield f"{section['key']}.{parent['key']} is {whole}, and not the product of {parts}"


def broken_sums(sections):
    def cells(name):
        section, key = name.split(".")
        # MPI's own threads are in MPI, but in no call.
        return [row[key] for row in sections[section]["rows"] if row.get("role") != "mpi"]

    def total(name):
        return sum(filter(None, cells(name))) if set(cells(name)) - {None} else None

    for name in WHOLES + PARTS:
        low = 1 if name in WHOLES and None not in cells(name) else 0
        if total(name) is not None and not low - ROUNDING <= total(name) <= 1 + ROUNDING:
            yield f"{name} sums to {total(name)}"
    for names in SAME_SUMS:
        totals = [total(name) for name in names]
        if None not in totals and min(totals) != approx(max(totals), rel=1e-4, abs=ROUNDING):
            yield f"{names} sum to {totals}"
    for section in sections.values():
        yield from broken_trees(section)
    run, = sections["run"]["rows"]
    for row in sections["threads"]["rows"] + sections["ranks"]["rows"] if run["complete"] else []:
        if sum(row[f"{state}_s"] for state in STATES) != approx(run["elapsed_s"], rel=1e-4):
            yield f"the states of {row} do not sum to {run['elapsed_s']}"
    if sum(sections["states"]["rows"][0][state] for state in STATES) != approx(1, rel=1e-4):
        yield f"{sections['states']['rows']} do not sum to 1"
    for call in sections["mpi"]["rows"]:
        split_s = call["time_s"] if call["kind"] == "io" else call["waiting_s"] + call["transfer_s"]
        if split_s != approx(call["time_s"]) or not (
                call["longest_call_s"] <= call["max_rank_s"] <= call["time_s"] * (1 + ROUNDING)):
            yield f"the times of {call} do not fit together"


def unlike_the_page(section, rows, where, read=cell_of):
    """The page may have left rows out, and has some sections that the others lack."""
    if len(section["rows"]) < section["rowCount"]:
        return
    if len(rows) != section["rowCount"]:
        yield f"{section['key']} has {len(rows)} rows in {where}, not {section['rowCount']}"
    for theirs, ours in zip(rows, section["rows"]):
        for key, cell in ours.items():
            if numbers_in(read(theirs, key)) != approx(numbers_in(cell), rel=1e-9):
                yield f"{section['key']}.{key} is {read(theirs, key)} in {where}, not {cell}"


def differences(headroom, profile, sections, every_view):
    """A view that is asked for alone reads only some tables, and computes in another order."""
    views = sorted({section["view"] for section in sections.values() if "view" in section})
    for view in [None, *(views if every_view else [])]:
        for key, value in headroom.report(profile, *(["--view", view] if view else [])).items():
            if key in sections and sections[key]["columns"]:
                rows = value if isinstance(value, list) else [value]
                yield from unlike_the_page(sections[key], rows, f"the JSON of {view or 'all'}")
    for key in ["mpi", "functions", "threads"] if every_view else []:
        lines = headroom("report", "--format", "csv", "--table", key, profile).stdout.splitlines()
        numeric = {column["key"] for column in sections[key]["columns"] if column["kind"] in RANGES
                   and not column.get("list") and not column.get("map")}
        only = {**sections[key], "rows": [{name: row[name] for name in numeric}
                                          for row in sections[key]["rows"]]}
        yield from unlike_the_page(only, list(csv.DictReader(lines)), "CSV",
                                   lambda row, name: float(row[name]) if row[name] else None)


def contradictions(sections):
    """Tables with a row for each rank, or thread, agree where they have the same column."""
    seen = defaultdict(set)
    for section in sections.values():
        keys = {column["key"]: column for column in section["columns"]}
        names = [key for key in ("rank", "thread") if key in keys]
        places = [tuple(row[name] for name in names) for row in section["rows"]]
        if "rank" not in keys or len(set(places)) < len(places):
            continue
        for place, row in zip(places, section["rows"]):
            for key, column in keys.items():
                if column["kind"] != "text" and key != "bin_s":  # Each has its own bins.
                    seen[place, key, column.get("help")].add(str(row[key]))
    return [f"{what} is {values}" for what, values in seen.items() if len(values) > 1]


def stray_words(text):
    return re.findall(r".{0,40}(?:\bnan\b|\binf\b|\(null\))", text)


def faults_of(headroom, profile, every_view):
    sections = sections_of(headroom, "report", profile)
    words = stray_words(headroom("report", profile).stdout)
    return [*out_of_range(sections), *broken_sums(sections), *contradictions(sections),
            *differences(headroom, profile, sections, every_view), *words]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_profiles(headroom, seed):
    assert faults_of(headroom, random_profile(headroom, seed), every_view=seed % 16 == 0) == []


@pytest.mark.parametrize("seed", range(SEEDS // 8))
def test_random_sets(headroom, seed):
    profiles = [random_profile(headroom, 6 * seed + run, may_fail=False) for run in range(6)]
    for side, profile in enumerate(profiles):
        folder = headroom.folder / "ab"[side % 2]
        folder.mkdir(exist_ok=True)
        profile.rename(folder / profile.name)
    first, second = (min((headroom.folder / side).iterdir()) for side in "ab")
    for command in (["scaling", "--strong", "a", "b"], ["scaling", "--weak", "a", "b"],
                    ["compare", "a", "b"], ["compare", first, second]):
        # Against a first run, efficiencies and differences have no bounds.
        faults = [fault for fault in out_of_range(sections_of(headroom, *command),
                                                  {**RANGES, "efficiency": (0, math.inf)})
                  if not re.search(r"lost_|relative|slower_by|spread|points.serial", fault)]
        assert [*faults, *stray_words(headroom(*command).stdout)] == [], command


@pytest.mark.parametrize("scenario", ["late-start", "pauses", "stopped"])
def test_runs_with_odd_times_are_accepted(headroom, build, scenario):
    program = build("mpicc.openmpi -O2 -g -fopenmp odd_times.c")
    profile = headroom.profile(program, scenario, ranks=1, env=PASSIVE)
    assert faults_of(headroom, profile, every_view=False) == []


@pytest.mark.parametrize("seed", range(SEEDS // 5))
def test_random_programs(headroom, build, seed):
    profile, received = random_program(headroom, build, seed, ranks=[2, 3, 1][seed % 3])
    report = headroom.report(profile, "--view", "mpi")
    assert sum(call["bytes_received"] or 0 for call in report["mpi"]) == received
    assert faults_of(headroom, profile, every_view=seed % 3 == 0) == []
