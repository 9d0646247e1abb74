"""Synthetic profiles with system calls, files and blocked time."""

from support.synthetic import CALLS_SYSTEM, IS_BLOCKED, Synthetic

# Each call's number and family.
CALLS = {"read": (0, 1), "write": (1, 2), "writev": (20, 2), "fsync": (74, 3), "openat": (257, 4),
         "clock_nanosleep": (230, 6), "futex": (202, 7)}
PIPE = 1


class Stays(Synthetic):
    def __init__(self, **run):
        super().__init__(**run)
        for name, (number, family) in CALLS.items():
            self.add("system_calls", number=number, name=name, family=family)
        self.function("main", file="app.c", line=1)
        self.function("save", file="app.c", line=20)

    def looked_at(self, window_s, *threads):
        """Add a rank whose threads could be looked at."""
        return self.rank(window_s, [{"looks": 100, **thread} for thread in threads or [{}]])

    def file(self, path, rank=0, size=None, **columns):
        """A rank's row for a file whose requests have `size` bytes."""
        sizes = [0] * (((size or 0).bit_length() + 1) // 2) + [float(size is not None)]
        self.add("files", rank=rank, path=path, read_s=sizes, write_s=sizes, **columns)
        return sum(file["rank"] == rank for file in self.tables["files"]) - 1

    def in_library(self, *names, cpu_s, callers=("main", "save"), **columns):
        """Time in nested functions of the C library."""
        for name in names:
            if all(function["name"] != name for function in self.tables["functions"]):
                self.function(name, module="/lib/libc.so.6")
        return self.path(*callers, *names, cpu_s=cpu_s, **columns)

    def stay(self, call, seconds, blocked=False, through=(), **columns):
        """Time in a system call that `save` makes."""
        return self.in_library(*through, call, cpu_s=seconds, system_call=CALLS[call][0],
                               activity=IS_BLOCKED if blocked else CALLS_SYSTEM, **columns)


def small_writer():
    """10 s: 4 computing, 5 in ten million writes of 30 bytes, and 1 asleep."""
    run = Stays()
    run.looked_at(10, dict(cpu_s=9, system_s=5, write_calls=10**7, written_bytes=3 * 10**8))
    run.path("main", cpu_s=4)
    run.stay("write", 5, file=run.file("/out/rows.dat", size=30))
    run.stay("clock_nanosleep", 1, blocked=True)
    return run
