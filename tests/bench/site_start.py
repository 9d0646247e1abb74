#!/usr/bin/env python3
"""What a site's preload adds to each short command of a script.

    site_start.py PREFIX

Starts each command many times, in turn with and without the preload, and prints the medians."""

import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

STARTS = 300


def start_ms(program: Path, environment: dict[str, str]) -> float:
    start = time.perf_counter()
    os.waitpid(os.posix_spawn(program, [str(program)], environment), 0)
    return 1000 * (time.perf_counter() - start)


def main(prefix: Path, folder: Path) -> None:
    example = (prefix / "share/headroom/site/headroom.conf").read_text()
    example = example.replace("/shared/headroom", str(folder))
    system = Path("/usr/bin/true")
    own = folder / "true"
    shutil.copy(system, own)
    for label, program, serial in [("A system command", system, "yes"),
                                   ("Another program, with serial = no", own, "no"),
                                   ("Another program, with serial = yes", own, "yes")]:
        file = folder / "headroom.conf"
        file.write_text(example.replace("serial = yes", f"serial = {serial}"))
        site = {**os.environ, "LD_PRELOAD": str(prefix / "lib/libheadroom.so"),
                "HEADROOM_CONFIG": str(file)}
        pairs = [(start_ms(program, dict(os.environ)), start_ms(program, site))
                 for _ in range(STARTS)]
        plain = statistics.median(pair[0] for pair in pairs)
        preloaded = statistics.median(pair[1] for pair in pairs)
        print(f"{label}: {plain:.2f} ms alone, {preloaded:.2f} ms preloaded, "
              f"ratio {preloaded / plain:.2f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(scratch))
