"""A column that a file lacks makes figures unknown, or the file is refused."""

import shutil

import h5py
import pytest
from numpy.lib.recfunctions import repack_fields

from support.harness import Headroom
from support.random_runs import random_program


@pytest.fixture(scope="module")
def whole(prefix, tmp_path_factory, build):
    return random_program(Headroom(prefix, tmp_path_factory.mktemp("whole")), build, 0, ranks=2)[0]


def without(headroom, whole, *columns):
    profile = shutil.copy(whole, headroom.new_name())
    with h5py.File(profile, "r+") as file:
        for table, column in (name.split(".") for name in columns):
            rows = file.pop(table)[:]
            file[table] = repack_fields(rows[[name for name in rows.dtype.names if name != column]])
    return profile


def test_amounts_become_null(headroom, whole):
    figures = {"mpi_sites.bytes_sent": ["mpi.bytes_sent", "mpi.mean_bytes", "mpi_sites.bytes_sent"],
               "mpi_sites.bytes_read": ["mpi.bytes_read"],
               "mpi_sites.bytes_received": ["mpi.bytes_received"],
               "mpi_sites.longest_s": ["mpi.longest_call_s"],
               "traffic.bytes": ["traffic.bytes", "traffic.share", "traffic_totals.bytes",
                                 "traffic_totals.bytes_in_node"],
               "phases.entries": ["phases.entries"], "ranks.pid": ["ranks.pid"],
               "threads.tid": ["threads.tid"], "threads.minor_faults": ["resources.minor_faults"],
               "threads.runnable_s": ["resources.runnable_s", "system_ranks.core_wait_s"]}
    before, after = headroom.report(whole), headroom.report(without(headroom, whole, *figures))
    for section, key in (name.split(".") for names in figures.values() for name in names):
        def cells(report):
            rows = report[section] if isinstance(report[section], list) else [report[section]]
            return {row[key] for row in rows if row.get("function", "MPI_Isend") == "MPI_Isend"}
        assert cells(after) == {None} != cells(before), (section, key)


@pytest.mark.parametrize("column", ["mpi_times.route", "mpi_times.site", "samples.offset",
                                    "contexts.parent", "memory_bins.faults", "mpi_sites.calls"])
def test_a_file_without_what_its_rows_are_about_is_refused(headroom, whole, column):
    table, name = column.split(".")
    complaint = headroom("report", without(headroom, whole, column), status=2).stderr
    assert f"/{table}" in complaint and name in complaint
