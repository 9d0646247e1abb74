"""Runs the `headroom` command of this module's own install, and reads what it prints."""

from __future__ import annotations

import json
import os
import subprocess
from datetime import timedelta
from pathlib import Path
from typing import Any, Dict, Iterable, Mapping

from pandas.api.types import is_bool, is_list_like  # type: ignore[import]

Section = Dict[str, Any]  # One of the `sections` of --format typed.

# Not the one in PATH, which may be of another release. This file is in PREFIX/lib/*/*/headroom.
COMMAND = Path(os.path.normpath(Path(__file__).resolve() / "../../../../../bin/headroom"))

# These would keep the tables from reaching us, or turn a result into an exit status.
NOT_OFFERED = {"format", "output", "help", "fail_on_regression"}
# Without any value these choose everything, which an empty list does not mean.
SELECTIONS = {"user", "account", "program"}


class Error(Exception):
    """The command refused or failed. The text is its own message."""


def as_text(value: object) -> str:
    if isinstance(value, timedelta):
        return f"{value / timedelta(hours=1):f}h"  # The only options that take one are ages.
    return os.fsdecode(value) if isinstance(value, (bytes, os.PathLike)) else str(value)


def as_arguments(options: Mapping[str, object]) -> list[str]:
    """user_code="a" becomes --user-code=a. True is a bare flag, and a list, set or column
    repeats its option."""
    words = []
    for name, given in options.items():
        if name.replace("-", "_") in NOT_OFFERED:
            raise TypeError(f"{name}= applies only to the command line")
        flag = "--" + name.replace("_", "-")
        values = list(given) if isinstance(given, Iterable) and is_list_like(given) else [given]
        if not values and name in SELECTIONS:
            raise Error(f"{name}= is empty; leave it out to choose all")
        for value in values:
            if is_bool(value):
                words += [flag] if value else []
            elif value is not None:
                words.append(f"{flag}={as_text(value)}")
    return words


def ask(command: str, paths: Iterable[str], options: Mapping[str, object]) -> list[Section]:
    words = [str(COMMAND), command, "--format=typed", *as_arguments(options), "--", *paths]
    try:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as failure:
        hint = (". This module needs the rest of its install: link to it, and do not copy it"
                if isinstance(failure, FileNotFoundError) else "")
        raise Error(f"cannot run {COMMAND}: {failure.strerror}{hint}") from None
    if done.returncode < 0:
        raise Error(f"headroom {command} was killed by signal {-done.returncode}")
    if done.returncode > 0:
        message = done.stderr.decode(errors="replace").strip().split("headroom: ", 1)[-1]
        raise Error(message or f"headroom {command} exited with status {done.returncode}")
    sections: list[Section] = json.loads(done.stdout)["sections"]
    return sections
