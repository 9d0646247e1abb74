"""Names, lines and callers of real programs, built in the ways that users build them."""

import shutil

import pytest
from pytest import approx

from support.harness import MPIRUN, PROGRAMS, call, retried, row, retrying, timing
from support.places import line_of

PLUGIN = "gcc -O2 -g -shared -fPIC -fno-toplevel-reorder plugin.c"
UNEVEN = "mpicc -O2 -g -D_GNU_SOURCE -DWITH_MPI uneven.c"


def seconds_by_name(report, module):
    return {f["name"]: f["cpu_s"] for f in report["functions"]
            if f["module"] == module and f["coverage"] > 0.05}


@pytest.mark.parametrize("compiler", ["gcc", "clang -no-pie -fno-pie -grecord-command-line"])
def test_c_functions_lines_and_flags(headroom, build, compiler):
    # Each call spans many samples, so that the rounds cannot fall into step with the kernel's tick.
    program = build(f"{compiler} -O2 -g -DITERATIONS=15000000 -DROUNDS=3 hot.c")

    def check():
        report = headroom.measure(program)
        for name, share in [("sixty", 0.6), ("thirty", 0.3), ("ten", 0.1)]:
            function = row(report["functions"], name=name, module="program")
            assert function["file"] == str(PROGRAMS / "hot.c")
            assert function["line"] == line_of("hot.c", {
                "sixty": "0.9999999)", "thirty": "0.9999998)", "ten": "0.9999997)"}[name])
            with timing():
                assert function["coverage"] == approx(share, abs=0.05)
        source = row(report["sources"], source="hot.c")
        assert source["debug_info"] and source["optimised"]
        with timing():
            assert report["sampling"]["time_in_user_code"] > 0.95
    retried(check)


@pytest.mark.parametrize("compiler, parent", [
    ("g++ -g", "grid::sweep(double)"),
    ("clang++ -g", "grid::sweep(double)"),
    ("clang++ -no-pie -fno-pie", "main"),  # Nothing is left of the function that was inlined.
])
@retrying
def test_cpp_names_and_openmp_bodies(headroom, build, compiler, parent):
    report = headroom.measure(build(f"{compiler} -O2 -fopenmp names.cpp"))
    hot = {f["name"]: f for f in report["functions"] if f["coverage"] > 0.1}
    template = "grid::total<double>(std::vector<double, std::allocator<double> > const&, int)"
    with timing():
        assert set(hot) == {"grid::Mesh::relax(int)", template, f"{parent} [OpenMP body 0]"}
    assert hot[f"{parent} [OpenMP body 0]"]["parent"] == parent
    if "-g" in compiler:
        assert hot["grid::Mesh::relax(int)"]["line"] == line_of("names.cpp", "method")
        assert report["regions"][0]["line"] == line_of("names.cpp", "region")
        # std::vector's inlined code counts for the line that called it.
        assert {line["file"] for line in report["lines"]} == {str(PROGRAMS / "names.cpp")}


def test_a_stripped_openmp_body_is_tied_to_its_parent(headroom, build):
    report = headroom.measure(build("g++ -O2 -fopenmp -s -rdynamic names.cpp"))
    body = row(report["functions"], parent="main")
    assert body["name"].startswith("main [OpenMP body +0x") and body["coverage"] > 0.1


def test_fortran_names_call_sites_and_regions(headroom, build, tmp_path):
    program = build(f"mpif90 -O2 -g -fno-inline -fopenmp -J {tmp_path} hot.f90")

    def check():
        report = headroom.measure(program, ranks=1)
        site, region = row(report["mpi_sites"], function="MPI_Barrier"), report["regions"][0]
        assert (site["file"], site["line"]) == (
            str(PROGRAMS / "hot.f90"), line_of("hot.f90", "call site"))
        assert (region["caller"], region["line"]) == (
            "physics::ten", line_of("hot.f90", "region"))
        shares = {f["name"]: f["coverage"] for f in report["functions"] if f["coverage"] > 0.04}
        with timing():
            assert shares == approx(
                {"physics::sixty": 0.6, "thirty": 0.3, "physics::ten [OpenMP body 0]": 0.1},
                abs=0.05)
            assert report["lines"][0]["function"] == "physics::sixty"
    retried(check)


@retrying
def test_library_time_is_traced_to_its_caller(headroom, build):
    report = headroom.measure(build("gcc -O2 -g library_time.c -Wl,--no-as-needed -lm"))

    def seconds(**wanted):
        return sum(r["wall_s"] for r in report["library_callers"] if wanted.items() <= r.items())

    with timing():
        assert seconds(function="copy", line=line_of("library_time.c", "calls memcpy")) > 0.1
        assert seconds(function="turn", line=line_of("library_time.c", "calls sin")) > 0.08
        assert seconds(function="watch", callee_module="[vdso]") > 0.08
        assert row(report["categories"], category="memory")["cpu_s"] > 0.1
        assert row(report["categories"], category="maths")["cpu_s"] > 0.08
    in_vdso = next(f for f in report["functions"] if f["module"] == "[vdso]")
    assert in_vdso["size_bytes"], "its bounds are known"


@pytest.fixture
def host(build):
    return build("gcc -O2 -g plugin_host.c")


def test_libraries_that_reuse_an_address_keep_their_own_time(headroom, build, host):
    first = build(f"{PLUGIN} -DNAME=first", "libfirst.so")
    other = build(f"{PLUGIN} -DNAME=other", "libother.so")

    def check():
        output = headroom.new_name()
        done = call([*headroom.launcher(output), host, 20, first, 0.6, other, 0.3])
        assert len(set(done.stdout.split())) < 10, "the test needs addresses to be reused"
        report = headroom.report(output)
        with timing():
            assert seconds_by_name(report, "libfirst.so") == approx(
                {"first": 0.2, "hidden": 0.4}, abs=0.05)
            assert seconds_by_name(report, "libother.so") == approx(
                {"other": 0.1, "hidden": 0.2}, abs=0.05)
    retried(check)


def stripped_copy(library, folder):
    copy = shutil.copy(library, folder)
    call(["objcopy", "--only-keep-debug", copy, folder / "plugin.debug"])
    call(["objcopy", "--strip-all", f"--add-gnu-debuglink={folder / 'plugin.debug'}", copy])
    return copy


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_separate_debug_file_is_used_only_if_it_matches(headroom, build, host, tmp_path, build_id):
    command = f"{PLUGIN} -Wl,--build-id={build_id}"
    library = build(command, "libplugin.so")
    copy = stripped_copy(library, tmp_path)
    hottest = headroom.measure(host, 1, copy, 0.24)["functions"][0]
    assert (hottest["name"], hottest["file"]) == ("hidden", str(PROGRAMS / "plugin.c"))

    call(["objcopy", "--only-keep-debug", build(f"{command} -DNAME=wrong", "libplugin.so"),
          tmp_path / "plugin.debug"])
    start = next(int(line.split()[0], 16) for line in call(["nm", library]).stdout.splitlines()
                 if line.endswith(" hidden"))
    report = headroom.measure(host, 1, copy, 0.24)
    assert seconds_by_name(report, "libplugin.so") == approx(
        {"exported": 0.08, f"libplugin.so+{start:#x}": 0.16}, abs=0.03)
    assert row(report["sources"], source="libplugin.so")["missing"] == "-g"


def test_a_library_deleted_during_the_run_keeps_its_time(headroom, build, host, tmp_path):
    copy = shutil.copy(build(PLUGIN, "libplugin.so"), tmp_path)
    profile = headroom.profile(host, 1, copy, 0.15, "remove")
    assert seconds_by_name(headroom.report(profile), "libplugin.so") == approx(
        {"[unknown]": 0.15}, abs=0.03)
    text = headroom("report", "--view", "functions", profile).stdout
    assert "have no names" in " ".join(text.split())


def test_report_is_the_same_once_the_program_is_rebuilt_or_gone(headroom, build, tmp_path):
    program = tmp_path / "app"
    shutil.copy(build("gcc -O2 -g -DITERATIONS=50000 hot.c"), program)
    profile = headroom.profile(program)
    before = headroom.report(profile)
    # So short a run has too few samples for their order.
    assert {"sixty", "thirty"} & {function["name"] for function in before["functions"]}
    shutil.copy(build("gcc -O2 -g plugin_host.c"), program)
    assert headroom.report(profile) == before
    program.unlink()
    assert headroom.report(profile) == before


@retrying
def test_each_executable_has_its_own_symbols_and_imbalance_is_named(headroom, build):
    ocean = build(f"{UNEVEN} -DNAME=waves", "ocean")
    air = build(f"{UNEVEN} -DNAME=winds", "air")
    output = headroom.new_name()
    words = headroom.launcher(output, ranks=1)
    call([*words, ocean, ":", *words[len(MPIRUN):], air])
    report = headroom.report(output)
    with timing():
        assert seconds_by_name(report, "ocean") == approx({"even": 0.1}, abs=0.03)
        assert seconds_by_name(report, "air") == approx({"even": 0.1, "winds": 0.3}, abs=0.03)
        worst = report["imbalanced_functions"][0]
        assert (worst["name"], worst["over"], worst["rank"]) == ("winds", "ranks", 1)
        assert worst["excess_s"] == approx(0.15, abs=0.02)
