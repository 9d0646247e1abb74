"""No handle of the program's is used after its call, or given to MPI when it may be invalid."""

from support.harness import row
from support.tables import mpi_sites, table


def handles(mpi, scenario):
    # glibc then overwrites what is freed.
    return mpi.run(2, mpi.build("mpicc", "-pthread handles.c"), scenario,
                   env={"MALLOC_PERTURB_": 165})


def test_a_type_and_a_communicator_that_are_freed_during_a_call(mpi):
    profile = handles(mpi, "freed")
    assert row(mpi_sites(profile), function="MPI_Ssend")["bytes_sent"] == 16
    sent = row(table(profile, "traffic"), rank=0, messages=1)
    assert (sent["peer"], sent["bytes"]) == (1, 16)


def test_a_reused_handle_has_the_size_of_its_new_type(mpi):
    sites = mpi_sites(handles(mpi, "reused"))
    assert [site["bytes_sent"] for site in sites if site["bytes_sent"]] == [4 * 55, 4 * 55]


def test_an_invalid_handle_gives_the_programs_own_error_once(mpi):
    assert [site["calls"] for site in mpi_sites(handles(mpi, "invalid"))
            if site["function"] == "MPI_Bcast"] == [1, 1]
