"""A profile's call paths as the runtime recorded them, read without the report."""

import collections
import os

from support.tables import table

BLOCKED = 3
MARKERS = {2: "[cut]", 3: "[recursion]", 4: "[rare]", 5: "[fork]"}


def seconds_by_path(profile, times="path_times", hidden=(), blocked=False):
    """Keys are tuples of names, outermost first, without frames in the `hidden` modules."""
    modules = {row["module"]: os.path.basename(row["path"]) for row in table(profile, "modules")}
    functions = table(profile, "functions")
    names = {(row["module"], row["offset"]): functions[row["function"]]["name"]
             for row in table(profile, "locations") if row["function"] >= 0}
    paths = collections.defaultdict(list)
    for row in table(profile, "contexts"):
        known = paths[row["rank"]]
        name = MARKERS.get(row["kind"]) or names.get((row["module"], row["offset"]), "[unknown]")
        shown = () if modules.get(row["module"], "").startswith(hidden) else (name,)
        known.append((known[row["parent"]] if row["parent"] >= 0 else ()) + shown)
    seconds = collections.Counter()
    for row in table(profile, times):
        if (row.get("activity") == BLOCKED) == blocked:
            seconds[paths[row["rank"]][row["context"]]] += row["time_s"]
    return seconds


def seconds_under(paths, *names):
    """The time of the paths that have these frames in a row."""
    return sum(seconds for path, seconds in paths.items()
               if any(path[at:at + len(names)] == names for at in range(len(path))))
