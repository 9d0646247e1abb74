"""Planted faults and their fixes, for predictions.py.

Each module here is a group, and lists its pairs in PAIRS. A flawed run should last a second or two.
"""

from dataclasses import dataclass, field

ALL_FINDINGS = "all findings"  # In place of a kind: run.possible_speedup.
WORTH = "worth"  # In place of a kind: the worth of `function`.


@dataclass
class Pair:
    """Commands run in a scratch folder, and $PROGRAMS in them is tests/programs.

    `flawed` and `fixed` are plain commands, which may start with VARIABLE=value. One whose output
    matches `timer` is timed by that, and any other as a whole."""
    name: str
    kind: str  # Of the finding. Several, joined by |, mean the first finding of any of them.
    fix: str  # A few words for the table.
    flawed: str
    fixed: str = ""  # If empty, `flawed` with the variables that the finding's advice names.
    build: str = ""  # For the shell. Pairs with the same one share it.
    threads: int = 1
    function: str = ""  # Takes only a finding whose function has this in its name.
    trap: bool = False  # The fix gains nothing, so no finding is the right answer too.
    timer: str = r"Loop time of (\S+)"
    files: dict[str, str] = field(default_factory=dict)  # Written before the build.
    needs: list[str] = field(default_factory=list)  # Programs or paths; it is left out without.
