"""The installed Python module, used as its page says."""

import importlib
import json
import math
import os
import re
import shutil
import sys
import warnings

import numpy
import pandas
import pytest

from support.harness import ROOT, call
from support.sets import document, fail, repeats, save, serial, timed
from support.site_profiles import job

MODULE_DIR = "lib/python3/dist-packages"
AWKWARD = ['=cmd|"x", <b>', "NA", "null", "007", "größe\n\x1b[31m", r"_$\frac$"]


@pytest.fixture(scope="module")
def module(prefix):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(prefix / MODULE_DIR)
        return importlib.import_module("headroom")


def threaded(threads, slower=1.0):
    """A run with 2 s of serial code and 8 s of parallel code."""
    run = timed(slower * (2 + 8 / threads), threads)
    run.path("main", AWKWARD[-1], cpu_s=slower * 2)
    for thread in range(threads):
        run.path("main", "solve", cpu_s=slower * 8 / threads, thread=thread)
    return run


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds the files that the page speaks of."""
    folder = tmp_path_factory.mktemp("analysis")
    for threads, repeat, slower in [(1, 1, 1), (2, 1, 1), (16, 1, 0.9), (16, 2, 1.1)]:
        save(threaded(threads, slower), folder / f"sweep/ranks1-threads{threads}-run{repeat}.h5")
    save(threaded(2), folder / "app.h5")
    repeats(folder / "before", {"solve": 4}, count=3)
    repeats(folder / "after", {"solve": 2}, count=3)
    for user, cpus in ("ada", 2), ("bob", 8):
        save(job(user=user, cpus=cpus, job=str(cpus)), folder / f"site/{user}/run.h5")
    return folder


def plain(cell):
    if isinstance(cell, list):
        return list(map(plain, cell))
    if isinstance(cell, dict):
        return {key: plain(value) for key, value in cell.items()}
    return None if pandas.isna(cell) else cell


@pytest.mark.filterwarnings("ignore:.* was not measured")
@pytest.mark.parametrize("command, operands", [
    ("report", [ROOT / "tests/runtime/format/format-1.h5"]), ("report", ["app.h5"]),
    ("scaling", ["sweep"]), ("compare", ["before", "after"])])
def test_every_cell_and_reason_is_that_of_the_json(module, headroom, folder, command, operands):
    paths = [folder / operand for operand in operands]
    expected = document(headroom, command, *paths)
    reasons, estimates, notes = map(expected.pop, ["not_measured", "estimates", "notes"])
    tables = getattr(module, command)(paths)
    assert set(tables) == {*expected, "skipped"}
    for key, section in expected.items():
        rows = [section] if isinstance(section, dict) else section or []
        frame = tables[key].drop(columns="run") if command == "report" else tables[key]
        assert len(frame) == len(rows), key
        for name in frame:
            values = rows
            for part in name.split("."):
                values = [value[part] for value in values]
            assert plain(frame[name].tolist()) == values, (key, name)
        assert not rows or {name.split(".")[0] for name in frame} == set(rows[0])
    assert {table if pandas.isna(column) else f"{table}.{column}": reason
            for _, table, column, reason in tables.not_measured().values} == reasons
    assert [f"{key}.{name}" for key in tables
            for name, is_estimate in tables.columns(key)["estimate"].items()
            if is_estimate] == estimates
    assert tables.notes()["text"].tolist() == [note["text"] for note in notes]


def test_types_do_not_depend_on_the_values(module, tmp_path):
    full = module.report(save(serial({"solve": 3}), tmp_path / "a.h5"), table="functions")
    empty = module.report(save(timed(1), tmp_path / "b.h5"), table="functions")["functions"]
    frame = full["functions"]
    assert empty.empty and empty.dtypes.equals(frame.dtypes)
    assert frame.dtypes[["name", "cpu_s", "samples", "calls"]].astype(str).tolist() == [
        "string", "float64", "Int64", "Int64"]
    assert frame.loc[0, ["name", "cpu_s", "samples"]].tolist() == ["solve", 3, 750]
    assert frame["calls"][0] is pandas.NA and math.isnan(frame["ipc"][0])
    assert "headroom count" in full.not_measured().set_index("column")["reason"]["calls"]


def test_lists_of_numbers_suit_numpy(module):
    timeline = module.report(ROOT / "tests/runtime/format/format-1.h5", table="timeline")
    useful = numpy.stack(timeline["timeline"]["useful"])
    assert useful.dtype == float and len(useful) == 2


def test_many_profiles_give_one_table_in_natural_order(module, folder):
    tables = module.report([folder / "sweep", str(folder / "app.h5")], view="efficiency")
    runs = tables["run"].merge(tables["efficiency"], on="run")
    assert runs["threads"].tolist() == [1, 2, 16, 16, 2]
    assert runs["elapsed_s"].tolist() == pytest.approx([10, 6, 2.25, 2.75, 6])
    assert runs["run"].iloc[-1] == str(folder / "app.h5") and "functions" not in tables


def test_a_pattern_stands_for_its_matches_unless_it_is_a_name(module, folder, tmp_path):
    runs = module.report(folder / "**/ranks1-*-run1.h5", table="run")["run"]
    assert runs["threads"].tolist() == [1, 2, 16]
    assert len(module.scaling(f"{folder}/sweep/*threads?-*.h5")["points"]) == 2
    save(timed(1), tmp_path / "a1.h5")
    odd = save(timed(2), tmp_path / "a[1].h5")
    assert module.report(odd, table="run")["run"]["elapsed_s"].tolist() == [2]


def test_jobs_are_ranked_and_selected(module, folder):
    tables = module.jobs(folder / "site", no_index=True)
    assert tables["jobs"][["user", "lost_core_hours"]].values.tolist() == [["bob", 7], ["ada", 1]]
    assert tables["totals"]["core_hours"].tolist() == [10]
    chosen = module.jobs(folder / "site/*", no_index=True, user="ada", since="2026-02")
    assert chosen["users"]["user"].tolist() == ["ada"]


def test_keywords_take_what_pandas_gives(module, folder):
    def users(**options):
        tables = module.jobs(folder / "site", no_index=numpy.True_, table="users", **options)
        return tables["users"]["user"]

    both = users()
    assert users(user=both).tolist() == users(user={"ada", "bob"}).tolist() == ["bob", "ada"]
    assert users(user=both[1:].unique(), since=pandas.Timestamp("2026-02-01", tz="UTC")).size == 1
    assert len(users(since=pandas.Timedelta(days=15000))) == 2
    with pytest.raises(module.Error, match="user= is empty"):
        users(user=both[both == "nobody"])


def test_users_text_stays_text(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = os.fsdecode(b"--output=$(touch x) \xff.h5")
    save(serial({text: 9 - at for at, text in enumerate(AWKWARD)}), tmp_path / "a.h5").rename(name)
    frame = module.report(name, table="functions")["functions"]
    assert frame["name"].tolist() == AWKWARD and set(frame["run"]) == {name}
    assert os.listdir() == [name]


def test_keywords_are_the_commands_options(module, tmp_path):
    profile = save(serial({"libm.so.6/exp": 3, "main": 1}), tmp_path / "a.h5")

    def share(**options):
        return module.report(profile, table="sampling", **options)["sampling"]["time_in_user_code"]

    usual = share(user_code=None, no_inlined=False)[0]
    assert share(user_code="libm.so*", no_inlined=True, source=[tmp_path, "/"])[0] == pytest.approx(
        4 * usual)


def test_a_table_that_was_not_measured_says_so(module, tmp_path):
    tables = module.report(save(serial({"main": 1}), tmp_path / "a.h5"), table="call_paths")
    with pytest.warns(module.IncompleteWarning, match="call_paths was not measured in .*a.h5.*: ."):
        assert tables["call_paths"].empty
    assert tables.not_measured()["column"].isna().tolist() == [True]


def test_a_bad_file_in_a_folder_is_left_out_with_a_warning(module, tmp_path):
    save(timed(1), tmp_path / "deeper/good.h5")
    save(timed(1), tmp_path / ".hidden/profile.h5")
    (tmp_path / "circle").symlink_to(tmp_path)
    (tmp_path / "empty.h5").touch()
    fail(tmp_path / "failed.h5", "./app")
    with pytest.warns(module.IncompleteWarning, match="left out 1 .*empty.h5"):
        tables = module.report(tmp_path, table="ranks")
    assert tables["ranks"]["run"].tolist() == [str(tmp_path / "deeper/good.h5")]
    assert tables["skipped"]["file"].tolist() == [str(tmp_path / "empty.h5")]
    with pytest.warns(module.IncompleteWarning, match="left out 2"):
        module.scaling(tmp_path, table="skipped")


def test_errors_name_their_cause(module, folder, tmp_path):
    for paths, options, message in [
            ([folder / "app.h5", tmp_path / "no.h5"], {"table": "ranks"}, "no.h5.*No such file"),
            (tmp_path, {}, "there is no profile in"), ([], {}, "list of profiles is empty"),
            (tmp_path / "*.h5", {}, "no file matches"),
            (folder / "before", {"table": "rank"}, '^there is no table "rank"; choose .*ranks'),
            (folder / "app.h5", {"colour": True}, "Unknown option --colour")]:
        with pytest.raises(module.Error, match=message):
            module.report(paths, **options)
    with pytest.raises(TypeError, match="output= applies only to the command line"):
        module.report(folder / "app.h5", output="a.json")
    with pytest.raises(KeyError, match="there is no table 'rank'; choose from ranks"):
        module.report(folder / "app.h5", table="ranks")["rank"]


def test_a_copy_of_the_module_does_not_take_another_headroom(prefix, folder, tmp_path):
    shutil.copytree(prefix / MODULE_DIR, tmp_path / MODULE_DIR)
    done = call([sys.executable, "-c", "import headroom; headroom.report('app.h5')"], cwd=folder,
                env={"PYTHONPATH": tmp_path / MODULE_DIR, "PATH": prefix / "bin"}, status=1)
    assert f"cannot run {tmp_path}/bin/headroom" in done.stderr and "do not copy" in done.stderr


def test_the_code_on_the_page_runs(module, folder, monkeypatch):
    monkeypatch.chdir(folder)
    names = {}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        exec("".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/dataframes.md").read_text(),
                                re.S)), names)
    assert names["functions"].set_index("name")["cpu_s"]["solve"] == 8
    assert names["points"]["speedup"].tolist() == pytest.approx([1, 10 / 6, 4])


def test_the_example_plots_a_sweep(prefix, folder, tmp_path):
    # The example runs as a program. What it drew is then read from its figure.
    script = """if True:
        import json, runpy, sys, matplotlib.pyplot as plt
        runpy.run_path(sys.argv.pop(1), run_name="__main__")
        left, right = plt.gcf().axes
        print(json.dumps([left.containers[0][0].get_xydata().tolist(),
                          [list(bars.datavalues) for bars in right.containers],
                          [text.get_text().strip() for text in right.get_legend().get_texts()]]))
    """
    done = call([sys.executable, "-c", script, prefix / "share/headroom/examples/plot_sweep.py",
                 folder / "sweep", tmp_path / "sweep.png"],
                env={"PYTHONPATH": prefix / MODULE_DIR, "MPLBACKEND": "agg"})
    speedups, bars, names = json.loads(done.stdout)
    numpy.testing.assert_allclose(speedups, [[1, 1], [2, 10 / 6], [16, 4]])
    numpy.testing.assert_allclose(bars[:2], [[8, 8, 8], [2, 2, 2]])
    assert names[:2] == ["solve", r"_\$\frac\$"]
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")
