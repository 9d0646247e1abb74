"""Debian's LAMMPS, which is stripped, sampled by Headroom and by perf in one run."""

import re
import shutil
from pathlib import Path

import pytest
from pytest import approx

from support.harness import call, retried, timing

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
RECORD = ["perf", "record", "--no-buildid-cache", "-e", "cpu-clock", "-F", 999, "-o", "perf.data"]


def perf_shares(folder):
    """Each function's share of the time in LAMMPS's own library."""
    table = call(["perf", "report", "--stdio", "--sort", "symbol", "--percentage", "relative",
                  "--dsos", "liblammps.so.0"], cwd=folder).stdout
    return {name.strip(): float(percent) / 100
            for percent, name in re.findall(r"^ *([\d.]+)% +\[\.\] (\S+)", table, re.M)}


def test_top_functions_agree_with_perf(headroom, tmp_path):
    if not shutil.which("perf") or call([*RECORD, "true"], cwd=tmp_path, status=None).returncode:
        pytest.skip("perf record is missing or forbidden here")
    (tmp_path / "in.melt").write_text(re.sub(r"(?m)^run.*", "run 1500", MELT.read_text()))

    def check():
        output = headroom.new_name()
        call([*RECORD, *headroom.launcher(output, ranks=1), "lmp", "-in", "in.melt"], cwd=tmp_path)
        report = headroom.report(output, "--view", "functions")
        own = [f for f in report["functions"] if f["module"] == "liblammps.so.0"]
        ours = {f["name"].split("(")[0]: f["cpu_s"] / sum(f["cpu_s"] for f in own) for f in own}
        top = {name: share for name, share in perf_shares(tmp_path).items() if share > 0.02}
        assert "LAMMPS_NS::PairLJCut::compute" in top
        with timing():
            assert {name: ours.get(name, 0) for name in top} == approx(top, abs=0.03)
    retried(check)
