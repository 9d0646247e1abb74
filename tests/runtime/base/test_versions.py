"""A call reaches the version of the function that its caller was linked to."""

import collections
import shutil
import subprocess
from pathlib import Path

import pytest

from support.awkward import marked, preloaded
from support.harness import call, retrying, timing
from support.tables import state_sums, table

LIBRARIES = ["libc.so.6", "libgomp.so.1", "libomp.so.5", "libmpi.so", "libmpich.so"]
PROGRAM = "-O2 -g -pthread versions.c"


def path_of(library):
    return Path(call(["gcc", f"-print-file-name={library}"]).stdout.strip())


def definitions(library):
    """For each name, the address of each of its versions. "" is none."""
    found = collections.defaultdict(dict)
    for line in call(["nm", "-D", "--defined-only", library]).stdout.splitlines():
        address, kind, symbol = line.split()
        name, _, version = symbol.partition("@")
        if kind != "A":
            found[name][version.lstrip("@")] = address
    return found


def assert_one_function_behind_each_wrapper(ours, library):
    theirs = definitions(library)
    assert ours.keys() & theirs.keys()
    assert [name for name in ours
            if "" in ours[name] and len(set(theirs[name].values())) > 1] == []


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_wrapper_has_a_version_wherever_versions_differ(headroom, library):
    if not path_of(library).exists():
        pytest.skip(f"{library} is not installed")
    assert_one_function_behind_each_wrapper(definitions(headroom.library), path_of(library))


def test_each_version_of_ours_is_one_of_theirs(headroom):
    theirs = [definitions(path_of(library)) for library in LIBRARIES[:3]]
    ours = [(name, version) for name, versions in definitions(headroom.library).items()
            for version in versions if version]
    assert ours and all(any(version in library[name] for library in theirs)
                        for name, version in ours)


@pytest.mark.parametrize("command", [
    f"gcc -fopenmp -DOLD {PROGRAM}", f"gcc -fopenmp {PROGRAM}", f"clang -fopenmp {PROGRAM}",
    f"clang {PROGRAM} -Wl,--no-as-needed -l:libomp.so.5"])
def test_old_and_new_versions(headroom, build, command):
    assert marked(headroom, build(command), timeout=20).stdout == "done\n"


def test_a_program_for_libomp_behind_libgomp(headroom, build):
    libraries = [headroom.library, path_of("libgomp.so.1")]
    program = build(f"clang -fopenmp {PROGRAM}")
    assert preloaded(headroom, program, libraries=libraries, timeout=20).stdout == "done\n"


def test_references_without_a_version(headroom, build):
    library = build(f"gcc -shared -fPIC -nostdlib {PROGRAM}", "libmain.so")
    program = build(f"gcc {library} -Wl,--no-as-needed -fopenmp")
    assert marked(headroom, program, timeout=20).stdout == "done\n"


@pytest.fixture(scope="module")
def old_glibc(tmp_path_factory):
    """The folder of glibc 2.34, as in RHEL 9. Its dlsym gives a function's oldest version."""
    if not shutil.which("micromamba"):
        pytest.skip("micromamba, which fetches an older glibc, is not installed")
    folder = tmp_path_factory.mktemp("glibc") / "environment"
    try:
        call(["micromamba", "create", "--yes", "--prefix", folder, "--override-channels",
              "--channel", "conda-forge", "sysroot_linux-64=2.34"], timeout=90)
    except (AssertionError, subprocess.TimeoutExpired) as failure:
        pytest.skip(f"conda-forge's glibc 2.34 is not to be had: {str(failure)[-200:]}")
    return next(folder.glob("*/sysroot/lib64"))


def on_glibc(folder, headroom, program, env):
    loader = [folder / "ld-linux-x86-64.so.2", "--library-path",
              f"{folder}:{path_of('libgomp.so.1').parent}", "--preload", headroom.library]
    if "not found" in call([*loader, "--list", program], status=None).stderr:
        pytest.skip("this build needs a newer glibc than 2.34")
    return call([*loader, program], cwd=headroom.folder, env=env, timeout=20)


@pytest.mark.parametrize("flags", ["", "-DOLD"])
@pytest.mark.parametrize("disabled", ["yes", "no"])
def test_versions_on_an_older_glibc(headroom, build, old_glibc, flags, disabled):
    assert_one_function_behind_each_wrapper(definitions(headroom.library), old_glibc / "libc.so.6")
    program = build(f"gcc -fopenmp {flags} {PROGRAM}")
    env = {"HEADROOM_DISABLE": disabled}
    assert on_glibc(old_glibc, headroom, program, env).stdout == "done\n"


@retrying
def test_the_present_version_is_measured(headroom, build):
    profile = headroom.profile(build(f"gcc -fopenmp {PROGRAM}"))
    with timing():
        assert state_sums(table(profile, "threads"))["lock"] == pytest.approx(0.1, abs=0.05)
