"""What a function is worth, against a run without it."""

from pairs import WORTH, Pair


def without(pattern: str, function: str, fix: str) -> Pair:
    threads = 2 if pattern == "threads" else 1
    launcher = "mpirun -n 1 --bind-to none" if threads > 1 else "mpirun -n 2"
    command = f"{launcher} ./worth {pattern}"
    return Pair(f"worth-{pattern}-{function.removeprefix('on_')}", WORTH, fix, f"{command} none",
                f"{command} {function}", "mpicc -O2 -g -fopenmp $PROGRAMS/worth.c -o worth",
                threads, function)


PAIRS = [
    without("one-phase", "on_slow", "Without a function on the slow rank"),
    without("two-phases", "on_fast", "… on a rank that is slow in one phase"),
    without("threads", "on_slow", "… on the slow thread"),
    without("rotating", "on_slow", "… in the slow role, which ranks swap"),
]
