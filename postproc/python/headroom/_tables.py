"""Turns the sections of --format typed into DataFrames."""

from __future__ import annotations

import math
import warnings
from typing import Any, Iterable, Iterator, Mapping, Sequence

import pandas as pd  # type: ignore[import]

from ._command import Section

# Arrow's strings could not hold a file name that is not UTF-8.
TEXT = pd.StringDtype("python")
# The kinds that are left are floats.
DTYPES = {"text": TEXT, "flag": "boolean", "id": "Int64", "count": "Int64", "bytes": "Int64",
          "depth": "Int64"}


class IncompleteWarning(UserWarning):
    """A table lacks rows, as something was not measured or a file was left out."""


def is_nested(column: Mapping[str, Any]) -> bool:
    return "list" in column or "map" in column


def with_nans(cell: Any) -> Any:
    """A list or map of numbers, with null as NaN, so that NumPy takes it."""
    if isinstance(cell, dict):
        return dict(zip(cell, with_nans(list(cell.values()))))
    return None if cell is None else [math.nan if value is None else value for value in cell]


def series_of(column: Mapping[str, Any], cells: Sequence[Any]) -> pd.Series:
    if not is_nested(column):
        return pd.Series(cells, dtype=DTYPES.get(column["kind"], "float64"))
    is_text = column["kind"] == "text"
    return pd.Series([cell if is_text else with_nans(cell) for cell in cells], dtype=object)


def has_null(cell: Any) -> bool:
    values = cell.values() if isinstance(cell, dict) else cell if isinstance(cell, list) else [cell]
    return None in values


def reasons_in(section: Section) -> Iterator[tuple[str | None, str]]:
    if "missing" in section:
        yield None, section["missing"]
    for at, column in enumerate(section["columns"]):
        if "nullBecause" in column and any(has_null(row[at]) for row in section["rows"]):
            yield column["key"], column["nullBecause"]


class Tables(Mapping[str, pd.DataFrame]):
    """A command's tables by their JSON keys. Each look-up makes a new DataFrame."""

    def __init__(self, sections: Iterable[tuple[str | None, Section]]) -> None:
        """Each section comes with the profile that it is about, or None if it is about all."""
        self._parts: dict[str, list[tuple[str | None, Section]]] = {}
        for run, section in sections:
            self._parts.setdefault(section["key"], []).append((run, section))

    def __len__(self) -> int:
        return len(self._parts)

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __contains__(self, key: object) -> bool:
        return key in self._parts

    def __repr__(self) -> str:
        return f"<headroom.Tables: {', '.join(self)}>"

    def __getitem__(self, key: str) -> pd.DataFrame:
        parts = self._parts_of(key)
        columns = self._columns_of(key)
        cells: dict[str, list[Any]] = {name: [] for name in columns}
        for _, section in parts:
            place = {column["key"]: at for at, column in enumerate(section["columns"])}
            for name, values in cells.items():
                at = place.get(name)
                values.extend(None if at is None else row[at] for row in section["rows"])
        frame = pd.DataFrame({name: series_of(columns[name], cells[name]) for name in columns})
        if parts[0][0] is not None:
            runs = [run for run, section in parts for _ in section["rows"]]
            frame.insert(0, "run", pd.Series(runs, dtype=TEXT))

        # Without a word, a table that could not be filled would read as "there is none".
        lacking = [(run, section["missing"]) for run, section in parts if "missing" in section]
        if lacking:
            run, reason = lacking[0]
            where = f" in {run!r}" if run else ""
            more = f" and {len(lacking) - 1} more" if len(lacking) > 1 else ""
            warnings.warn(f"{key} was not measured{where}{more}: {reason}", IncompleteWarning, 2)
        return frame

    def columns(self, key: str) -> pd.DataFrame:
        """What each column of a table means, by its name: `kind`, `estimate` and `help`."""
        about = {name: (column["kind"], "estimate" in column, column.get("help"))
                 for name, column in self._columns_of(key).items()}
        return pd.DataFrame.from_dict(about, orient="index", columns=["kind", "estimate", "help"])

    def not_measured(self, key: str | None = None) -> pd.DataFrame:
        """Why cells are null, in one table or in all: `run`, `table`, `column` and `reason`.

        `column` is null where the whole table is lacking. A null that is not listed does not apply.
        """
        rows = [(run, section["key"], *reason) for run, section in self._parts_of(key)
                for reason in reasons_in(section)]
        return pd.DataFrame(rows, columns=["run", "table", "column", "reason"], dtype=TEXT)

    def notes(self, key: str | None = None) -> pd.DataFrame:
        """The remarks under one table or under all: `run`, `table` and `text`."""
        rows = [(run, section["key"], note) for run, section in self._parts_of(key)
                for note in section["notes"]]
        return pd.DataFrame(rows, columns=["run", "table", "text"], dtype=TEXT)

    def _parts_of(self, key: str | None) -> list[tuple[str | None, Section]]:
        if key is None:
            return [part for parts in self._parts.values() for part in parts]
        if key not in self._parts:
            raise KeyError(f"there is no table {key!r}; choose from {', '.join(self)}")
        return self._parts[key]

    def _columns_of(self, key: str) -> dict[str, dict[str, Any]]:
        return {column["key"]: column for _, section in self._parts_of(key)
                for column in section["columns"]}
