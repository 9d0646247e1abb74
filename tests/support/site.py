"""A site: a copy of the install that other users can reach, its file of defaults, and its tree."""

import shutil
import tempfile
from pathlib import Path

import pytest

from support.awkward import GENTLE, TWO_RANKS
from support.harness import call
from support.jobs import ending

# Numbers that need no entry in /etc/passwd. Like many sites' users, these share a primary group.
USERS = {"alice": 61001, "bob": 61002, "mallory": 61003, "carol": 61004}
EVERYONE, STAFF = 61000, 61100


def as_user(name, umask="022"):
    """Words to put before a command. Only carol is of the staff."""
    groups = f"--groups={STAFF}" if name == "carol" else "--clear-groups"
    return ["setpriv", f"--reuid={USERS[name]}", f"--regid={EVERYONE}", groups, "env",
            f"USER={name}", "HOME=/", "sh", "-c", f'umask {umask} && exec "$@"', "sh"]


class Site:
    def __init__(self, folder, prefix, build):
        self.folder, self.prefix, self.tree = folder, folder / "prefix", folder / "tree"
        for part in "bin", "lib", "share/headroom/site":
            shutil.copytree(prefix / part, self.prefix / part, symlinks=True)
        (self.prefix / "etc").mkdir()
        self.command = self.prefix / "bin/headroom"
        self.library = self.prefix / "lib/libheadroom.so"
        self.file = self.prefix / "etc/headroom.conf"
        self.mpi = shutil.copy(ending(build), folder / "mpi")
        self.openmp = shutil.copy(build("gcc -fopenmp lasting.c"), folder / "openmp")
        self.serial = shutil.copy(build("gcc lasting.c"), folder / "serial")
        call(["chmod", "-R", "a+rX", folder])

    def set_up(self, output="%u/%F/%j-%e.h5", *lines):
        """Starts afresh, with an empty tree."""
        shutil.rmtree(self.tree, ignore_errors=True)
        self.tree.mkdir()
        self.tree.chmod(0o3773)
        self.file.write_text("\n".join([f"output = {self.tree}/{output}", *lines]))
        self.file.chmod(0o644)

    def run(self, *command, before=(), ranks=0, env=None, **options):
        launcher = TWO_RANKS if ranks else []
        return call([*before, *launcher, "env", f"LD_PRELOAD={self.library}", *command],
                    cwd=self.folder, env={**GENTLE, **(env or {})}, **{"timeout": 60, **options})

    def files(self):
        """Everything in the tree but folders."""
        return sorted(path for path in self.tree.rglob("*") if not path.is_dir())

    def names(self):
        return [str(path.relative_to(self.tree)) for path in self.files()]


@pytest.fixture(scope="session")
def site(prefix, build):
    # Not under pytest's own folder, which is closed to other users.
    with tempfile.TemporaryDirectory(prefix="site-", dir="/tmp") as folder:
        yield Site(Path(folder), prefix, build)
