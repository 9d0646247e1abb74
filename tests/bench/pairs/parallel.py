"""Waits between ranks and between threads."""

from pairs import Pair

BUILD = "mpicc -O2 -g -fopenmp $PROGRAMS/pairs.c -o pairs"


def on_ranks(name: str, kind: str, fix: str) -> Pair:
    command = f"mpirun -n 2 ./pairs {name}"
    return Pair(name, kind, fix, f"{command} flawed", f"{command} fixed", BUILD)


def on_threads(name: str, kind: str, fix: str) -> Pair:
    command = f"mpirun -n 1 --bind-to none ./pairs {name}"
    return Pair(name, kind, fix, f"{command} flawed", f"{command} fixed", BUILD, threads=2)


PAIRS = [
    on_ranks("rank-imbalance", "rank_imbalance", "Rows dealt out in turn"),
    on_ranks("moving-imbalance", "serialisation", "Each step balanced"),
    on_ranks("pipeline", "serialisation", "A message for each row"),
    on_threads("thread-imbalance", "thread_imbalance", "`schedule(static,1)`"),
    on_threads("serial-code", "serial_code", "The serial loop made parallel"),
]
