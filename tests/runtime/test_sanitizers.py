"""The runtime under AddressSanitizer with UBSan, and under ThreadSanitizer.

libgomp, libomp and MPI are not built for ThreadSanitizer, which would take their own ways of
synchronising for races. So it sees plain threads, our own thread, and the sampler.
"""

import pytest

from support.awkward import (COUNTING, GNU_OPENMP, LLVM_OPENMP, OPEN_MPI, SERIAL, TWO_RANKS,
                             named_tree, preloaded)
from support.harness import call

# The scenarios with signals need their own handlers, and the libraries leak.
OPTIONS = {"ASAN_OPTIONS": "detect_leaks=0:handle_segv=0:use_sigaltstack=0",
           "TSAN_OPTIONS": "halt_on_error=1:report_thread_leaks=0", **COUNTING}


def run_clean(tree, sanitizer, *command, launcher=()):
    runtime = call(["gcc", f"-print-file-name=lib{sanitizer}.so"]).stdout.strip()
    # Ours comes first, so that the calls which it passes on reach the sanitizer.
    script = f'LD_PRELOAD="{tree.library}:{runtime}" HEADROOM_RUN=$$ exec "$@"'
    result = preloaded(tree, "sh", "-c", script, "sh", *command, launcher=launcher, libraries=[""],
                       env=OPTIONS)
    assert "SUMMARY" not in result.stderr and "runtime error" not in result.stderr
    assert tree.report("a.h5")["run"]["complete"]


@pytest.mark.parametrize("command, scenarios", [
    (SERIAL, "handlers,cancels,children,blocked"), (SERIAL, "main-exits"),
    (GNU_OPENMP, "plain,crowd"), (LLVM_OPENMP, "plain,crowd")])
def test_one_process_under_asan(tmp_path, build, command, scenarios):
    run_clean(named_tree("TEST_PREFIX_ASAN", tmp_path), "asan", build(command), scenarios)


@pytest.mark.parametrize("scenario", ["plain", "callbacks"])
def test_mpi_under_asan(tmp_path, build, scenario):
    run_clean(named_tree("TEST_PREFIX_ASAN", tmp_path), "asan", build(OPEN_MPI), scenario,
              launcher=TWO_RANKS)


def test_threads_under_tsan(tmp_path, build):
    run_clean(named_tree("TEST_PREFIX_TSAN", tmp_path), "tsan", build(SERIAL), "crowd")
