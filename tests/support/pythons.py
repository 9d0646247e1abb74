"""The `python` fixture, which runs a test with Debian's Python and with a newer one.

TEST_PYTHONS names interpreters, separated by colons, to take in place of the newer one."""

import json
import os
import shutil
import subprocess

import pytest

from support.harness import call

DEBIAN = "/usr/bin/python3"
NEWER, NEWER_MPI4PY = "python=3.13", "mpi4py=4.1=py313h*"


class Python:
    def __init__(self, path):
        self.path = path
        self.config = json.loads(call(
            [path, "-c", "import json, sysconfig; print(json.dumps(sysconfig.get_config_vars()))"]
        ).stdout)
        self.version = tuple(map(int, self.config["VERSION"].split(".")))
        self.include = f"-isystem {self.config['INCLUDEPY']}"

    def has_mpi4py(self):
        """One that can load the system's MPI."""
        script = "import mpi4py; mpi4py.rc.initialize = False; import mpi4py.MPI"
        return call([self.path, "-c", script], status=None).returncode == 0


def fetch(action, folder, *packages):
    """Returns why it failed, if it did."""
    try:
        done = call(["micromamba", action, "-yq", "-p", folder, "-c", "conda-forge", *packages],
                    status=None, timeout=180)
    except subprocess.TimeoutExpired:
        return "it took too long"
    return done.returncode and (done.stderr.strip()[-300:] or "it failed")


def from_conda_forge(folder):
    """Returns the interpreter's path and None, or None and the reason."""
    if not shutil.which("micromamba"):
        return None, "micromamba is not installed"
    failure = fetch("create", folder, NEWER)
    if failure:
        return None, failure
    # Without its dependencies it uses the system's MPI. Tests that need it skip if it is missing.
    fetch("install", folder, "--no-deps", NEWER_MPI4PY)
    return folder / "bin/python3", None


OTHERS = [path for path in os.environ.get("TEST_PYTHONS", "").split(":") if path] or [NEWER]


@pytest.fixture(scope="session", params=[DEBIAN, *OTHERS])
def python(request, tmp_path_factory):
    if request.param != NEWER:
        return Python(request.param)
    path, failure = from_conda_forge(tmp_path_factory.getbasetemp() / "conda")
    if failure:
        pytest.skip(f"{NEWER} cannot be had from conda-forge: {failure}")
    return Python(path)
