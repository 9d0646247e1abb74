"""The default counters give both precisions on each CPU that PAPI has presets for."""

import pytest
from pytest import approx

from support.awkward import COUNTING, need_counters
from support.counters import doctor_says

# For each instruction that fake_flops.c retires. In the order of Intel's unit masks, the kinds are
# scalar, 128-bit, 256-bit and 512-bit, each in double and then in single precision.
DOUBLES, SINGLES = 1 * 1 + 3 * 2 + 5 * 4 + 7 * 8, 2 * 1 + 4 * 4 + 6 * 8 + 8 * 16
WITHOUT_512_BITS = DOUBLES + SINGLES - 7 * 8 - 8 * 16


@pytest.mark.parametrize("cpu, counters, expected", [
    ("icx", 8, {"PAPI_DP_OPS": DOUBLES, "PAPI_SP_OPS": SINGLES}),
    ("icx", 7, {"PAPI_FP_OPS": DOUBLES + SINGLES}),
    ("skx", 4, {"PAPI_FP_OPS": DOUBLES + SINGLES}),
    ("bdw_ep", 4, {"PAPI_FP_OPS": WITHOUT_512_BITS}),
    ("ivb_ep", 4, {"PAPI_DP_OPS": 1 + 2 + 4, "PAPI_SP_OPS": None}),
    ("hsw_ep", 4, {"PAPI_FP_OPS": None}),
    ("amd64_fam19h_zen3", 6, {"PAPI_FP_OPS": 1})])
def test_the_defaults_suit_the_cpu(headroom, build, cpu, counters, expected):
    need_counters(headroom.measure("true", env=COUNTING))
    env = {"LD_PRELOAD": build("gcc -O2 -D_GNU_SOURCE -shared -fPIC fake_flops.c", "fake_flops.so"),
           "LIBPFM_FORCE_PMU": cpu, "FAKE_COUNTERS": counters}
    profile = headroom.profile("true", env=env)
    report = headroom.report(profile)
    _, instructions, *flops = report["counters"]
    assert {each["name"]: each["total"] and each["total"] / instructions["total"]
            for each in flops} == expected
    assert [name for name in doctor_says(headroom, env) if name.endswith("_OPS")] == list(expected)
    assert all(each["in_gflops"] == (each["total"] is not None) for each in flops)
    assert "virtual" not in str(flops)
    text = headroom("report", "--view", "counters", profile).stdout
    total = sum(each["total"] or 0 for each in flops)
    if total:
        assert report["rates"]["gflops"] == approx(1e-9 * total / report["run"]["elapsed_s"])
        assert ("leaves out single" if cpu == "ivb_ep" else "both single and double") in text
    else:
        assert report["rates"]["gflops"] is None and "lacks the preset" in text
