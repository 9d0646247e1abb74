"""Adds memory over time to a Synthetic profile."""

MIB = 2**20
NODE, SLURM, CGROUP = range(3)


def add_memory(run, mebibytes_at, rank=0, window_s=48, limit=1000, reserved_at=None, shared=0,
               faults=1000, **columns):
    """48 bins of a rank that holds `mebibytes_at(share of the run)`, under a cgroup's limit."""
    for step in range(49):
        looks = [max(step - part / 4, 0) / 48 for part in range(4)]
        held = [MIB * mebibytes_at(look) for look in looks]
        run.add("memory_bins", rank=rank, end_s=window_s * step / 48, most_bytes=max(held),
                least_bytes=min(held), shared_bytes=shared * MIB, faults=faults,
                reserved_bytes=MIB * min(map(reserved_at or mebibytes_at, looks)))
    return run.add("memory", **{"rank": rank, "limit_kind": CGROUP, "limit_bytes": limit * MIB,
                                "held_bytes": MIB * mebibytes_at(1), **columns})
