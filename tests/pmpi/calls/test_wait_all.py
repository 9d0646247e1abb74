"""Under Open MPI 5, MPI_Waitall goes to a function inside it only while that is the known one."""

import shutil

from support.harness import call, row
from support.mpi import Mpi


def test_another_function_in_its_place_gets_the_call_unchanged(prefix, build, tmp_path):
    """A copy of Open MPI 4 passes for 5, as a dependency has the symbol that tells them apart."""
    mpi = Mpi("openmpi", prefix, tmp_path, build)
    copy = shutil.copy(call(["gcc", "-print-file-name=libmpi.so.40"]).stdout.strip(), tmp_path)
    mark = build("gcc -shared -fPIC -DMARK moved_wait_all.c", "libmark.so")
    call(["patchelf", "--add-needed", mark, copy])
    command = ["env", f"LD_LIBRARY_PATH={tmp_path}", build("mpicc.openmpi -fPIC moved_wait_all.c")]
    for arguments, received in ([], 4), (["moved"], None):
        report = mpi.report(mpi.run(1, *command, *arguments))
        assert row(report["mpi"], function="MPI_Waitall")["bytes_received"] == received
