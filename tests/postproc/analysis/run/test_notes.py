"""What a profile's notes mean for its figures."""

import pytest

from support.synthetic import Synthetic

UNSTATED, EXPLAINS, HIDES_WAITS = range(3)


@pytest.mark.parametrize("topic, effect, efficiency", [
    ("openmp", UNSTATED, None), ("threads", -1, None), ("samples", UNSTATED, 0.75),
    ("openmp", EXPLAINS, 0.75), ("futexes", HIDES_WAITS, None),
])
def test_a_stated_effect_goes_before_the_topic(report, topic, effect, efficiency):
    run = Synthetic()
    run.rank(2, [dict(useful_s=2), dict(useful_s=1)])
    run.add("notes", topic=topic, effect=effect, text="a reason")
    assert report(run, "--view", "efficiency")["efficiency"]["parallel"] == efficiency
