"""tally.py FOLDER [STEP...]: sums a folder of JUnit results. Each broken step counts as failed."""

import sys
from pathlib import Path
from xml.etree import ElementTree


def main(folder, *broken_steps):
    passed, skipped, failed = 0, 0, list(broken_steps)
    for results in sorted(Path(folder).glob("*.xml")):
        for case in ElementTree.parse(results).iter("testcase"):
            outcomes = {child.tag for child in case}
            if outcomes & {"failure", "error"}:
                failed.append(f"{case.get('classname')} {case.get('name')}")
            elif "skipped" in outcomes:
                skipped += 1
            else:
                passed += 1
    for name in failed:
        print("Failed:", name)
    print(f"{passed} passed, {len(failed)} failed, {skipped} skipped")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
