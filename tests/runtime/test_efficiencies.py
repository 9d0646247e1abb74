"""From a program with a planted flaw to the efficiency that follows from its arguments."""

import pytest

from support.harness import PASSIVE, retried, row, retrying, timing


def assert_report(measure, expected, margin=0.06):
    def check():
        report = measure()
        found = {**report["efficiency"], **report["speedups"], **report["run"]}
        assert found["threads"] == expected.get("threads", found["threads"])
        assert None not in [found[key] for key in expected]
        with timing():
            assert {key: found[key] for key in expected} == pytest.approx(expected, rel=margin)
    retried(check)


@pytest.mark.alone
@pytest.mark.parametrize("pattern, expected", [
    ("rank-skew", {"mpi_load_balance": 0.75, "mpi_communication": 1, "perfect_runtime": 1,
                   "perfect_runtime_and_balance": 4 / 3}),
    ("rank-rotate", {"mpi_load_balance": 1, "mpi_serialisation": 0.75, "mpi_transfer": 1,
                     "perfect_runtime": 4 / 3, "balanced_ranks": 4 / 3}),
])
def test_ranks(mpi, pattern, expected):
    program = mpi.build("mpicc", "-DWITH_MPI parallel.c")
    assert_report(lambda: mpi.report(mpi.run(2, program, pattern, "2,1")), expected)


@pytest.mark.alone
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("arguments, expected", [
    ("thread-skew 2,1", {"omp_load_balance": 0.75, "omp_serial": 1, "balanced_threads": 4 / 3}),
    ("thread-rotate 2,1", {"omp_load_balance": 0.75, "omp_overhead": 1}),
    ("amdahl 1,1", {"omp_serial": 0.75, "omp_load_balance": 1, "parallel_serial_code": 4 / 3}),
    ("tasks 1", {"parallel": 1}),
    ("critical 1", {"parallel": 0.5}),
])
def test_spinning_threads(headroom, build, compiler, arguments, expected):
    program = build(f"{compiler} -O2 -g -fopenmp parallel.c")
    env = {"OMP_PROC_BIND": "true"}
    assert_report(lambda: headroom.measure(program, *arguments.split(), threads=2, env=env),
                  expected)


@pytest.mark.alone
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("arguments, expected", [
    ("thread-skew 4,2,2,1", {"threads": 4, "parallel": 0.5625, "mpi_load_balance": 0.75,
                             "omp_load_balance": 0.75}),
    ("funnelled 4,2", {"mpi_load_balance": 0.75, "omp": 1}),
])
def test_hybrid(headroom, build, compiler, arguments, expected):
    program = build(f"env OMPI_CC={compiler} mpicc.openmpi -O2 -g -fopenmp -DWITH_MPI parallel.c")
    assert_report(lambda: headroom.measure(program, *arguments.split(), "sleep", ranks=2, threads=2,
                                           env=PASSIVE), expected)


@retrying
def test_the_report_has_each_threads_counters_and_pu(headroom, build):
    env = {"HEADROOM_COUNTERS": "perf::PAGE-FAULTS", "OMP_PROC_BIND": "true",
           "OMP_PLACES": "{0},{1}"}
    threads = headroom.measure(build("clang -O2 -fopenmp pages.c"), threads=2, env=env)["threads"]
    for number in (0, 1):
        thread = row(threads, thread=number)
        assert 0 <= thread["counters"]["perf::PAGE-FAULTS"] - 20000 * (number + 1) < 2000
        with timing():
            assert thread["pus"][str(number)] > 0.8
