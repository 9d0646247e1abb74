"""The roofline of the hot loops."""

import pytest

from support.swept import DIVISIONS, KIB, MIB, TRIAD, Swept
from support.troubled import INSTANCES

BOXES = """return [...document.querySelectorAll(arguments[0])].map((e) => {
    const {left, right, top, bottom} = e.getBoundingClientRect();
    return [left, right, top, bottom]; })"""


@pytest.mark.parametrize("width", [390, 1280])
def test_loops_stand_where_their_rates_put_them(headroom, visit, browser, tmp_path, width):
    run = Swept(tmp_path)
    run.sweep(INSTANCES[0], TRIAD, 4, 200 * MIB, iteration_s=2e-9)
    run.sweep(INSTANCES[1], DIVISIONS, 3, 200 * MIB, iteration_s=8e-9, phase=1)
    run.sweep("<b>cached", TRIAD, 2, 4 * KIB, phase=2)
    with browser.as_wide_as(width):
        visit("report", run.write(headroom.new_name()))
        streaming, dividing, cached = browser.script(BOXES, "#loop_bounds .chart .mark")
        (left, right, top, bottom), = browser.script(BOXES, "#loop_bounds .chart")
        assert browser.script(BOXES, '#loops td[data-key="coverage"]')[0][1] < width - 20
    first, second, _ = browser.each("#loop_bounds .label", "e.innerText")
    assert first.startswith("#1 ") and "Superbee" in first and "VanLeer" in second
    assert streaming[1] < dividing[0] and cached[3] < streaming[2] < dividing[2]
    assert all(left < box[0] and box[1] < right <= width and top < box[2] and box[3] < bottom
               for box in (streaming, dividing, cached))
    assert browser.each("#loop_bounds .chart .mark", "e.classList.contains('modelled')") == [
        False, False, True]
    browser.find("#loop_bounds figure").send_keys("\ue010")  # End
    assert "#3 <b>cached" in browser.find("#tip").text
