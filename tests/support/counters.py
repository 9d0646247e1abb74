"""Settings that make counters behave alike on every machine."""

import json

# libpfm takes the CPU to be the one named here.
UNKNOWN_CPU = {"LIBPFM_FORCE_PMU": "none"}
SKYLAKE = {"LIBPFM_FORCE_PMU": "skx"}


def fake_pmu(build, flaw=""):
    """Cycles count nanoseconds, and other hardware events page faults. See fake_pmu.c."""
    return {"LD_PRELOAD": build("gcc -O2 -D_GNU_SOURCE -shared -fPIC fake_pmu.c", "fake_pmu.so"),
            "FAKE_PMU": flaw}


def doctor_says(headroom, env):
    """Each topic's explanation."""
    checks = json.loads(headroom("doctor", "--format", "json", env=env).stdout)["checks"]
    return {check["topic"]: check["text"] for check in checks}
