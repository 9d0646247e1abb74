"""Python's functions and lines in samples, in call paths and as the call sites of mpi4py."""

import json
import os
import re
import shutil

import pytest

from support.harness import PASSIVE, PROGRAMS, ROOT, call, retrying, row, timing
from support.pythons import DEBIAN
from support.raw_paths import seconds_by_path, seconds_under
from support.tables import table

GLUE = ("libc.", "libffi", "_ctypes", "_asyncio", "libheadroom", "libgomp", "MPI.")
BURN = """
import time
def burn():
    end = time.thread_time() + 0.2
    while time.thread_time() < end:
        for i in range(20000): i * i
"""


def line_with(source, mark):
    [line] = [number for number, text in enumerate((PROGRAMS / source).read_text().splitlines(), 1)
              if text.endswith(mark)]
    return line


def notes(profile):
    return " ".join(note["text"] for note in table(profile, "notes") if note["topic"] == "python")


def test_offsets_names_and_lines_agree_with_the_interpreters_own(python, build):
    library = build(f"gcc -shared -fPIC -I{ROOT} {python.include} python_layout.c "
                    f"{ROOT}/runtime/code/python/layout.c {ROOT}/runtime/code/python/code_object.c")
    assert int(call([python.path, PROGRAMS / "python_layout.py", library]).stdout) > 2000


@retrying
def test_python_frames_replace_the_interpreters(headroom, build, python):
    library = build("gcc -O2 -g -fopenmp -shared -fPIC python_callee.c", "libcallee.so")
    profile = headroom.profile(python.path, PROGRAMS / "python_work.py", library, env=PASSIVE)
    paths, report = seconds_by_path(profile, hidden=GLUE), headroom.report(profile)
    blocked = seconds_by_path(profile, hidden=GLUE, blocked=True)
    method = "Grid.__init__" if python.version >= (3, 11) else "__init__"
    expected = [
        ("<module>", "plain", "burn"), ("<module>", "consumer", "generator", "burn"),
        ("coroutine", "burn"), ("<module>", "through_c", "call_back", "called_back", "burn"),
        ("<module>", "into_c", "native_work"), ("<module>", "into_team", "team_work", "[fork]"),
        ("<module>", "in_standard_library"), ("<module>", "recursive", "burn"),
        ("<module>", method, "burn"), ("first_thread", "burn"), ("second_thread", "burn"),
        ("compiled_again_and_again", "made_first", "burn"),
        ("compiled_again_and_again", "made_again", "burn")]

    hottest = report["functions"][0]
    assert (hottest["name"], hottest["category"]) == ("burn", "user")
    assert report["lines"][0]["source"] == \
        f"python_work.py:{line_with('python_work.py', 'The hot line.')}"
    assert row(report["libraries"], module="fractions.py")["category"] == "system"
    assert not notes(profile)
    with timing():
        assert {path: seconds_under(paths, *path) for path in expected} == \
            pytest.approx(dict.fromkeys(expected, 0.16), abs=0.04)
        assert seconds_under(blocked, "asleep") > 0.1
        assert seconds_under(blocked, "into_team", "team_work", "team_work [OpenMP body 0]",
                             "beside_team") > 0.05
        total_s = sum(paths.values())
        assert seconds_under(paths, "[cut]") < 0.01 * total_s
        assert seconds_under(paths, "_PyEval_EvalFrameDefault") < 0.01 * total_s
        assert sum(caller["wall_s"] for caller in report["library_callers"]
                   if caller["function"] == "in_standard_library") > 0.06


@retrying
def test_mpi4py_calls_have_python_lines_as_their_sites(headroom, python):
    if not python.has_mpi4py():
        pytest.skip(f"{python.path} has no mpi4py for this MPI")
    profile = headroom.profile(python.path, PROGRAMS / "python_sites.py", ranks=2,
                               env={"OMPI_MCA_mpi_yield_when_idle": 1})
    report = headroom.report(profile, "--all")
    sites = report["mpi_sites"]

    def place(function, mark):
        return f"{function} (python_sites.py:{line_with('python_sites.py', mark)})"

    pickled = place("share", "pickled")
    assert {site["site"]: site["calls"] for site in sites
            if site["function"] == "MPI_Barrier" and site["site"] != pickled} == {
        place("exchange_halo", "# halo"): 10, place("write_checkpoint", "# checkpoint"): 8,
        place("write_checkpoint", "# again"): 8, place("in_thread", "# thread"): 2,
        "made_first (<string>:1)": 10, "made_again (<string>:1)": 20}
    assert row(sites, function="MPI_Bcast")["site"] == pickled
    assert row(report["call_paths"], path="<module>;solve;exchange_halo;MPI_Barrier")
    paths = seconds_by_path(profile, "mpi_paths", hidden=GLUE)
    with timing():
        assert sites[0]["site"] == place("exchange_halo", "# halo")
        assert seconds_under(paths, "<module>", "solve", "exchange_halo") == \
            pytest.approx(0.4, abs=0.1)


def test_numpy_is_a_library_that_a_line_calls_and_nobody_is_told_to_rebuild_it(headroom):
    script = headroom.folder / "solver.py"
    script.write_text("import time, numpy\n"
                      "def relax(grid):\n"
                      "    end = time.thread_time() + 0.6\n"
                      "    while time.thread_time() < end:\n"
                      "        numpy.sort(grid)\n"
                      "relax(numpy.random.rand(50000))\n")
    profile = headroom.profile(DEBIAN, script.name, env={"OPENBLAS_NUM_THREADS": 1})
    report = headroom.report(profile)
    caller = report["library_callers"][0]
    assert (caller["function"], caller["file"], caller["line"]) == ("relax", str(script), 5)
    assert caller["callee_module"].startswith("_multiarray_umath")
    assert {library["module"] for library in report["libraries"]
            if library["category"] == "user"} <= {"solver.py", "<string>"}
    assert not [finding for finding in report["findings"] if "ebuild" in json.dumps(finding)]
    paths = [path["path"] for path in report["call_paths"]]
    assert "<module>;[import];<module numpy>" in paths
    # A stray sample can fall into what the interpreter calls as it starts and ends.
    roots = {"<module>", "[import]", "[interpreter]", "[start and exit]", "[Headroom]"}
    assert sum(path["inclusive_coverage"] for path in report["call_paths"]
               if path["path"] in roots) > 0.95
    interpreter = os.path.basename(os.path.realpath(DEBIAN))
    assert not [function for function in report["functions"]
                if re.match("Py(Object|Import)_", function["name"])
                and function["module"] != interpreter]
    assert report["loop_metrics"]["time_in_loops"] is None
    assert "numpy.sort(grid)" in headroom("report", "--view", "source", profile).stdout
    for view in ["summary", "lines", "build", "experiment", "loops", "source"]:
        assert not re.search(r"-g\b", headroom("report", "--view", view, profile).stdout), view


@retrying
def test_threads_that_share_the_gil_are_told_so(headroom, python):
    script = BURN + ("import threading\n"
                     "for _ in range(3): threading.Thread(target=burn).start()\n")
    findings = headroom.measure(python.path, "-c", script)["findings"]
    with timing():
        finding = row(findings, kind="locks")
        assert "global interpreter lock" in finding["title"]
        assert finding["function"] == "burn"


@retrying
def test_a_finding_names_the_python_function_that_calls_numpy(headroom):
    script = headroom.folder / "uneven.py"
    script.write_text("import time, numpy\n"
                      "from mpi4py import MPI\n"
                      "def relax(grid):\n"
                      "    end = time.thread_time() + (0.05 if MPI.COMM_WORLD.rank else 0.6)\n"
                      "    while time.thread_time() < end:\n"
                      "        numpy.sort(grid)\n"
                      "relax(numpy.random.rand(50000))\n"
                      "MPI.COMM_WORLD.Barrier()\n")
    report = headroom.measure(DEBIAN, script, ranks=2, env={"OPENBLAS_NUM_THREADS": 1})
    with timing():
        assert row(report["findings"], kind="rank_imbalance")["function"] == "relax"


def test_a_script_is_compared_under_another_name(headroom):
    profiles = []
    for name in ["before.py", "after.py"]:
        (headroom.folder / name).write_text(BURN + "burn()")
        profiles.append(headroom.profile(DEBIAN, name))
    comparison = json.loads(headroom("compare", "--format", "json", *profiles).stdout)
    assert row(comparison["symbols"], name="burn")


def test_an_installed_package_is_a_library_until_the_user_claims_it(headroom):
    package = headroom.folder / "site-packages/solver"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text(BURN)
    command = [DEBIAN, "-c", "import solver; solver.burn()"]
    profile = headroom.profile(*command, env={"PYTHONPATH": package.parent})
    assert row(headroom.report(profile)["functions"], name="burn")["category"] == "system"
    [pattern] = re.findall("HEADROOM_USER_CODE='(.*)'",
                           headroom("report", "--view", "functions", profile).stdout)
    claimed = headroom.report(profile, "--user-code", pattern)
    assert row(claimed["functions"], name="burn")["category"] == "user"
    assert "installed package" not in json.dumps(claimed)


@retrying
@pytest.mark.parametrize("linking", ["shared", "static"])
def test_an_embedded_interpreter_runs_below_its_host(headroom, build, python, linking):
    config = python.config
    if linking == "shared":
        folder = config["LIBDIR"]
        libraries = f"-L{folder} -Wl,-rpath,{folder} -lpython{config['VERSION']}"
    elif python.path == DEBIAN:
        libraries = f"-no-pie -rdynamic {config['LIBPL']}/{config['LIBRARY']} -lexpat -lz -lm"
    else:
        pytest.skip("only Debian's Python comes with a static library")
    host = build(f"gcc -O2 -g {python.include} python_host.c {libraries}")
    paths = seconds_by_path(headroom.profile(host, env={"PYTHONHOME": config["prefix"]}))
    assert seconds_under(paths, "main", "host_work") > 0
    for function in ["first_life", "second_life", "in_subinterpreter"]:
        under = {path: seconds for path, seconds in paths.items() if function in path}
        if linking == "shared":
            found = seconds_under(under, "main", "run_script", "<module>", function)
        else:
            found = seconds_under(under, "main", "run_script")
        with timing():
            assert found == pytest.approx(0.2, abs=0.04), function


# What each function of python_stress.py may call, apart from expressions within it.
CALLS = {
    "<module>": "churn calls", "for_ever": "calls callbacks recursion generators",
    "churn": "calls callbacks recursion exceptions generators compiles threads collects forks",
    "calls": "leaf", "callbacks": "leaf", "recursion": "deep", "deep": "deep",
    "exceptions": "fails", "fails": "fails", "generators": "delegates", "delegates": "delegates",
    "compiles": "made", "<start>": "<module> for_ever calls recursion"}


def impossible_calls(profile):
    known = {*CALLS, *" ".join(CALLS.values()).split()}
    found = set()
    for path in [*seconds_by_path(profile), *seconds_by_path(profile, blocked=True)]:
        names = ["made" if name.startswith("made_") else name for name in path]
        if "[import]" in names:
            continue
        names = [name for at, name in enumerate(names) if name in known
                 and not (name == "<module>" and "compiles" in names[:at])]
        callers = ["<start>", *names] if "[cut]" not in path else [None, *names]
        found |= {path for caller, callee in zip(callers, names)
                  if caller and callee not in CALLS.get(caller, "").split()}
    return found


def test_churn_and_shutdown_harm_nothing_and_invent_no_names(headroom, python):
    seed, steps = os.environ.get("TEST_PYTHON_STRESS", "1 4000").split()
    command = [python.path, PROGRAMS / "python_stress.py", seed, steps]
    done = headroom("run", "-q", "-o", "a.h5", "--", *command, env={"HEADROOM_SAMPLE_RATE": 1000})
    assert (done.stdout, done.stderr) == (call(command).stdout, "")
    profile = headroom.folder / "a.h5"
    files = {module["module"]: module["path"] for module in table(profile, "modules")}
    source = (PROGRAMS / "python_stress.py").read_text().splitlines()
    places = [place for place in table(profile, "named_code")
              if files[place["module"]].endswith("python_stress.py")]
    assert len(places) > 5  # A fast CPU leaves few samples.
    for place in places:
        name = place["function"].rpartition(".")[2]
        assert name.startswith("<") or source[place["first_line"] - 1].startswith(f"def {name}(")
        assert place["first_line"] <= place["line"] <= len(source)
    assert not impossible_calls(profile)
    for place in table(profile, "named_code"):
        if place["function"].startswith("made_"):
            assert files[place["module"]] == f"<made {place['function'][len('made_'):]}>"


@retrying
def test_the_stubs_of_x_perf_stay_out_of_paths(headroom, python):
    if not python.config.get("PY_HAVE_PERF_TRAMPOLINE"):
        pytest.skip("this Python has no -X perf")
    script = BURN + ("def outer(): burn()\nouter()\n"
                     "import os; os.unlink(f'/tmp/perf-{os.getpid()}.map')")
    paths = seconds_by_path(headroom.profile(python.path, "-X", "perf", "-c", script))
    with timing():
        assert seconds_under(paths, "<module>", "outer", "burn") == pytest.approx(0.2, abs=0.04)


@retrying
def test_what_pythons_own_jit_compiles_counts_for_its_function(headroom, python):
    if "--enable-experimental-jit" not in python.config["CONFIG_ARGS"]:
        pytest.skip("this Python has no JIT")
    report = headroom.measure(python.path, "-c", BURN + "burn()", env={"PYTHON_JIT": 1})
    with timing():
        assert row(report["functions"], name="burn")["wall_s"] == pytest.approx(0.2, abs=0.04)


@pytest.mark.parametrize("flags, reason", [
    ("-DVERSION=0x030e00f0", "too new"), ("-DVERSION=0x030d00b1", "a pre-release"),
    ("-DVERSION=0x030d00f0 -DMARK=_Py_DecRefShared", "a free-threaded build"),
    ("-DVERSION=0x030b02f0 -DMARK=_Py_NegativeRefcount", "a debug build"),
    ("-DVERSION=0x030b02f0 -DMARK=PyPy_GetVersion", "PyPy"),
    ("-DVERSION=0x030c00f0", "does not export its state")])
def test_an_interpreter_that_is_not_understood_is_said_to_be(headroom, build, flags, reason):
    profile = headroom.profile(build(f"gcc -O2 -rdynamic {flags} python_impostor.c", "python3"))
    assert reason in notes(profile)
    assert reason in " ".join(headroom("report", profile).stdout.split())
    report = headroom.report(profile)
    hottest = report["functions"][0]
    assert (hottest["name"], hottest["category"]) == ("interpret", "system")
    assert not re.search(r"-g\b", json.dumps(report))


def test_an_interpreter_with_other_structures_is_not_harmed(headroom, build):
    (headroom.folder / "mpi4py").mkdir()
    shutil.copy(build("mpicc.openmpi -O2 -shared -fPIC python_binding.c", "MPI.so"),
                headroom.folder / "mpi4py")
    call(["mpicc.openmpi", "-O2", "-rdynamic", "-DCOMPLETE", "-DVERSION=0x030b02f0",
          PROGRAMS / "python_impostor.c", headroom.folder / "mpi4py/MPI.so", "-o", "python3"],
         cwd=headroom.folder)
    profile = headroom.profile("./python3", ranks=1)
    assert "not those of its version" in notes(profile)
    site = row(headroom.report(profile)["mpi_sites"], function="MPI_Barrier")
    assert (site["caller"], site["calls"]) == ("barrier", 100)


@pytest.mark.parametrize("flags, is_named", [
    ("", True), ("-DFORBIDDEN=SYS_process_vm_readv", False),
    ("-DFORBIDDEN=SYS_process_vm_readv -DKILLS", False)])
def test_a_seccomp_filter_costs_at_most_the_names(headroom, build, flags, is_named):
    sandbox = build(f"gcc -O2 {flags} no_counters.c")
    profile = headroom.profile(sandbox, DEBIAN, "-c", BURN + "burn()")
    assert ("process_vm_readv" not in notes(profile)) == is_named
    assert (headroom.report(profile)["functions"][0]["name"] == "burn") == is_named
