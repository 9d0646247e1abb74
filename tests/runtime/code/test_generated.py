"""Names for generated code, from perf's map file."""

import shutil
from pathlib import Path

import pytest

from support.harness import call, retrying, row, timing
from support.raw_paths import seconds_by_path, seconds_under
from support.tables import table


def profile_of(headroom, *command, ranks=0, status=0):
    """The command prints the names of its maps, which go before the profile is read."""
    profile = headroom.new_name()
    done = call([*headroom.launcher(profile, ranks), *command], cwd=headroom.folder, status=status)
    for name in done.stdout.split():
        Path(name).unlink()
    return profile


@pytest.fixture
def jit(build):
    return build("gcc -O2 -g -fno-builtin jit.c")


def notes(profile):
    return " ".join(note["text"] for note in table(profile, "notes"))


@retrying
@pytest.mark.parametrize("way", ["plain", "untidy", "late", "reused", "rewritten", "rubbish",
                                 "huge", "killed"])
def test_announced_code_has_its_names(headroom, jit, way):
    profile = profile_of(headroom, jit, way, status=-9 if way == "killed" else 0)
    if not profile.exists():
        headroom("recover", profile)
    functions = headroom.report(profile)["functions"]
    assert [(function["name"], function["module"], function["category"])
            for function in functions[:2]] == [("first_kernel", "[generated]", "user"),
                                               ("second_kernel", "[generated]", "user")] \
        or way == "huge"
    paths = seconds_by_path(profile)
    with timing():
        assert [seconds_under(paths, "main", "run", name) for name in
                ("first_kernel", "second_kernel")] == pytest.approx([0.3, 0.1], abs=0.04)
    assert table(profile, "ranks")[0]["peak_memory_bytes"] < 32 << 20


@pytest.mark.parametrize("way, reason", [("stale", "an earlier process"),
                                         ("pipe", "not a plain file")])
def test_a_map_that_is_not_the_processs_own_names_nothing(headroom, jit, way, reason):
    profile = profile_of(headroom, jit, way)
    assert headroom.report(profile)["functions"][0]["name"] == "[other]"
    assert reason in notes(profile)


def test_names_stay_text(headroom, jit):
    profile = profile_of(headroom, jit, "odd names")
    assert headroom.report(profile)["functions"][0]["name"].startswith('JS:*a b;c "<x>" ')
    assert "\033[31m" not in headroom("report", "--view", "functions", profile).stdout


def test_a_garbage_address_cannot_pass_for_a_name(headroom, jit):
    paths = seconds_by_path(profile_of(headroom, jit, "forged"))
    forged = [path for path in paths if "forge_address" in path]
    assert forged and all("[unknown]" in path for path in forged)


def test_generated_code_can_be_a_caller(headroom, jit):
    paths = seconds_by_path(profile_of(headroom, jit, "calling"))
    assert seconds_under(paths, "main", "second_kernel", "in_library") > 0.05


@retrying
def test_each_rank_has_its_own_map(headroom, build):
    program = build("mpicc.openmpi -O2 -g -DWITH_MPI jit.c")
    functions = headroom.report(profile_of(headroom, program, "plain", ranks=2))["functions"]
    rows = [row(functions, name=name)
            for name in ("first_kernel", "second_kernel", "only_on_rank_1")]
    assert [function["threads"] for function in rows] == [2, 1, 1]
    with timing():
        assert [function["max_thread_s"] for function in rows] == \
            pytest.approx([0.3, 0.1, 0.1], abs=0.04)


def test_node_names_its_compiled_functions(headroom):
    if not shutil.which("node"):
        pytest.skip("node is not installed")
    (headroom.folder / "fib.js").write_text(
        "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
        "while (process.cpuUsage().user < 6e5) fib(25);\n"
        "console.log(`/tmp/perf-${process.pid}.map`);\n")
    report = headroom.report(profile_of(headroom, "node", "--perf-basic-prof", "fib.js"))
    assert "*fib " in report["functions"][0]["name"]
    assert "debug_information" not in [finding["kind"] for finding in report["findings"]]
