"""Profiles of a site's jobs, for `headroom jobs`. Nodes have 8 cores and 32 GiB."""

import json
import random

from support.synthetic import Synthetic

GIB = 1 << 30
HOUR = 3600
MARCH = 1772366400  # 2026-03-01 12:00 UTC
CORES, NODE_BYTES = 8, 32 * GIB


def job(useful=(1,), hours=1.0, start=MARCH, user="ada", cpus=None, memory=-1, peak=GIB // 2,
        hosts=None, smt=1, program="/opt/app", batch=None, rank=None, **run):
    """Each number in `useful` is a rank, which works for that share of the run and is in MPI for
    the rest. `cpus` and `memory` are what Slurm gave, and `peak` what each rank holds."""
    window_s = hours * HOUR
    profile = Synthetic(program, user=user, start_unix_s=start, **run)
    hosts = hosts or ["node0"] * len(useful)
    for number, (share, host) in enumerate(zip(useful, hosts)):
        waiting_s = (1 - share) * window_s
        profile.rank(window_s, [{"mpi_s": waiting_s}], host=host, total_s=window_s,
                     saved_unix_s=start + window_s, peak_memory_bytes=peak, **(rank or {}))
        if waiting_s:
            profile.mpi_call("MPI_Allreduce", waiting_s, rank=number)
        for end_s in 0, window_s:
            profile.add("memory_bins", rank=number, end_s=end_s, most_bytes=peak, least_bytes=peak)
        if host not in hosts[:number]:
            profile.add("nodes", rank=number, host=host, machine=1, memory_bytes=NODE_BYTES,
                        allowed=f"0-{CORES * smt - 1}")
    profile.add("machines", machine=1)
    for pu in range(CORES * smt):
        profile.add("pus", machine=1, pu=pu, core=pu % CORES)
    if cpus:
        profile.add("batch_job", cpus=cpus, memory_bytes=memory, nodes=len(set(hosts)),
                    **(batch or {}))
    return profile


def three_nodes(number, **more):
    """One of a series of runs on ten nodes. Every third has n7, for which the others wait."""
    hosts = random.Random(number).sample([f"n{node}" for node in range(10) if node != 7], 3)
    if number % 3 == 0:
        hosts[number // 3 % 3] = "n7"
    return job([1 if host == "n7" or "n7" not in hosts else 0.8 for host in hosts], hosts=hosts,
               cpus=24, job=str(number), **more)


class ProfileTree:
    """A folder of profiles, and `headroom jobs` on it with an index of its own."""

    def __init__(self, headroom):
        self.headroom = headroom
        self.folder = headroom.folder / "site"
        self.folder.mkdir()
        self.index = headroom.folder / "cache/headroom/jobs.sqlite"
        self.environment = {"XDG_CACHE_HOME": headroom.folder / "cache", "TZ": "UTC",
                            "COLUMNS": "", "CLICOLOR_FORCE": ""}

    def add(self, name, profile):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return profile.write(path)

    def run(self, *arguments, env=None, **options):
        return self.headroom("jobs", *arguments, "site", env={**self.environment, **(env or {})},
                             **options)

    def json(self, *arguments, **options):
        return json.loads(self.run("--format", "json", *arguments, **options).stdout)

    def rows(self, *arguments):
        """The rows of `jobs`, by the names of their files without the ending."""
        return {row["file"].removeprefix("site/").removesuffix(".h5"): row
                for row in self.json(*arguments)["jobs"]}
