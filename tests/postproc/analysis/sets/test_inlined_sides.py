"""`headroom compare` where only some profiles tell inlined functions apart."""

import pytest
from pytest import approx

from support.sets import document, notes, save, serial
from support.synthetic import Synthetic


def profile(path, knows_lines, inlines):
    """`solve` takes 4 s, and `dot` 6 s. Inlined and without lines, `dot` cannot be told."""
    if not inlines:
        run = serial({"solve": 4, "dot": 6})
    elif not knows_lines:
        run = serial({"solve": 10})
    else:
        run = serial({"solve": 4}, off_cpu_s=6)
        address = {"module": run.module(), "offset": 0x1001}
        run.add("inlined_functions", module=run.module(), name="dot", file="/cg.c", line=1)
        run.add("inlined_calls", function=0, file="/cg.c", line=9)
        run.add("locations", function=0, file="/cg.c", line=2, inlined_call=0, **address)
        run.sample(address, 6)
    if knows_lines:
        run.add("source_files", module=run.module(), file="/cg.c")
    return save(run, path)


@pytest.mark.parametrize("knows_lines, inlines, options, seconds", [
    (False, True, [], {"solve": 10}),
    (True, True, [], {"solve": 4, "dot": 6}),
    (True, False, [], {"solve": 4, "dot": 6}),
    (True, True, ["--no-inlined"], {"solve": 10}),
], ids=["old or without -g", "alike", "not inlined before", "on request"])
def test_the_same_work_shows_no_change(headroom, tmp_path, knows_lines, inlines, options, seconds):
    report = document(headroom, "compare", *options,
                      profile(tmp_path / "a.h5", knows_lines, inlines),
                      profile(tmp_path / "b.h5", True, True))
    for side in ["r0", "r1"]:
        assert {f["name"]: f["wall_s"][side] for f in report["functions"]} == approx(seconds)
    assert ("count for their callers" in notes(report)) == ("dot" not in seconds)


def test_a_sweep_that_an_earlier_headroom_began(headroom, tmp_path):
    for threads in [1, 2]:
        run = Synthetic()
        run.rank(10, [{}] + [{"useful_s": 1}] * (threads - 1))
        solve = run.function("solve")
        if threads == 2:
            run.add("inlined_functions", module=run.module(), name="dot", file="/cg.c", line=1)
            run.add("inlined_calls", function=0, file="/cg.c", line=9)
            run.add("source_files", module=run.module(), file="/cg.c")
            run.tables["locations"][0].update(file="/cg.c", line=2, inlined_call=0)
        run.sample(solve, 10)
        save(run, tmp_path / f"sweep/{threads}.h5")
    losses = document(headroom, "scaling", "sweep")["functions"]
    assert {f["name"]: f["lost_s"] for f in losses} == approx({"solve": 5})
