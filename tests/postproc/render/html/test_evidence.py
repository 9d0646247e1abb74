"""The link "Evidence" of every kind of finding shows the figure that the finding quotes."""

import json
import re

from support.findings import documented_kinds, in_the_kernel, runs_with_every_finding
from support.harness import ROOT
from support.troubled import threaded

FOLLOW_EACH = """
    const texts = (selector) => [...document.querySelectorAll(selector)].filter((element) => {
      const [{x, y, width, height}] = element.getClientRects();
      return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }).map((element) => element.textContent.replace("~", ""));
    const {sections} = JSON.parse(document.getElementById("data").textContent);
    const {columns, rows} = sections.find(({key}) => key === "findings");
    return [...document.querySelectorAll("#findings .card")].map((card, i) => {
      card.querySelector(".trail a").click();
      return {...Object.fromEntries(columns.map(({key}, at) => [key, rows[i][at]])),
        link: card.querySelector(".trail a").textContent, quotation: texts(".quotation h4"),
        figures: texts(".quotation mark:not(.cited)"), marked: texts(".cited")};
    });"""
WITHOUT_FIGURES = {"incomplete": "in MPI_Recv", "unbound": "40", "not_measured": None}


def test_the_first_figure_is_marked_and_no_other_share(browser, visit, tmp_path):
    findings = []
    with browser.as_wide_as(390):
        for run in runs_with_every_finding(tmp_path):
            visit("report", run.write(tmp_path / "run.h5"))
            findings += browser.script(FOLLOW_EACH)
    assert {finding["kind"] for finding in findings} == documented_kinds()
    for finding in findings:
        assert (finding["link"], finding["quotation"]) == ("Evidence", [finding["title"]]), finding
        if finding["kind"] in WITHOUT_FIGURES:
            assert WITHOUT_FIGURES[finding["kind"]] in (finding["marked"] or [None]), finding
            continue
        assert finding["figures"][0] in finding["marked"], finding
        assert {text for text in finding["marked"] if "%" in text} <= set(finding["figures"])


def test_a_share_that_no_table_holds_is_worked_out(browser, visit, tmp_path):
    visit("report", in_the_kernel().write(tmp_path / "run.h5"))
    number = browser.texts("#findings h4").index("Threads sleep in the program's code") + 1
    browser.tap(f"#findings .card:nth-child({number}) a", "Evidence")
    assert browser.on_screen(".calculation") == [
        "3.00 s blocked ÷ 20.0 s of the threads' time on free cores = 15.0%"]
    assert browser.on_screen('.concerned [data-key="share"]') == ["12.0%"]
    assert "The table is as measured" in browser.texts(".quotation .help")[0]


def test_every_citation_names_cells_that_exist(headroom, tmp_path):
    page = headroom("report", "--format", "html", threaded().write(tmp_path / "run.h5")).stdout
    sections = json.loads(re.search(r'id="data">(.*?)</script>', page, re.S)[1])["sections"]
    columns = {table["key"]: [column["key"] for column in table["columns"]] for table in sections}
    source = (ROOT / "postproc/render/html/page/evidence.js").read_text()
    citations = re.findall(r'cite\("(\w+)", "([\w ]+)"', source)
    assert len(citations) > 30
    assert [(table, keys) for table, keys in citations
            if not set(keys.split()) <= set(columns.get(table, []))] == []
