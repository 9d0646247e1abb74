"""Headroom's tables as pandas DataFrames.

    import headroom
    functions = headroom.report("app.h5")["functions"]
    points = headroom.scaling("sweep")["points"]

Each function runs the command of its name, so every figure is the one that the command prints. Its
keywords are that command's options: table="mpi", no_inlined=True, source=["src", "lib"].
"""

from __future__ import annotations

import glob
import os
import re
import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Iterable, Iterator, Union

from ._command import Error, Section, ask
from ._tables import IncompleteWarning, Tables

__all__ = ["Error", "IncompleteWarning", "Tables", "compare", "jobs", "report", "scaling"]

PathName = Union[str, "os.PathLike[str]"]
Paths = Union[PathName, Iterable[PathName]]

# Each takes the memory of one report, on what may be a shared login node.
_MOST_REPORTS_AT_ONCE = 4


def report(paths: Paths, **options: object) -> Tables:
    """The tables of `headroom report` for a profile, a folder, a pattern, or a list of those.

    A table has the rows of all profiles, and starts with the column `run`, the profile's path. A
    file in a folder that cannot be read is left out with a warning, and listed in `skipped`.
    """
    names = _names_of(paths)
    skipped: list[list[str]] = []
    found = dict.fromkeys(run for name in names for run in _profiles_in(name, skipped))
    sections: list[tuple[str | None, Section]] = []
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), _MOST_REPORTS_AT_ONCE)) as pool:
        answers = {run: pool.submit(ask, "report", [run], options) for run in found}
        try:
            for run, answer in answers.items():
                try:
                    sections += [(run, section) for section in answer.result()]
                except Error as refusal:
                    if run in names:
                        raise
                    skipped.append([run, str(refusal)])
        finally:
            for answer in answers.values():
                answer.cancel()
    if not sections:
        raise Error(skipped[0][1] if skipped else
                    f"there is no profile in {', '.join(map(repr, names))}")
    columns = [{"key": "file", "kind": "text", "help": "A file that was left out"},
               {"key": "reason", "kind": "text", "help": "Why"}]
    sections.append((None, {"key": "skipped", "columns": columns, "rows": skipped, "notes": []}))
    return _tables_of(sections)


def scaling(paths: Paths, **options: object) -> Tables:
    """The tables of `headroom scaling`."""
    return _tables_of([(None, part) for part in ask("scaling", _names_of(paths), options)])


def compare(paths: Paths, **options: object) -> Tables:
    """The tables of `headroom compare`, as in compare(["before", "after"])."""
    return _tables_of([(None, part) for part in ask("compare", _names_of(paths), options)])


def jobs(paths: Paths, **options: object) -> Tables:
    """The tables of `headroom jobs`."""
    return _tables_of([(None, part) for part in ask("jobs", _names_of(paths), options)])


def _names_of(paths: Paths) -> list[str]:
    several = [paths] if isinstance(paths, (str, bytes, os.PathLike)) else paths
    names = [name for path in several for name in _matches(os.path.expanduser(os.fsdecode(path)))]
    if not names:
        raise Error("the list of profiles is empty")
    return names


def _matches(pattern: str) -> list[str]:
    """As in a shell, but a name that exists stands for itself."""
    if os.path.lexists(pattern) or glob.escape(pattern) == pattern:
        return [pattern]
    if not (names := glob.glob(pattern, recursive=True)):
        raise Error(f"no file matches {pattern!r}")
    return sorted(names, key=_in_natural_order)


def _in_natural_order(name: str) -> list[int | str]:
    """So that threads2 comes before threads16."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split("([0-9]+)", name))]


def _profiles_in(path: str, skipped: list[list[str]]) -> Iterator[str]:
    """A path that is no plain folder stands for itself. A spool is the profile of a killed job."""
    if not os.path.isdir(path) or ".spool-" in os.path.basename(os.path.normpath(path)):
        yield path
        return
    try:
        names = sorted(os.listdir(path), key=_in_natural_order)
    except OSError as failure:
        skipped.append([path, f"cannot read {path!r}: {failure.strerror}"])
        return
    for name in names:
        inner = os.path.join(path, name)
        is_subfolder = os.path.isdir(inner) and not os.path.islink(inner)
        is_profile = name.lower().endswith((".h5", ".hdf", ".hdf5")) and not os.path.isdir(inner)
        if not name.startswith(".") and (is_subfolder or is_profile):
            yield from _profiles_in(inner, skipped)


def _tables_of(sections: list[tuple[str | None, Section]]) -> Tables:
    tables = Tables(sections)
    if "skipped" in tables and not (skipped := tables["skipped"]).empty:
        warnings.warn(f"left out {len(skipped)} of the files (see the table `skipped`), first "
                      f"{skipped['file'][0]!r}: {skipped['reason'][0]}", IncompleteWarning, 3)
    return tables
