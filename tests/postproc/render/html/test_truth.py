"""A report's page says only what holds for its run, and its links show what they name."""

import re

from pytest import approx

from support.memory import add_memory
from support.sets import sweep_of
from support.synthetic import Synthetic
from support.terminal import on_terminal
from support.troubled import deadlocked, threaded


def test_a_hang_is_the_headline_of_every_view_and_blames_nobody(browser, visit, tmp_path):
    run = deadlocked()
    for thread in run.tables["threads"]:
        thread.update(cpu_s=5, runnable_s=5)
    profile = run.write(tmp_path / "hung.h5")
    for view in ["functions", "all"]:
        report = visit("report", "--view", view, profile)
        assert "did not finish" in browser.find("header").text
        assert browser.on_screen(".ending > *") == [
            "The run did not finish, and may have hung",
            "It ended with SIGTERM on ranks 0-2. The figures cover only the time that was saved."]
    assert browser.texts(".tile b") == ["10.0 s", "May have hung"]
    assert browser.texts("nav a")[:2] == ["Findings", "Ending"]
    assert browser.texts(".cause") == report["late_ranks"] == []
    assert not re.search("×|Late, with", browser.find("main").text)
    browser.control("#findings", "Evidence").click()
    assert browser.on_screen(".cited") == ["in MPI_Recv", "9.70 s"]


def test_one_node_without_mpi_shows_nothing_of_either(browser, visit, tmp_path):
    run = threaded()
    run.add("machines", machine=1)
    run.add("nodes", host="node0", machine=1)
    report = visit("report", run.write(tmp_path / "run.h5"))
    assert browser.texts("#efficiency dt") == [
        "Parallel efficiency", "Threads", "Serial code", "Load balance", "Overhead and locks"]
    assert not [label for label in browser.texts("#view-efficiency dt") if "MPI" in label]
    assert "MPI" not in "".join(browser.texts("#efficiency .help"))
    assert "outside MPI" not in "".join(browser.texts(".explained"))
    assert not [label for label in browser.texts("#ranks th button") if "MPI" in label]
    assert browser.texts("#machines, #late_nodes") == []
    assert "alike" not in browser.find("main").text
    assert report["wait_causes"] == approx(
        dict(uneven_ranks=0, turns=0, transfer=0, uneven_threads=0.05, locks=0.1,
             openmp_overhead=0, serial_code=0.2, most_work_s=10, mean_work_s=10), abs=1e-5)

    browser.control("#findings .card:nth-child(2)", "OpenMP regions").click()
    assert browser.on_screen(".concerned .name") == ["take_turns (turns.c:9)"]


def test_a_killed_runs_evidence_has_its_place_and_its_memory(browser, visit, tmp_path):
    run = deadlocked()
    add_memory(run, lambda at: 300, window_s=10)
    with browser.as_wide_as(390):
        visit("report", run.write(tmp_path / "run.h5"))
        browser.tap("#findings a", "Evidence")
        assert {"in MPI_Recv", "1000 MiB", "30.0%"} <= set(browser.on_screen(".cited"))


def test_efficiencies_are_graded_as_in_the_terminal(browser, visit, headroom, tmp_path):
    """Each threshold has a point just below it and one just above."""
    grades = {"0.694": "poor", "0.696": "fair", "0.894": "fair", "0.896": "good"}
    folder = sweep_of(tmp_path / "sweep", {(1, 1): [10]} | {
        (1, threads): [10 / threads / float(value)] for threads, value in enumerate(grades, 2)})
    expected = ["good", *grades.values()]
    visit("scaling", "--view", "speedup", folder)
    assert browser.each('#points [data-key="efficiency"] .bar', "e.classList[1]") == expected
    shown = on_terminal([headroom.command, "scaling", "--view", "speedup", folder])
    inks = {"31": "poor", "33": "fair", "32": "good"}
    assert [inks[ink] for ink in re.findall(r"\x1b\[(3[123])m *[01]\.\d", shown)] == expected


def test_a_link_that_names_a_line_shows_that_line(browser, visit, tmp_path):
    run = Synthetic()
    run.rank(10, [{}, dict(lock_s=5)])
    region = run.function("turns", file="/src/turns.c", line=9)
    run.add("regions", thread=1, lock_s=5, useful_s=1, **region)
    hot = {**region, "offset": region["offset"] + 8}
    run.add("locations", function=0, file="/src/turns.c", line=6, **hot)
    run.sample(hot, 10)
    visit("report", run.write(tmp_path / "run.h5"))
    assert browser.texts("#findings .card:first-child .trail > *") == [
        "Evidence", "OpenMP regions", "Function turns", "Hot lines"]


def test_static_functions_of_one_name_keep_their_own_lines(browser, visit, tmp_path):
    run = Synthetic()
    run.rank(10)
    for file, line, cpu_s in [("/src/a.c", 3, 6), ("/src/b.c", 7, 4)]:
        run.sample(run.function("work", file=file, line=line), cpu_s)
    visit("report", run.write(tmp_path / "run.h5"))
    browser.control("#functions tbody tr:nth-child(2)", "lines").click()
    browser.until(lambda: browser.column("lines", "source") == ["b.c:7"])
    assert browser.texts("#functions .namesake") == ["a.c", "b.c"]


def test_a_filter_takes_numbers_with_or_without_commas(browser, visit, tmp_path):
    run = Synthetic(mpi_library="Test MPI 1.0")
    run.rank(10, [dict(mpi_s=6)])
    for number in range(6):
        run.mpi_call(f"MPI_Call{number}", 1, calls=1600 + number)
    visit("report", "--view", "mpi", run.write(tmp_path / "run.h5"))
    for words in ["1604", "1,604", "calls=1604"]:
        browser.find("#mpi input").clear()
        browser.find("#mpi input").send_keys(words)
        assert browser.column("mpi", "calls") == ["1,604"]
    browser.script("location.hash = '#mpi?function=other'")
    browser.until(lambda: browser.column("mpi", "calls") == [])
    browser.back()
    assert browser.each("#mpi input", "e.value") == ["calls=1604"]
