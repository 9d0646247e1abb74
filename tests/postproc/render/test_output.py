"""Options, formats, and names that try to be more than text."""

import csv
import io
import json
import re

import pytest

from support.flames import repeated, with_paths
from support.harness import ROOT
from support.random_runs import random_profile
from support.synthetic import Synthetic
from support.terminal import on_terminal
from support.troubled import INSTANCES, deadlocked, threaded

HOSTILE = b'=cmd("x"),\x1b[2J\n<b>\xff\xe2\x80\xaecaf\xc3\xa9'


def busy_run(name="solve", ranks=4):
    """A run with something in every part of the summary."""
    run = Synthetic(command=name, name=name)
    for rank in range(ranks):
        mpi_s = 2 + rank % 4
        run.rank(10, [dict(mpi_s=mpi_s), dict(mpi_idle_s=mpi_s, omp_imbalance_s=2, idle_s=1)],
                 host=name)
    for index in range(10):
        place = run.function(name, file=name, line=index + 1)
        run.add("regions", starts=1, wall_s=0.5, useful_s=0.5, **place)
        for rank in range(ranks):
            run.mpi_call(f"MPI_Call{index}", 0.2, transfer_s=0.1 / ranks, rank=rank, **place)
            run.sample(place, 0.5, rank=rank)
    return run


def titles_of(shown):
    return [line.partition(":")[0] for line in shown.splitlines() if line[:1].isupper()]


@pytest.mark.parametrize("columns", [60, 80, 100])
def test_summary_fits_one_screen(headroom, text, columns):
    env = {"COLUMNS": columns}
    shown = text(busy_run(ranks=64), env=env)
    assert len(shown.splitlines()) <= 40 and titles_of(shown)[0] == "Findings"
    for seed in range(4):
        shown = headroom("report", random_profile(headroom, seed), env=env).stdout
        assert len(shown.splitlines()) <= 40 and "Parallel efficiency" in shown, shown


def test_summary_counts_the_findings_that_it_leaves_out(text):
    assert "\n  3. Some threads" in text(threaded()) and "\n  … and 2 more\n" in text(threaded())
    shown = text(threaded(), "--view", "findings", "--all", env={"COLUMNS": 400})
    assert "… and" not in shown and shown.count("→") == 5 and "Kind: locks. Basis:" in shown


def test_a_hang_is_the_only_cause_in_the_summary(text):
    run = deadlocked()
    for thread in run.tables["threads"]:
        thread.update(cpu_s=5, runnable_s=5)
    shown = text(run)
    assert "may have hung" in shown and "Serialisation" in shown
    assert not re.search("←|×|free cores|smallest group|slowest", shown), shown


def test_regions_without_lines_differ(report):
    run = Synthetic()
    run.rank(10, [{}, {}])
    for number in range(2):
        body = run.function(f"pme(int) [OpenMP body {number}]", parent="pme(int)")
        run.add("regions", starts=1, wall_s=2 - number, useful_s=1, **body)
    assert [row["region"] for row in report(run, "--view", "regions")["regions"]] == [
        "pme [OpenMP body 0]", "pme [OpenMP body 1]"]


def test_all_shows_what_the_screen_has_no_room_for(text):
    assert titles_of(text(busy_run(), "--all")) == [
        "Findings", "Efficiency", "Parallel bounds", "Slowest and fastest rank", "Top MPI calls",
        "Top OpenMP regions", "Top functions"]


@pytest.mark.parametrize("mpi_s, imbalance_s, shown, left_out", [
    (4, 0, ["Top MPI calls", "Communication"], ["Top OpenMP", "Serial code", "Slowest"]),
    (0.15, 8, ["Top OpenMP", "Serial code"], ["Top MPI calls", "Communication", "Slowest"]),
], ids=["mpi", "threads"])
def test_summary_shows_the_evidence_that_matters(text, mpi_s, imbalance_s, shown, left_out):
    run = Synthetic()
    place = run.function("solve", file="cg.c", line=1)
    run.add("regions", starts=1, wall_s=5, useful_s=5, **place)
    for rank in range(2):
        run.rank(10, [dict(mpi_s=mpi_s), dict(mpi_idle_s=mpi_s, omp_imbalance_s=imbalance_s)])
        run.mpi_call("MPI_Allreduce", mpi_s, rank=rank, **place)
        run.sample(place, 5, rank=rank)
    summary = text(run)
    assert [words for words in shown + left_out if words in summary] == shown


def test_a_cause_is_named_only_beside_a_low_value(text):
    run = Synthetic()
    run.rank(10)
    run.rank(5)
    assert [line.split("←")[1] for line in text(run).splitlines() if "←" in line] == [
        " some ranks have more work"]


@pytest.mark.parametrize("columns", [72, 80, 132])
def test_width_follows_columns(text, columns):
    lines = text(busy_run("long_name_" * 4), env={"COLUMNS": columns}).splitlines()
    assert columns - 15 < max(map(len, lines)) <= columns


def test_colour_and_width_follow_the_terminal(headroom, text, tmp_path):
    command = [headroom.command, "report", busy_run().write(tmp_path / "run.h5")]
    coloured, plain = on_terminal(command), on_terminal(command, NO_COLOR="1")
    assert "\x1b[31m" in coloured and re.sub("\x1b\\[\\d+m", "", coloured) == plain
    assert 60 < max(map(len, plain.splitlines())) <= 76
    assert "\x1b" not in on_terminal(command, TERM="dumb") + text(busy_run())


def test_hostile_names_stay_text(text):
    run = busy_run(HOSTILE)
    for shown in text(run), text(run, "--view", "all", "--all"):
        assert not re.search("[\x00-\x09\x0b-\x1f\u202e]", shown)
        assert "\\x1b[2J\\n<b>\ufffd\\u202ecafé" in shown
    host = json.loads(text(run, "--format", "json"))["ranks"][0]["host"]
    assert host == HOSTILE.decode(errors="replace")
    rows = list(csv.DictReader(io.StringIO(text(run, "--format", "csv", "--view", "ranks"))))
    assert len(rows) == 4 and rows[0]["host"].startswith("'=cmd(\"x\"),\\x1b")


@pytest.mark.parametrize("name, shown", [
    ("CalcHourglassForceForElems(Domain&, double*, double*, double*, int, int) [OpenMP body 0]",
     "CalcHourglassForceForElems"),
    ("grid::v2::Mesh<std::vector<double, std::allocator<double> >, std::less<int>, 3>::operator<"
     "(grid::v2::Mesh<std::vector<double, std::allocator<double> >, 3> const&) const",
     "::Mesh::operator< "),
    ("an_outer_namespace::and_another_one::and_a_third_one_of_some_length::Neighbours::build(int)",
     " Neighbours::build"),
], ids=["body", "template", "namespaces"])
def test_a_long_name_keeps_the_function(text, name, shown):
    run = Synthetic()
    run.rank(10)
    run.path(name, cpu_s=10)
    assert shown in text(run, "--table", "functions", env={"COLUMNS": 86})


LONG = "compute_the_convective_and_diffusive_{}_on_the_faces_of_all_cells_of_the_local_partition"


@pytest.mark.parametrize("names, telling", [
    ([LONG.format(f"flux_{axis}") for axis in "xyz"], ["ux_x", "ux_y", "ux_z"]),
    ([LONG.format(f"flux_{number}") for number in range(1, 13)], ["_1_", "_10_", "_12_"]),
    ([f"Calc{what}ForElems(Domain&, double*) [OpenMP body 0]" for what in
      ("HourglassControl", "HourglassForce", "MonotonicQGradients", "MonotonicQRegion")],
     ["ontrol", "Force", "dients", "Region"]),
    ([f"solve_the_pressure_equation<Mesh<{kind}, std::allocator<{kind}> >, Jacobi, 3>(int)"
      for kind in ("float", "double")], ["flo", "dou"]),
    ([f"{LONG.format(one)}_{LONG.format(other)}" for one in "ab" for other in "ab"], []),
    (["計算" * 20 + letter + "計算" * 20 for letter in "甲乙"], ["甲", "乙"]),
], ids=["axes", "twelve", "bodies", "templates", "two places", "wide"])
def test_cut_names_stay_apart(text, names, telling):
    run = Synthetic()
    run.rank(len(names))
    for name in names:
        run.path(name, cpu_s=1)
    for columns in 50, 80:
        shown = text(run, "--table", "functions", env={"COLUMNS": columns})
        rows = shown.splitlines()[2:2 + len(names)]
        assert len(set(rows)) == len(names), shown
    assert [part for part in telling if part not in shown] == [], shown


@pytest.mark.parametrize("part", ["--table=functions", "--view=calls"])
def test_instances_of_a_template_keep_their_name_and_their_difference(text, part):
    run = with_paths({f"main;{name}": 1 for name in INSTANCES})
    shown = text(run, part, env={"COLUMNS": 120})
    assert sorted(re.findall("_faces‹(.*)›", shown)) == [
        "0,Superbee", "0,VanLeer", "1,Superbee", "1,VanLeer"], shown


def test_overloads_get_the_parameter_that_tells(text):
    lists = ["int", "int, char", "int, long", "int*", "integer"]
    shown = text(with_paths({f"main;f({each})": 1 for each in lists}), "--view", "calls")
    assert sorted(re.findall(r"^ +(f\S*)", shown, re.M)) == [
        "f‹int,*›", "f‹int,char›", "f‹int,long›", "f‹integer›", "f‹int›"], shown


def test_a_verdict_names_the_instance_and_that_name_finds_it(headroom, report, tmp_path):
    times = {f"main;{name}": 10 for name in INSTANCES}
    slower = {**times, f"main;{INSTANCES[3]}": 20}
    verdict = headroom("compare", "--view", "verdict", repeated(tmp_path / "old", times),
                       repeated(tmp_path / "new", slower), env={"COLUMNS": 400}).stdout
    name = "ConvectiveFluxOperator::compute_on_interior_faces‹1,VanLeer›"
    assert f"main > {name}." in verdict
    callers = report(with_paths(times), "--function", name)["callers"]
    assert [caller["name"] for caller in callers] == [INSTANCES[3], "main"]


def test_a_cut_call_site_keeps_its_file_and_line(text):
    run = Synthetic()
    run.rank(10, [dict(mpi_s=2)])
    place = run.function(LONG.format("flux"), file="/src/boundary_exchange.F90", line=1604)
    run.mpi_call("MPI_Allreduce", 2, **place)
    shown = text(run, "--table", "mpi_sites", env={"COLUMNS": 80})
    assert re.search(r" c\w*…\w* \(boundary_exchange.F90:1604\)", shown), shown


def test_released_csv_columns_keep_their_numbers(headroom, tmp_path):
    profile = busy_run().write(tmp_path / "run.h5")
    for line in (ROOT / "tests/postproc/render/released_columns.txt").read_text().splitlines():
        table, released = line.split()
        header = headroom("report", "-f", "csv", "--table", table, profile).stdout.split("\n")[0]
        assert f"{header},".startswith(f"{released},"), table


def test_csv_and_json_agree(text, report):
    found = report(busy_run())
    metrics = csv.DictReader(io.StringIO(text(busy_run(), "--format", "csv")))
    assert {r["key"]: float(r["value"]) for r in metrics
            if r["section"] == "efficiency"} == found["efficiency"]
    sites = csv.DictReader(io.StringIO(text(busy_run(), "-f", "csv", "--table", "mpi_sites")))
    assert [site["site"] for site in sites] == [site["site"] for site in found["mpi_sites"]]


def test_json_has_its_keys_whatever_the_run(text, report):
    def without_repeats(pairs):
        assert len(dict(pairs)) == len(pairs)
        return dict(pairs)
    serial = Synthetic()
    serial.rank(1)
    full = json.loads(text(busy_run(), "-f", "json"), object_pairs_hook=without_repeats)
    assert list(report(serial)) == list(full)
    assert {"run", "efficiency", "speedups", "threads", "mpi", "functions", "loops", "loop_metrics",
            "findings"} <= set(full)


def test_options_as_people_type_them(headroom, text, tmp_path):
    expected = text(busy_run(), "--format", "json", "--view", "mpi")
    assert text(busy_run(), "--format= JSON", "--view", "MPI ") == expected
    assert text(busy_run(), "--view", "mpi", "-o", "my report.JSON") == ""
    assert (tmp_path / "my report.JSON").read_text() == expected
    busy_run().write(tmp_path / "-dash.h5")
    assert "Findings" in headroom("report", "--", "-dash.h5").stdout


@pytest.mark.parametrize("arguments, cause", [
    (["report"], "one profile"),
    (["report", "absent.h5"], "absent.h5"),
    (["report", "--format", "xml", "run.h5"], "text, json, csv, html"),
    (["report", "--view", "rank", "run.h5"], "ranks"),
    (["report", "--table", "nothing", "run.h5"], "mpi_sites"),
    (["report", "--colour", "run.h5"], "--colour"),
    (["report", "-o", "missing/out.txt", "run.h5"], "No such file"),
    (["report", "-o", "/dev/full", "run.h5"], "No space"),
    (["report", "-o", "run.h5", "run.h5"], "will not replace"),
    (["repport"], "report"),
])
def test_errors_name_their_cause(headroom, tmp_path, arguments, cause):
    before = busy_run().write(tmp_path / "run.h5").read_bytes()
    done = headroom(*arguments, status=2)
    assert cause in done.stderr and done.stdout == ""
    assert (tmp_path / "run.h5").read_bytes() == before


def test_help_and_version(headroom):
    assert re.fullmatch(r"headroom \d+\.\d+\.\d+\n", headroom("--version").stdout)
    assert "HEADROOM_OUTPUT" in headroom("--help").stdout


def test_manual_covers_every_view_and_metric(headroom, report):
    views = re.findall(r"^  (\w+)  ", headroom("report", "--help").stdout.split("Views:")[1], re.M)
    found = report(busy_run())
    manual = (ROOT / "docs/report.md").read_text()
    assert len(views) > 15 and [name for name in views if f"`{name}`" not in manual] == []
    metrics = (ROOT / "docs/metrics.md").read_text()
    assert [key for key in [*found["efficiency"], *found["speedups"]] if key not in metrics] == []
