import pytest

from support.site_profiles import ProfileTree


@pytest.fixture
def report(headroom):
    """The JSON report of a Synthetic profile."""
    return lambda run, *arguments: headroom.report(run.write(headroom.new_name()), *arguments)


@pytest.fixture
def text(headroom):
    """Its report as text, or as the arguments say."""
    def render(run, *arguments, env=None):
        clean = {"COLUMNS": "", "NO_COLOR": "", "CLICOLOR_FORCE": "", **(env or {})}
        return headroom("report", *arguments, run.write(headroom.new_name()), env=clean).stdout
    return render


@pytest.fixture
def tree(headroom):
    return ProfileTree(headroom)
