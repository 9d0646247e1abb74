"""Writes profiles whose every number is chosen by the test.

    run = Synthetic()
    run.rank(window_s=2, threads=[dict(useful_s=2), dict(useful_s=1, idle_s=1)])
    run.sample(run.function("solve", file="cg.c", line=42), cpu_s=1.5)
    run.path("main", "solve", "dot", cpu_s=0.5)          # a sample with its call path
    run.add("notes", topic="samples", text="...")        # a row of any table of tables.def
    run.write(tmp_path / "run.h5")
"""

import re
from collections import defaultdict

import h5py
import numpy

from support.harness import ROOT

STATES = ["useful", "mpi", "mpi_idle", "omp_imbalance", "omp_overhead", "lock", "idle"]
MAIN, PROGRAM, OPENMP, MPI, GPU, OPENMP_HELPER = range(6)
COMPUTES, FAULTS, CALLS_SYSTEM, IS_BLOCKED = range(4)
CUT, RECURSION, RARE_CALLS, FORK = ({"kind": kind} for kind in range(2, 6))  # Frames of a path.

TYPES = {"U8": "u1", "I32": "<i4", "I64": "<i8", "U64": "<u8", "F32": "<f4", "F64": "<f8"}
DEFAULTS = {
    "threads": {"last_call": -1, "lives": 1, "looks": -1, "system_s": numpy.nan,
                "seen_blocked_s": numpy.nan},
    "regions": {"looks": -1, "doubled_looks": -1},
    "contexts": {"parent": -1},
    "path_times": {"system_call": -1, "file": -1},
    "memory": {"used_bytes": -1, "all_shared_bytes": -1, "page_bytes": 4096, "kills": -1,
               "kill_seen_s": numpy.nan},
    "locations": {"function": -1, "inlined_call": -1, "callee": -1},
    "allocations": {"inlined_call": -1},
    "code_lines": {"inlined_call": -1},
    "inlined_calls": {"caller": -1},
    "functions": {"source": -1, "code_start": -1},
}


def read_schema():
    """For each table, its columns as (name, type, shape)."""
    folder = ROOT / "runtime/format"
    lengths = dict(re.findall(r"(HR_\w+) = (\d+)", (folder / "states.h").read_text()))
    text = "".join((folder / f"{part}tables.def").read_text() for part in ("", "loop_", "count_"))
    schema = {}
    for macro, arguments in re.findall(r"^HR_(TABLE|COLUMN|ARRAY|STATES)\((.*)\)$", text, re.M):
        words = arguments.split(", ")
        if macro == "TABLE":
            columns = schema[words[0]] = []
        elif macro == "STATES":
            columns += [(f"{state}_s", "F64", ()) for state in STATES]
        else:
            shape = (int(lengths.get(words[3], words[3])),) if macro == "ARRAY" else ()
            columns.append((words[2], words[1], shape))
    return schema


SCHEMA = read_schema()


def encoded(text):
    return text if isinstance(text, bytes) else text.encode()


def table_array(table, count, text_bytes=32, **columns):
    """`count` rows with each named column set from a value or a sequence: quick for big tables."""
    text = h5py.string_dtype("utf-8", text_bytes)
    rows = numpy.zeros(count, [(name, TYPES.get(kind, text), shape)
                               for name, kind, shape in SCHEMA[table]])
    for name, values in {**DEFAULTS.get(table, {}), **columns}.items():
        rows[name] = values
    return rows


def rows_array(table, rows):
    texts = [encoded(v) for row in rows for v in row.values() if isinstance(v, (str, bytes))]
    array = table_array(table, len(rows), 1 + max(map(len, texts), default=0))
    for index, row in enumerate(rows):
        for name, value in row.items():
            if array[name].ndim == 2:
                array[name][index, :len(value)] = value
            else:
                array[name][index] = encoded(value) if isinstance(value, (str, bytes)) else value
    if SCHEMA[table][0][0] == "rank":
        order = ["rank", "thread"] if "thread" in array.dtype.names else ["rank"]
        array = array[numpy.lexsort([array[name] for name in reversed(order)])]
    return array


def write_arrays(path, arrays, **dataset_options):
    with h5py.File(path, "w") as file:
        file.attrs["format_version"] = numpy.int32(1)
        for table, array in arrays.items():
            file.create_dataset(table, data=array, **dataset_options)
    return path


class Synthetic:
    """A profile under construction. Keyword arguments are columns of /run."""

    def __init__(self, program="/opt/app", **run):
        self.tables = defaultdict(list)
        self.program = program
        self.contexts = defaultdict(dict)
        self.run = self.add("run", **{"tool_version": "test", "kind": "timed", "command": program,
                                      "sample_period_s": 0.004, **run})

    def add(self, table, **columns):
        """Append a row and return it. Columns that are left out are zero or empty."""
        self.tables[table].append(columns)
        return columns

    def rank(self, window_s, threads=None, **columns):
        """Add the next rank. Time that a thread's states leave of the window is `useful`, or `idle`
        if it names `useful_s`. Further threads are OpenMP workers, and all are always on a CPU."""
        rank = columns.setdefault("rank", len(self.tables["ranks"]))
        threads = threads or [{}]
        for slot, given in enumerate(threads):
            rest = max(window_s - sum(given.get(f"{state}_s", 0) for state in STATES), 0)
            filler = "idle_s" if "useful_s" in given else "useful_s"
            self.add("threads", **{
                "rank": rank, "thread": slot, "tid": 1000 + 100 * rank + slot,
                "role": OPENMP if slot else MAIN, "team_member": int(len(threads) > 1),
                "cpu_s": window_s, **given, filler: given.get(filler, 0) + rest})
        return self.add("ranks", **{
            "pid": 1000 + 100 * rank, "host": "node0", "program": self.program, "complete": 1,
            "window_s": window_s, "total_s": window_s + 0.1, **columns})

    def module(self, path=None, **columns):
        """The id of a module, by default the program, which is added if it is new."""
        path = path or self.program
        modules = self.tables["modules"]
        if all(row["path"] != path for row in modules):
            self.add("modules", module=len(modules) + 1, path=path,
                     is_program=int(path == self.program), **columns)
        return next(row["module"] for row in modules if row["path"] == path)

    def function(self, name, module=None, file="", line=0, **columns):
        """Add a function and return its address, as the columns `module` and `offset`."""
        index = len(self.tables["functions"])
        address = {"module": self.module(module), "offset": 0x1000 * (index + 1)}
        self.add("functions", **{"name": name, "symbol": name, "size_bytes": 256, "file": file,
                                 "line": line, **address, **columns})
        self.add("locations", function=index, file=file, line=line, **address)
        return address

    def sample(self, address, cpu_s, rank=0, thread=0, state="useful", **columns):
        samples = max(round(cpu_s / self.run["sample_period_s"]), 1)
        return self.add("samples", **{"rank": rank, "thread": thread, "state": STATES.index(state),
                                      "samples": samples, "cpu_s": cpu_s, **address, **columns})

    def frame(self, name):
        """The address of the function with that name, which is added to the program if new."""
        known = [row for row in self.tables["functions"] if row["name"] == name]
        if not known:
            return self.function(name)
        return {"module": known[0]["module"], "offset": known[0]["offset"]}

    def context(self, *frames, rank=0):
        """The row of a path in a rank's /contexts. Frames come outermost first, and each is a name,
        an address, or one of CUT, RECURSION, RARE_CALLS and FORK."""
        rows, parent = self.contexts[rank], -1
        for frame in frames:
            columns = self.frame(frame) if isinstance(frame, str) else frame
            key = (parent, *sorted(columns.items()))
            if key not in rows:
                rows[key] = len(rows)
                self.add("contexts", rank=rank, parent=parent, **columns)
            parent = rows[key]
        return parent

    def path(self, *frames, cpu_s, rank=0, thread=0, state="useful", **columns):
        """Add time to a path in /path_times and, unless it is blocked, to its leaf in /samples."""
        samples = max(round(cpu_s / self.run["sample_period_s"]), 1)
        if columns.get("activity") != IS_BLOCKED:
            leaf = self.frame(frames[-1]) if isinstance(frames[-1], str) else frames[-1]
            self.sample(leaf if "offset" in leaf else {}, cpu_s, rank, thread, state,
                        activity=columns.get("activity", COMPUTES))
        return self.add("path_times", rank=rank, thread=thread, state=STATES.index(state),
                        context=self.context(*frames, rank=rank), samples=samples, time_s=cpu_s,
                        **columns)

    def mpi_path(self, *frames, call, time_s, rank=0, **columns):
        """Add time in the MPI function `call`, called by the last frame, to /mpi_paths and
        /mpi_sites. It does not change the thread's states."""
        site = self.frame(frames[-1]) if isinstance(frames[-1], str) else frames[-1]
        row = self.mpi_call(call, time_s, rank=rank, **site, **columns)
        return self.add("mpi_paths", rank=rank, context=self.context(*frames, rank=rank),
                        function=row["function"], time_s=time_s, **site)

    def mpi_function(self, name, kind="collective"):
        """The id of an MPI function, which is added if it is new."""
        functions = self.tables["mpi_functions"]
        if all(row["name"] != name for row in functions):
            self.add("mpi_functions", function=len(functions), name=name, kind=kind)
        return next(row["function"] for row in functions if row["name"] == name)

    def mpi_call(self, name, time_s, kind="collective", calls=1, **columns):
        """Add a row of /mpi_sites. It does not change the thread's states."""
        return self.add("mpi_sites", function=self.mpi_function(name, kind), time_s=time_s,
                        calls=calls, **columns)

    def write(self, path):
        self.run.setdefault("ranks", 1 + max(row["rank"] for row in self.tables["ranks"]))
        if self.run["ranks"] > 1:
            self.run.setdefault("mpi_library", "Test MPI 1.0")
        return write_arrays(path, {table: rows_array(table, rows)
                                   for table, rows in self.tables.items() if rows})
