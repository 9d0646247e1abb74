"""Headroom's thread, stacks and helpers take nothing that the program needs."""

import shutil
import signal

import pytest

from support.awkward import COUNTING, marked, preloaded
from support.harness import call
from support.jobs import names, table_array

FLAGS = "-O1 -g -D_GNU_SOURCE -pthread demanding.c"
PROGRAM = f"gcc {FLAGS}"
PRIVATE_MALLOC = "gcc -O2 -D_GNU_SOURCE -shared -fPIC private_malloc.c"


def alone(headroom, *command, limits="true", **options):
    """Profile a serial program that has to finish its profile itself."""
    return preloaded(headroom, "sh", "-c", f'{limits}; HEADROOM_RUN=$$ exec "$@"', "sh", *command,
                     **options)


def assert_sampled(headroom):
    assert headroom.report("a.h5")["run"]["complete"]
    assert len(table_array(headroom.folder / "a.h5", "samples")) > 0


@pytest.mark.parametrize("local_bytes, limits", [
    (1 << 24, "ulimit -s 2048"), (1 << 20, "ulimit -s 1040"), (1, "ulimit -S -s 32"),
    (1, "ulimit -s 2000000; ulimit -v 1500000")])
def test_our_thread_and_helpers_start_under_any_stack_limit(headroom, build, local_bytes, limits):
    if call(["sh", "-c", f"({limits}) 2>&1 || true"]).stdout:
        pytest.skip(f"the hard limits here forbid `{limits}`")
    alone(headroom, build(f"{PROGRAM} -DLOCAL_BYTES={local_bytes}"), "work", limits=limits)
    assert_sampled(headroom)


def test_a_serial_program_keeps_its_address_space(headroom, build):
    """mlockall, too, counts all of it, against a limit that is often 8 MiB."""
    command = [build(PROGRAM), "work", "save", "size"]
    with_us, without = (int(result.stdout.split()[0]) for result in
                        (marked(headroom, *command), call([command[0], "size"])))
    assert with_us - without < 8 << 10


def test_our_thread_never_calls_the_programs_malloc(headroom, build):
    shim = build(PRIVATE_MALLOC, "private_malloc.so")
    library = headroom.folder / ("x" * 200) / ("y" * 200) / "libfar.so"
    library.parent.mkdir(parents=True)
    shutil.copy(shim, library)
    alone(headroom, build(f"{PROGRAM} -finstrument-functions"), "work", "save", "complicate",
          "work", libraries=[headroom.library, shim],
          env={"LIBRARY": library, "HEADROOM_USER_CODE": "*/libnear.so", **COUNTING})
    assert_sampled(headroom)


def test_nor_does_it_in_a_rank(mpi, build):
    shim = build(PRIVATE_MALLOC, "private_malloc.so")
    mpi.launch("a.h5", 2, "sh", "-c", f'LD_PRELOAD="$LD_PRELOAD:{shim}" exec "$@"', "sh",
               mpi.build("mpicc", f"-DWITH_MPI {FLAGS}"), "mpi")
    assert mpi.report("a.h5")["run"]["complete"]


def test_a_save_that_does_not_end_is_reported(headroom, build):
    result = alone(headroom, build(PROGRAM), "stuck", status=-signal.SIGTERM)
    assert result.stderr.count("the last save did not end") == 1


@pytest.mark.parametrize("scenario", ["onstack", "sigset"])
def test_handlers_work_as_without_us(headroom, build, scenario):
    marked(headroom, build(PROGRAM), "work", scenario)
    assert_sampled(headroom)


def test_a_clean_program_stays_clean_under_memcheck(headroom, build):
    if not shutil.which("valgrind"):
        pytest.skip("valgrind is not installed")
    result = alone(headroom, "valgrind", "-q", "--leak-check=full", "--error-exitcode=9",
                   build(PROGRAM), "work", "buffered")
    assert result.stdout == (headroom.folder / "result").read_text() == "once\n"
    assert "==" not in result.stderr and names(headroom.folder) == ["a.h5", "result"]


def test_threads_in_turn_show_thread_sanitizer_no_race(headroom, build):
    result = marked(headroom, build(f"{PROGRAM} -fsanitize=thread"), "threads", "save")
    assert "Sanitizer" not in result.stderr and headroom.report("a.h5")["run"]["complete"]


def test_gccs_thread_sanitizer_inside_the_program_gets_one_line(headroom, build):
    result = marked(headroom, build("gcc -O1 -fsanitize=thread -static-libtsan locked_sum.c"))
    assert result.stdout == "200\n" and result.stderr.count("ThreadSanitizer") == 1
