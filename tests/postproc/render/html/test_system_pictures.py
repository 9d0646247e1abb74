"""The pictures of the system view."""

from pytest import approx

from support.stays import small_writer

WIDTHS = """return [...document.querySelectorAll(`#${arguments[0]} .stack`)].map((stack) =>
    [...stack.children].map((piece) => parseFloat(piece.style.width)));"""


def test_bars_have_the_lengths_of_the_parts(headroom, visit, browser):
    profile = small_writer().write(headroom.new_name())
    visit("report", profile)
    assert browser.script(WIDTHS, "useful_time") == [approx([40, 50, 10])]
    assert browser.script(WIDTHS, "files") == [approx([100])]
    visit("compare", profile, small_writer().write(headroom.new_name()))
    assert browser.script(WIDTHS, "useful_time") == [approx([40, 50, 10])] * 2
