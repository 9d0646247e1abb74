"""Which HDF5 Headroom builds with, and that the user's settings for HDF5 do not reach a profile."""

from support.harness import ROOT, call

STRICT_START = "gcc -shared -fPIC -D_GNU_SOURCE strict_hdf5.c"


def test_cmake_refuses_the_release_without_file_locking(tmp_path):
    (tmp_path / "FindHDF5.cmake").write_text("set(HDF5_FOUND TRUE)\nset(HDF5_VERSION 1.12.0)\n")
    result = call(["cmake", "-S", ROOT, "-B", tmp_path / "build", "-DHEADROOM_RUNTIME=OFF",
                   f"-DCMAKE_MODULE_PATH={tmp_path}"], status=1)
    assert "HDF5 1.12.0 lacks H5Pset_file_locking" in result.stderr


def test_the_users_connector_and_driver_are_the_programs_alone(headroom, build):
    env = {"HDF5_VOL_CONNECTOR": "no_such_connector", "HDF5_DRIVER": "no_such_driver",
           "LD_PRELOAD": build(STRICT_START, "strict_hdf5.so")}
    script = ("from mpi4py import MPI; import ctypes; MPI.Finalize(); "
              "getenv = ctypes.CDLL(None).getenv; getenv.restype = ctypes.c_char_p; "
              "print(getenv(b'HDF5_VOL_CONNECTOR').decode())")
    result = headroom("run", "-q", "-o", "a.h5", "mpirun.openmpi", "-n", 1, "/usr/bin/python3",
                      "-c", script, env=env)
    assert (result.stdout, result.stderr) == ("no_such_connector\n", "")
    assert headroom("report", "a.h5", env=env).stderr == ""
