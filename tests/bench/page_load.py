#!/usr/bin/python3
"""page_load.py PAGE...: the size of each page, and the time until Chromium has drawn it."""

import importlib
import statistics
import sys
import tempfile
from pathlib import Path

REPEATS = 5
DRAWN = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))"


def main(pages: list[Path]) -> None:
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
    with tempfile.TemporaryDirectory() as folder:
        browser = importlib.import_module("support.browser").Browser(folder)
        try:
            for page in pages:
                times_ms = []
                for _ in range(REPEATS):
                    browser.open(page.resolve())
                    times_ms.append(browser.driver.execute_async_script(DRAWN))
                print(f"{page}: {page.stat().st_size / 1e6:.1f} MB, drawn in "
                      f"{statistics.median(times_ms) / 1e3:.2f} s, at worst "
                      f"{max(times_ms) / 1e3:.2f} s")
        finally:
            browser.driver.quit()


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
