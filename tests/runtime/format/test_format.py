"""The manual describes the format that the code has, and old files stay readable."""

import os
import re
import shutil

import h5py
import pytest

from support.harness import ROOT, TESTS, call, row
from support.jobs import ending
from support.synthetic import SCHEMA, STATES

MANUAL = ROOT / "docs/format.md"
FORMAT_1 = TESTS / "runtime/format/format-1.h5"
HEADING = "\n## Tables\n"


def tables_as_markdown():
    folder = ROOT / "runtime/format"
    text = "".join((folder / f"{part}tables.def").read_text() for part in ("", "loop_", "count_"))
    lines = []
    for macro, arguments in re.findall(r"^HR_(TABLE|COLUMN|ARRAY|STATES)\((.*)\)$", text, re.M):
        words, texts = arguments.split(", "), re.findall(r'"(.*?)"(?:, |$)', arguments)
        if macro == "TABLE":
            columns = {name: kind.lower() + "".join(f"[{n}]" for n in shape)
                       for name, kind, shape in SCHEMA[words[0]]}
            lines += ["", f"### /{words[0]}", "", f"{texts[0]}.", "",
                      "| Column | Type | Unit | Meaning |", "|---|---|---|---|"]
        elif macro == "STATES":
            names = ", ".join(f"`{state}_s`" for state in STATES)
            lines.append(f"| {names} | f64 | s | Time in each [state](metrics.md) |")
        else:
            meaning = texts[1] or "Its offset"
            lines.append(f"| `{words[2]}` | {columns[words[2]]} | {texts[0]} | {meaning} |")
    return "\n".join(lines) + "\n"


def test_manual_lists_every_table():
    prose, _, tables = MANUAL.read_text().partition(HEADING)
    if os.environ.get("TEST_UPDATE"):
        tables = tables_as_markdown()
        MANUAL.write_text(prose + HEADING + tables)
    assert tables == tables_as_markdown(), "run this test with TEST_UPDATE=1 to rewrite the tables"


def test_example_of_the_manual(headroom, build):
    program = ending(build)
    headroom.profile(program, "finish", 0.3, ranks=2).rename(headroom.folder / "app.h5")
    example = re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.S)[1]
    out = call(["/usr/bin/python3", "-c", example], cwd=headroom.folder).stdout
    assert re.search(r"^MPI_Barrier: 8 calls", out, re.M)
    assert float(re.search(r"^rank 1 on .*: ([\d.]+) s useful", out, re.M)[1]) >= 0.3


def test_tables_have_checksums_and_describe_themselves(headroom):
    with h5py.File(headroom.profile("sleep", 0.01)) as file:
        assert file.attrs["format_version"] == 1
        for name, dataset in file.items():
            assert dataset.fletcher32 and dataset.attrs["help"]
            assert list(dataset.dtype.names) == [column for column, _, _ in SCHEMA[name]]
        ranks = file["ranks"]
        assert dict(zip(ranks.dtype.names, ranks.attrs["units"]))["window_s"] == b"s"


def test_format_1(headroom):
    """The file is from `mpirun -n 2 ending finish 0.5`."""
    report = headroom.report(FORMAT_1)
    assert (report["run"]["ranks"], report["run"]["complete"]) == (2, True)
    assert report["run"]["elapsed_s"] == pytest.approx(0.5, abs=0.02)
    assert row(report["mpi"], function="MPI_Barrier")["calls"] == 12


def test_a_spool_of_format_1(headroom):
    """The spool is from `mpirun -n 2 ending abort 0.5`, with one counter."""
    spool, = FORMAT_1.parent.glob("format-1.h5.spool-*")
    shutil.copytree(spool, headroom.folder / spool.name)
    from_spool = headroom.report("format-1.h5")
    assert "rank 1 ended with MPI_Abort(3)" in headroom("recover", "format-1.h5").stdout
    for report in from_spool, headroom.report("format-1.h5"):
        assert (report["run"]["ranks"], report["run"]["complete"]) == (2, False)
        assert report["run"]["command"] == "./ending abort 0.5"
        assert row(report["mpi"], function="MPI_Barrier")["calls"] == 11
        assert row(report["counters"], name="perf::PAGE-FAULTS")["total"] > 0


@pytest.mark.parametrize("name", ["format-packed.h5", "format-changes.h5"])
def test_spools_of_later_layouts(headroom, name):
    """Each is from `mpirun -n 2 ending abort 0.5`: one with packed snapshots, and one with chains
    of changes, saved every 0.1 s."""
    spool, = FORMAT_1.parent.glob(f"{name}.spool-*")
    shutil.copytree(spool, headroom.folder / spool.name)
    assert "rank 1 ended with MPI_Abort(3)" in headroom("recover", name).stdout
    report = headroom.report(name)
    assert (report["run"]["ranks"], report["run"]["command"]) == (2, "./ending abort 0.5")
    assert report["run"]["elapsed_s"] == pytest.approx(0.55, abs=0.05)
    assert row(report["mpi"], function="MPI_Barrier")["calls"] == 11
