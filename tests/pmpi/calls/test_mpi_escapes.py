"""An exception or a longjmp from an error handler changes no result, and the counts go on."""

import pytest

from support.harness import row
from support.tables import table


@pytest.mark.parametrize("way, others", [
    ("throw", {"MPI_Send": 1}), ("jump", {"MPI_Send": 1}),
    ("caught-inside", {"MPI_Comm_dup": 1, "MPI_Comm_free": 1})])
def test_leaving_an_mpi_call(mpi, way, others):
    profile = mpi.run(2, mpi.build("mpicxx", "-DOMPI_SKIP_MPICXX mpi_escapes.cpp"), way)
    calls = {entry["function"]: entry["calls"] for entry in mpi.report(profile)["mpi"]}
    assert calls == {"MPI_Allreduce": 200, "MPI_Finalize": 0, **others}
    thread = row(table(profile, "threads"), rank=0, thread=0)
    assert thread["useful_s"] >= 0.2
    assert way != "caught-inside" or thread["mpi_s"] >= 0.2
