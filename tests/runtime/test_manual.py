"""The manual lists what the runtime declares."""

import re

from support.harness import ROOT


def test_every_setting_is_in_the_manual_with_its_default():
    declared = re.findall(r'^HR_OPTION\((\w+), "([^"]*)"',
                          (ROOT / "runtime/format/options.def").read_text(), re.M)
    listed = re.findall(r"^\| `HEADROOM_(\w+)` \| ?`?([^`|]*?)`? \|",
                        (ROOT / "docs/settings.md").read_text(), re.M)
    assert listed == declared and len(declared) > 5


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
