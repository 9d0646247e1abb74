"""What `headroom jobs` selects and prints, and its notes."""

import csv
import io
import re

import pytest

from support.site_profiles import HOUR, MARCH, job, three_nodes

DAY = 24 * HOUR
HOSTILE = "../\x1b[2J\u009b=<b>\n~!rm"


@pytest.fixture
def week(tree):
    for day, user in enumerate(["ada", "Bob", "ada", "cy"]):
        tree.add(f"{day}.h5", job([1, 0.5], start=MARCH + day * DAY, user=user, cpus=2 + day,
                                  job=str(day), account=f"group{day % 2}"))
    return tree


def test_selection(week):
    def days(*arguments):
        return "".join(sorted(week.rows(*arguments)))

    assert days("--since", "2026-03-02") == days("--since", " 2 March 2026") == "123"
    assert days("--until", "2026/3/2") == days("--until", "2026-03-03 12:59") == "01"
    assert days("--user", "ADA") == "02"
    assert days("--user", " bob, cy,") == days("-u", "b*", "-u", "cy") == "13"
    assert days("--account", "group0", "--since", "20260302") == "2"
    assert days("--program", "./app", "--until", f"@{MARCH + DAY}") == "0"
    assert "No run is selected, of 4 runs" in week.run("--program", "other").stdout


@pytest.mark.parametrize("arguments, message", [
    (["--since", "03/04/2026"], "which is the month"), (["--until", "soon"], "is not a date"),
    (["--since", "2026-03-02", "--until", "2026-03-01"], "later than"),
    (["--user", " ,"], "needs a name"), (["--readers", "0"], "from 1 to"),
    (["--timeout", "0"], "--timeout must"), (["--view", "x"], "choose from"),
    (["-f", "pprof"], "format of `headroom report`"), (["missing"], "cannot read missing"),
    ([], "holds no profiles")])
def test_bad_input(tree, arguments, message):
    assert message in tree.run(*arguments, status=2).stderr


def test_one_screen_history_and_outliers(tree):
    for number in range(30):
        tree.add(f"mpi{number}.h5",
                 three_nodes(number, user=f"user{number % 5}", start=MARCH + number * HOUR))
    for number in range(8):
        tree.add(f"serial{number}.h5", job(hours=2 if number == 6 else 1 + number / 500,
                                           start=MARCH + number * DAY, job=str(100 + number),
                                           program="/opt/tool"))
    for number in range(5):
        (tree.folder / f"bad{number}.h5").write_text("no")
    text = tree.run(env={"COLUMNS": 80}).stdout
    assert len(text.splitlines()) <= 40 and max(map(len, text.splitlines())) <= 80
    for words in ["38 runs from 2026-03-01 to 2026-03-08 held 729 core-hours", "5 damaged",
                  "job 106 took 1.99× as long", "n7 in 10 of its 10 runs", "21 of 24 cores idle"]:
        assert words in text
    assert len(tree.run("--program", "tool", env={"COLUMNS": 80}).stdout.splitlines()) <= 40

    history = tree.json("--program", "tool", "--since", "2026-03-06")["history"]
    assert [(run["label"], run["remark"]) for run in history] == [
        ("107", None), ("106", "slower"), ("105", None)]


def test_notes_hold_only_their_users_runs(week):
    week.add("good.h5", job(user="dee"))
    week.add("old.h5", job(user=""))
    assert "Wrote 4 notes" in week.run("--notes", "notes/week").stderr
    notes = {path.name: path for path in (week.headroom.folder / "notes/week").iterdir()}
    assert sorted(notes) == ["Bob.txt", "ada.txt", "cy.txt", "dee.txt"]
    assert {path.stat().st_mode & 0o777 for path in notes.values()} == {0o600}
    ada = " ".join(notes["ada.txt"].read_text().split())
    assert "2 runs of yours from 2026-03-01 to 2026-03-03, which held 6.00 core-hours" in ada
    assert "About 3.00 of those (50.0%)" in ada and "2 of 4 cores idle. Ask Slurm for fewer" in ada
    assert re.findall(r"\S+\.h5", ada) == [str(week.folder / "2.h5")]
    assert "No program stands out" in " ".join(notes["dee.txt"].read_text().split())


def test_users_text_stays_text(tree):
    for number, user in enumerate([HOSTILE, "..", "-rf", "=1+1", "x" * 300, "x" * 301]):
        tree.add(f"{number}\x1b[2J\n.h5", job(cpus=8, user=user, job=HOSTILE, account=HOSTILE,
                                              program="/" + HOSTILE[3:]))
    shown = [tree.run("--view", "all", "--all").stdout, tree.run("--notes", "notes").stdout,
             tree.run("-f", "csv").stdout]
    notes = list((tree.headroom.folder / "notes").iterdir())
    assert len(notes) == 6
    assert all(re.fullmatch(r"[\w%][\w%.-]{0,130}\.txt", path.name) for path in notes)
    for text in shown + [path.read_text() for path in notes]:
        assert not re.search("[\x1b\x9b]|^[~.]!", text, re.M)
    assert "'=1+1" in [run["user"] for run in csv.DictReader(io.StringIO(shown[2]))]
    assert HOSTILE in [user["user"] for user in tree.json()["users"]]
