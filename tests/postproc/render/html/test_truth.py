"""A report's page says only what holds for its run, and its links show what they name."""

import json
import re

from pytest import approx

from support.harness import ROOT
from support.synthetic import Synthetic
from support.troubled import deadlocked, threaded


def test_a_hang_is_the_headline_of_every_view_and_blames_nobody(browser, visit, tmp_path):
    profile = deadlocked().write(tmp_path / "hung.h5")
    for view in ["functions", "all"]:
        report = visit("report", "--view", view, profile)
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
    assert browser.texts("#machines, #late_nodes") == []
    assert "alike" not in browser.find("main").text
    assert report["wait_causes"] == approx(
        dict(uneven_ranks=0, turns=0, transfer=0, uneven_threads=0.05, locks=0.1,
             openmp_overhead=0, serial_code=0.2), abs=1e-5)

    browser.control("#findings .card:nth-child(2)", "OpenMP regions").click()
    assert browser.on_screen(".concerned .name") == ["take_turns (turns.c:9)"]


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


def test_every_kind_of_finding_cites_cells_that_exist(headroom, tmp_path):
    page = headroom("report", "--format", "html", threaded().write(tmp_path / "run.h5")).stdout
    sections = json.loads(re.search(r'id="data">(.*?)</script>', page, re.S)[1])["sections"]
    columns = {table["key"]: [column["key"] for column in table["columns"]] for table in sections}
    source = (ROOT / "postproc/render/html/page/evidence.js").read_text()
    citations = re.findall(r'cite\("(\w+)", "([\w ]+)"', source)
    assert len(citations) > 30
    assert [(table, keys) for table, keys in citations
            if not set(keys.split()) <= set(columns.get(table, []))] == []
    rows = re.search(r"\| Basis \| Kind .*?\n\n", (ROOT / "docs/report.md").read_text(), re.S)[0]
    kinds = {kind for row in rows.strip().splitlines()
             for kind in re.findall(r"`(\w+)`", row.split("|")[2])}
    assert kinds - set(re.findall(r"^  (\w+): ", source, re.M)) == {"not_measured"}
