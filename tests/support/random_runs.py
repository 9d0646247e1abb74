"""Seeded random runs, real and made up. Each gives the name of its profile."""

import random

from support.harness import PASSIVE, call
from support.synthetic import IS_BLOCKED, STATES, Synthetic

CALLS = [("MPI_Allreduce", "collective", 4), ("MPI_Bcast", "collective", 3),
         ("MPI_Recv", "point-to-point", 2), ("MPI_Isend", "point-to-point", 0),
         ("MPI_Waitall", "completion", 2), ("MPI_File_write", "io", None)]
FUNCTIONS = ["solve", "smooth", "exchange", "dot"]


def random_program(headroom, build, seed, ranks):
    """Also returns the bytes that its ranks say they have received."""
    program = build(f"mpicc.openmpi -O2 -g -fopenmp -I{headroom.prefix}/include random_program.c")
    profile = headroom.new_name()
    done = call([*headroom.launcher(profile, ranks), program, seed], cwd=headroom.folder,
                env={**PASSIVE, "OMPI_MCA_mpi_yield_when_idle": 1})
    return profile, sum(map(int, done.stdout.split()))


def divide(chance, whole, count):
    """Parts of which some are nothing and some nearly all."""
    weights = [chance.choice([0, chance.random(), chance.random() ** 8]) for _ in range(count)]
    weights[chance.randrange(count)] += 0.01
    return [whole * weight / sum(weights) for weight in weights]


def add_calls(run, chance, mpi_s, place):
    for (name, kind, route), time_s in zip(CALLS, divide(chance, mpi_s, len(CALLS))):
        site = sum(row["rank"] == place["rank"] for row in run.tables["mpi_sites"])
        calls = chance.randint(1, 10 ** chance.randint(0, 6))
        sent = calls * chance.randint(0, 10 ** chance.randint(0, 6))
        if time_s > 0:
            run.mpi_path("main", *chance.sample(FUNCTIONS, 2), call=name, kind=kind, time_s=time_s,
                         calls=calls, bytes_sent=sent, sizes=[0, calls],
                         longest_s=time_s / chance.uniform(1, calls), **place)
        if time_s > 0 and route is not None:
            run.add("mpi_times", rank=place["rank"], site=site, peer=-1, route=route, calls=calls,
                    time_s=time_s, messages=calls, bytes=sent)


def add_thread(run, chance, window_s, place):
    """Returns its row of /threads."""
    states = dict(zip(STATES, divide(chance, window_s, len(STATES))))
    if place["thread"] == 0:
        states["useful"] += states.pop("mpi_idle")
    on_cpu_s = divide(chance, states["useful"], 4)
    for activity, time_s in enumerate(on_cpu_s):
        for part_s in filter(None, divide(chance, time_s, 3)):
            run.path("main", *chance.choices(FUNCTIONS, k=chance.randint(0, 3)), cpu_s=part_s,
                     activity=activity, **place)
    add_calls(run, chance, states["mpi"], place)
    part = chance.random()
    run.add("regions", starts=10 * (place["thread"] == 0), **run.frame("solve"), **place,
            wall_s=part * window_s * (place["thread"] == 0),
            **{f"{state}_s": part * time_s for state, time_s in states.items() if state != "idle"})
    cpu_s = sum(on_cpu_s[:IS_BLOCKED])
    return {**{f"{state}_s": time_s for state, time_s in states.items()}, "cpu_s": cpu_s,
            "runnable_s": chance.choice([0, 0, chance.uniform(0, window_s - cpu_s)]),
            "system_s": sum(on_cpu_s[1:IS_BLOCKED]), "looks": 100}


def random_profile(headroom, seed, may_fail=True):
    chance = random.Random(seed)
    ranks, length_s = chance.randint(1, 6), 10 ** chance.uniform(-2, 4)
    run = Synthetic(ranks=ranks + chance.choice([0, 0, 0, may_fail]),
                    mpi_library="Test MPI 1.0")
    for line, name in enumerate(["main", *FUNCTIONS]):
        run.function(name, file="app.c", line=10 * line + 1)
    is_cut_short = chance.random() < 0.25 and may_fail
    for rank in range(ranks):
        window_s = length_s * chance.choice([1, chance.uniform(0.1, 1)])
        threads = [add_thread(run, chance, window_s, {"rank": rank, "thread": thread})
                   for thread in range(chance.choice([1, 1, 2, 4]))]
        run.rank(window_s, threads, host=f"node{chance.randrange(2)}", has_mpi_times=1,
                 complete=int(not is_cut_short))
        for peer in sorted(chance.sample(range(ranks), chance.randint(0, ranks))):
            run.add("traffic", rank=rank, peer=peer, messages=chance.randint(1, 1000),
                    bytes=chance.randint(0, 10 ** 9))
    return run.write(headroom.new_name())
