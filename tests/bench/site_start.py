#!/usr/bin/env python3
"""What a site's preload adds to each short command of a script.

    site_start.py PREFIX

Starts each command many times, in turn alone, with an empty library preloaded, which is the floor,
and with Headroom. Prints the median ratio to the start alone, with its 95% interval."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cost_setup import median_with_interval, print_table

STARTS = 400
LINKS_OPENMP = "int omp_get_max_threads(void); int main(void) { return !omp_get_max_threads(); }"
HAS_A_REGION = "int main(int count) {\n if (count > 1)\n#pragma omp parallel\n count++; return 0; }"


def compiled(source: str, flag: str, output: Path) -> Path:
    subprocess.run(["gcc", flag, "-x", "c", "-", "-o", output], input=source, text=True, check=True)
    return output


def start(program: Path, environment: dict[bytes, bytes]) -> tuple[float, int]:
    """Milliseconds and page faults."""
    begun = time.perf_counter()
    usage = os.wait4(os.posix_spawn(program, [str(program)], environment), 0)[2]
    return 1000 * (time.perf_counter() - begun), usage.ru_minflt


def compare(program: Path, libraries: list[Path], settings: Path) -> list[str]:
    environments = [{b"HEADROOM_CONFIG": bytes(settings), b"LD_PRELOAD": preload}
                    for preload in [b"", *map(bytes, libraries)]]
    starts: list[list[tuple[float, int]]] = [[] for _ in environments]
    for turn in range(STARTS):
        for step in range(len(environments)):
            which = (turn + step) % len(environments)
            starts[which].append(start(program, environments[which]))
    cells = [f"{statistics.median(ms for ms, _ in starts[0]):.2f}"]
    for preloaded in starts[1:]:
        pairs = list(zip(preloaded, starts[0]))
        middle, low, high = median_with_interval([its[0] / alone[0] for its, alone in pairs])
        faults = statistics.median(its[1] - alone[1] for its, alone in pairs)
        cells += [f"{middle:.2f} ({low:.2f} to {high:.2f})", f"{faults:+.0f}"]
    return cells


def unprofiled_starts(prefix: Path, folder: Path) -> None:
    example = (prefix / "share/headroom/site/headroom.conf").read_text()
    example = example.replace("/shared/headroom", str(folder))
    system = Path("/usr/bin/true")
    own = Path(shutil.copy(system, folder / "true"))
    libraries = [compiled("", "-shared", folder / "empty.so"), prefix / "lib/libheadroom.so"]
    rows = [["", "alone, ms", "floor", "page faults", "Headroom", "page faults"]]
    for label, program, serial in [
            ("a system command", system, "yes"),
            ("another program", own, "no"),
            ("it links libgomp", compiled(LINKS_OPENMP, "-fopenmp", folder / "links"), "no"),
            ("it has a region, not run", compiled(HAS_A_REGION, "-fopenmp", folder / "has"), "no"),
            ("with serial = yes", own, "yes")]:
        settings = folder / "headroom.conf"
        settings.write_text(example.replace("serial = yes", f"serial = {serial}"))
        rows.append([label, *compare(program, libraries, settings)])
    print_table("Start of a process that leaves no profile, against no preload", rows)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        unprofiled_starts(Path(sys.argv[1]).resolve(), Path(scratch))
