"""Reads a profile's tables with h5py, so that tests of the runtime do not depend on the report."""

import h5py

from support.synthetic import STATES


def plain(value):
    return value.decode() if isinstance(value, bytes) else value.tolist()


def table(profile, name):
    """The rows of a table, each as a dictionary."""
    with h5py.File(profile) as file:
        rows = file[name][:] if name in file else []
    return [{column: plain(row[column]) for column in row.dtype.names} for row in rows]


def mpi_sites(profile):
    """The call sites, with the function's name in place of its id."""
    names = {row["function"]: row["name"] for row in table(profile, "mpi_functions")}
    return [{**site, "function": names[site["function"]]} for site in table(profile, "mpi_sites")]


def state_sums(rows):
    return {state: sum(row[f"{state}_s"] for row in rows) for state in STATES}
