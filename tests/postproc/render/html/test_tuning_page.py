"""The page of `headroom tune`."""

HOSTILE = "<img src=x onerror=alert(1)></script>"


def test_the_verdict_leads_and_settings_stay_text(headroom, browser, tmp_path):
    (tmp_path / "table").write_text(f"odd A='{HOSTILE}'")
    page = headroom("tune", "--format", "html", "--candidates", "table", "--try", "odd",
                    "-o", "out", "--", "sh", "-c", '[ -z "$A" ]').stdout
    (tmp_path / "page.html").write_text(page)
    browser.open(tmp_path / "page.html")
    assert browser.texts(".lead")[0].startswith("No gain")
    assert browser.column("trials", "outcome") == ["failed"]
    assert browser.column("trials", "settings") == [f"A: {HOSTILE}"]
    assert browser.texts("img") == []
