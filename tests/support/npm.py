"""Tools that Debian does not package, and npm does."""

import shutil
import subprocess

import pytest

from support.harness import call


def npm_package(folder, name, version):
    """Installs it under the folder, and gives its own. Without npm or a registry the test skips."""
    if not shutil.which("npm"):
        pytest.skip(f"{name} is installed with npm, which is missing")
    try:
        call(["npm", "install", "--prefer-offline", "--ignore-scripts", "--no-audit", "--prefix",
              folder, f"{name}@{version}"], timeout=60)
    except (AssertionError, subprocess.TimeoutExpired):
        pytest.skip(f"npm could not fetch {name}")
    return folder / "node_modules" / name
