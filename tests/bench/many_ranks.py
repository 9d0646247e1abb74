#!/usr/bin/python3
"""How the spool, the roll call and the write grow with real ranks; what saves and recovery cost.

    tests/bench/many_ranks.py PREFIX [--ranks 8 32 128] [--only growth saves recover]

Run it as root, which the fake nodes need. 128 ranks take 3 GiB of memory. On few cores, seconds by
the clock are mostly those of the queue for one; the other figures do not depend on that.
"""

import argparse
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median

from cost_setup import ENVIRONMENT, HERE, print_table

PARTS = ["growth", "saves", "recover"]
RANKS_ON_A_NODE = 4
PROJECTED_RANKS = 100_000
SECONDS, SAVING_SECONDS = 14, 17
MPI = {"pml": "ob1,monitoring", "btl": "self,vader,tcp", "btl_tcp_if_include": "lo",
       "oob_tcp_if_include": "lo", "if_base_do_not_resolve": "1", "mpi_yield_when_idle": "1",
       "plm_rsh_agent": str(HERE.parent / "testbed/uts-agent"), "plm_rsh_no_tree_spawn": "1",
       "pml_monitoring_enable": "1", "pml_monitoring_enable_output": "3",
       "pml_monitoring_filename": "traffic"}

Rank = dict[str, list[float]]  # Each name's numbers, as wide_job.c printed them.


@dataclass
class Job:
    folder: Path
    ranks: list[Rank] = field(default_factory=list)
    spool_bytes: int = 0

    def each(self, name: str) -> list[float]:
        return [rank[name][0] for rank in self.ranks]

    def cpu_ms(self, start: str, end: str) -> list[float]:
        return [1e3 * (b - a) for a, b in zip(self.each(f"{start}_cpu_s"),
                                              self.each(f"{end}_cpu_s"))]


def spool_bytes(folder: Path) -> int:
    try:
        return sum(path.stat().st_size for path in folder.glob("*.spool-*/*"))
    except FileNotFoundError:
        return 0


def read_rank(folder: Path, number: int) -> Rank:
    rank: Rank = defaultdict(list)
    for line in (folder / f"figures-{number}").read_text().splitlines():
        rank[line.split()[0]].append(float(line.split()[1]))
    return rank


def add_traffic(job: Job) -> None:
    """Open MPI's own counts: of collectives from all to all, and of messages sent or received,
    with those inside collectives."""
    for rank in job.ranks:
        rank.update(messages=[0], message_bytes=[0], collectives=[0])
    for path in job.folder.glob("traffic.*.prof"):
        for words in (line.split() for line in path.read_text().splitlines()):
            if words[:1] == ["A2A"]:
                job.ranks[int(words[1])]["collectives"][0] += float(words[4])
            for number in words[1:3] if words[:1] == ["E"] else []:
                job.ranks[int(number)]["message_bytes"][0] += float(words[3])
                job.ranks[int(number)]["messages"][0] += float(words[5])


def run_job(program: Path, prefix: Path | None, ranks: int, threads: int, work_ms: float,
            seconds: int = SECONDS) -> Job:
    job = Job(Path(tempfile.mkdtemp(dir=program.parent)))
    nodes = [f"node{n}:{RANKS_ON_A_NODE}" for n in range(math.ceil(ranks / RANKS_ON_A_NODE))]
    tool = [f"LD_PRELOAD={prefix}/lib/libheadroom.so", "HEADROOM_OUTPUT=profile.h5",
            "HEADROOM_QUIET=yes", "HEADROOM_SAMPLE_RATE=1000"] if prefix else []
    words = ["mpirun.openmpi", "--oversubscribe", "--bind-to", "none", "-H", ",".join(nodes),
             "-n", str(ranks), "env", f"OMP_NUM_THREADS={threads}", "OMP_WAIT_POLICY=passive",
             *tool, str(program), str(seconds), str(work_ms)]
    variables = {**os.environ, **ENVIRONMENT, **{f"OMPI_MCA_{k}": v for k, v in MPI.items()}}
    with subprocess.Popen(words, cwd=job.folder, env=variables, stdin=subprocess.DEVNULL) as mpirun:
        while mpirun.poll() is None:
            job.spool_bytes = max(job.spool_bytes, spool_bytes(job.folder))
            time.sleep(0.2)
    if mpirun.returncode:
        sys.exit(f"The job of {ranks} ranks failed.")
    job.ranks = [read_rank(job.folder, number) for number in range(ranks)]
    add_traffic(job)
    return job


def growth_figures(job: Job, bare: Job) -> dict[str, float]:
    if not all(job.each("write_unix_s")):
        sys.exit("The ranks did not write together, as some came too late. Use a stiller machine.")
    profile = (job.folder / "profile.h5").stat()
    verdict_s = min(job.each("write_unix_s"))
    figures = {
        "Start: file operations, median rank": median(job.each("start_operations")),
        "Start: file operations, most": max(job.each("start_operations")),
        "Run: writes a second, all ranks": sum(job.each("run_writes")) / SECONDS,
        "Run: KiB a second, all ranks": sum(job.each("run_bytes")) / 1024 / SECONDS,
        "Spool: KiB": job.spool_bytes / 1024,
        "Last save: KiB written, all ranks": sum(job.each("roll_bytes")) / 1024,
        "Roll call: ms from the last arrival": 1e3 * (verdict_s - max(job.each("roll_unix_s"))),
        "Roll call: CPU ms, median rank": median(job.cpu_ms("roll", "write")),
        "Roll call: CPU ms, most": max(job.cpu_ms("roll", "write")),
        "Roll call: file operations, least": min(job.each("roll_operations")),
        "Roll call: file operations, median rank": median(job.each("roll_operations")),
        "Roll call: file operations, most": max(job.each("roll_operations")),
        "Write: ms": 1e3 * (profile.st_ctime - verdict_s)}
    picks: dict[str, Callable[[list[float]], float]] = {"rank 0": lambda values: values[0],
                                                        "median rank": median}
    for who, pick in picks.items():
        def added(name: str) -> float:
            return pick([a - b for a, b in zip(job.each(name), bare.each(name))])

        figures |= {
            f"Write: CPU ms, {who}": pick(job.cpu_ms("write", "end"))
            - pick(bare.cpu_ms("roll", "end")),
            f"Write: collectives from all to all, {who}": added("collectives"),
            f"Write: messages, {who}": added("messages"),
            f"Write: KiB of messages, {who}": added("message_bytes") / 1024,
            f"Added peak MiB, {who}": added("peak_kib") / 1024}
    return figures | {"Helpers of rank 0: CPU ms": 1e3 * job.each("helpers_cpu_s")[0],
                      "File: KiB": profile.st_size / 1024}


def projections(ranks: list[int], values: list[float]) -> list[float]:
    """From the last two sizes: if it goes on with the logarithm of the ranks, or with the ranks."""
    def extended(grow: Callable[[float], float]) -> float:
        steps = (grow(PROJECTED_RANKS) - grow(ranks[-1])) / (grow(ranks[-1]) - grow(ranks[-2]))
        return values[-1] + steps * max(values[-1] - values[-2], 0)

    return [extended(math.log), extended(float)]


def growth(program: Path, prefix: Path, sizes: list[int]) -> None:
    columns = [growth_figures(*(run_job(program, tool, ranks, 1, 8) for tool in (prefix, None)))
               for ranks in sizes]
    rows = [["ranks", *map(str, sizes), f"{sizes[-1]} / {sizes[0]}",
             f"{PROJECTED_RANKS:,} by log", "in proportion"]]
    for name in columns[0]:
        values = [column[name] for column in columns]
        ratio = values[-1] / values[0] if values[0] > 0 else math.nan
        rows.append([name, *(f"{value:,.{int(value < 100)}f}"
                             for value in [*values, ratio, *projections(sizes, values)])])
    print_table(f"A job of {SECONDS} s with {RANKS_ON_A_NODE} ranks on each node", rows)


def saves(program: Path, prefix: Path) -> None:
    """What Headroom's threads take around a save, less the same a second earlier."""
    rows = [["threads", "CPU ms", "KiB written", "spool KiB"]]
    looks_in_a_second = 20
    for threads, work_ms in (2, 300), (128, 5):
        job = run_job(program, prefix, 1, threads, work_ms, seconds=SAVING_SECONDS)
        cpu_s, saved = job.ranks[0]["own_cpu_s"], job.ranks[0]["saved_bytes"]

        def around(look: int) -> float:
            return cpu_s[look + 1] - cpu_s[look - 4]

        looks = [look for look in range(6 * looks_in_a_second, len(saved) - 1)
                 if saved[look] > saved[look - 1]]
        cost_s = median(around(look) - around(look - looks_in_a_second) for look in looks)
        written = mean(saved[look] - saved[look - 1] for look in looks)
        rows.append([str(threads), f"{1e3 * cost_s:.2f}", f"{written / 1024:.0f}",
                     f"{job.spool_bytes / 1024:.0f}"])
    print_table(f"One save of a busy rank, from 8 to {SAVING_SECONDS} s", rows)


def real_spool(program: Path, prefix: Path) -> Path:
    """Of one busy rank, which is killed just after its save at 8 s."""
    folder = Path(tempfile.mkdtemp(dir=program.parent))
    subprocess.run(["mpirun.openmpi", "-n", "1", "timeout", "--foreground", "-s", "KILL", "10",
                    "env", f"LD_PRELOAD={prefix}/lib/libheadroom.so", program, "20", "100"],
                   cwd=folder, env={**os.environ, **ENVIRONMENT}, capture_output=True)
    return next(folder.glob("*.spool-*"))


def recovery(program: Path, prefix: Path, sizes: list[int]) -> None:
    root, generator = HERE.parent.parent, program.with_name("wide_spool")
    sources = [path for path in root.glob("runtime/format/*.c") if path.stem != "heap_mapped"]
    subprocess.run(["gcc", "-O2", "-D_GNU_SOURCE", '-DHR_VERSION=""', f"-I{root}", "-o", generator,
                    HERE / "wide_spool.c", *sources, "-lm"], check=True)
    spool = real_spool(program, prefix)
    rows = [["ranks", "spool MiB", "CPU s", "peak MiB", "file MiB"]]
    for ranks in sizes:
        folder = Path(tempfile.mkdtemp(dir=program.parent))
        subprocess.run([generator, spool, folder / "wide.h5", str(ranks)], check=True)
        size = spool_bytes(folder)
        command = [str(prefix / "bin/headroom"), "recover", "--quiet", str(folder / "wide.h5")]
        _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
        if status:
            sys.exit(f"The spool of {ranks} ranks could not be recovered.")
        rows.append([f"{ranks:,}", f"{size / 2**20:.0f}", f"{usage.ru_utime + usage.ru_stime:.1f}",
                     f"{usage.ru_maxrss / 1024:.0f}",
                     f"{(folder / 'wide.h5').stat().st_size / 2**20:.1f}"])
        shutil.rmtree(folder)
    print_table("headroom recover, on copies of one rank", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("prefix", type=Path, help="a Headroom that was built for Open MPI")
    parser.add_argument("--ranks", type=int, nargs="+", default=[8, 32, 128])
    parser.add_argument("--generated", type=int, nargs="+", default=[2000, 20000], metavar="RANKS",
                        help="of the spools to recover")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    sizes = sorted(set(options.ranks))
    if not (options.prefix / "lib/libheadroom.so").exists():
        parser.error(f"{options.prefix} has no lib/libheadroom.so")
    if len(sizes) < 2 or sizes[0] < 2:
        parser.error("--ranks takes at least two sizes, from 2")
    if os.geteuid() != 0:
        parser.error("only root can give the fake nodes their names")
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "wide_job"
        subprocess.run(["mpicc.openmpi", "-D_GNU_SOURCE", "-O2", "-g", "-fopenmp", "-rdynamic",
                        HERE / "wide_job.c", "-o", program], check=True)
        if "growth" in options.only:
            growth(program, options.prefix.resolve(), sizes)
        if "saves" in options.only:
            saves(program, options.prefix.resolve())
        if "recover" in options.only:
            recovery(program, options.prefix.resolve(), options.generated)


if __name__ == "__main__":
    main()
