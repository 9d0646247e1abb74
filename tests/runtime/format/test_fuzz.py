"""Fuzzes the readers from files that Headroom has written. TEST_FUZZ_S=600 does it at length."""

import os
import random
import shlex
import shutil
import time

import h5py
import pytest

from support.harness import MPIRUN, PASSIVE, ROOT, TESTS, call
from support.jobs import POLITE, ending

COMMON = ["error", "heap_malloc", "profile", "schema", "sort", "validate", "validate_times"]
SOURCES = {"profile": ["hdf5/file_read", "hdf5/file_chunks", "hdf5/file_layout", "hdf5/library",
                       "required"],
           "spool": ["spool_read", "changes_read", "description", "unpack"]}
RUNS = {"profile": 80, "spool": 500}


def seed_profile(headroom, build, corpus):
    headroom.profile(ending(build), "finish", 0, ranks=2).rename(corpus / "fresh")
    shutil.copy(TESTS / "runtime/format/format-1.h5", corpus)


def seed_spool(headroom, build, corpus):
    call([*MPIRUN, "-n", 2, headroom.command, "run", "-o", "a.h5", ending(build), "abort", 0.3],
         cwd=headroom.folder, env={**POLITE, "HEADROOM_SAVE_INTERVAL": 0.1}, status=3)
    node_file, = headroom.folder.glob("a.h5.spool-*/node-*")
    node_file.rename(corpus / "fresh")
    packed, = TESTS.glob("runtime/format/format-packed.h5.spool-*/node-*")
    shutil.copy(packed, corpus / "packed")


@pytest.mark.parametrize("reader, seed", [("profile", seed_profile), ("spool", seed_spool)])
def test_reader(headroom, build, reader, seed):
    sources = " ".join(f"{ROOT}/runtime/format/{name}.c" for name in COMMON + SOURCES[reader])
    hdf5 = call(["pkg-config", "--cflags", "--libs", "hdf5-serial", "zlib"]).stdout
    fuzzer = build(f"clang -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all "
                   f"-D_GNU_SOURCE -DHR_VERSION='\"0\"' -I{ROOT} ../fuzz/fuzz_{reader}.c "
                   f"{sources} {hdf5}")
    corpus = headroom.folder / "corpus"
    corpus.mkdir()
    seed(headroom, build, corpus)
    seconds = int(os.environ.get("TEST_FUZZ_S", 0))
    length = f"-max_total_time={seconds}" if seconds else f"-runs={RUNS[reader]}"
    # Where the tests have built a sanitized reader, it makes the reports.
    command = os.environ.get("TEST_PREFIX_POSTPROC", str(headroom.prefix)) + "/bin/headroom"
    report = (f"cksum <input.h5 >>reported && G_DEBUG=fatal-criticals {shlex.quote(command)} "
              "report --format html input.h5 >page.html")
    # HDF5 leaks an object header whose checksum is wrong. Our own leaks show at the exit.
    (headroom.folder / "known").write_text("leak:libhdf5\n")
    result = call([fuzzer, corpus, length, "-seed=1", "-timeout=10", "-detect_leaks=0",
                   "-max_len=1000000", "-mutate_depth=2"],
                  cwd=headroom.folder, timeout=seconds + 120,
                  env={"LSAN_OPTIONS": "suppressions=known", "FUZZ_REPORT": report})
    assert "Done " in result.stderr
    if reader == "profile":
        assert len(set((headroom.folder / "reported").read_text().splitlines())) >= 4


EXTREMES = {"i": [-1, 0, 1, 2, 7, 65535, 2**31 - 1], "u": [0, 1, 255],
            "f": [0, 1e-300, 1e-9, 1, 1e9, 1e29, float("nan")], "S": [b"", b"\xff", b"%", b"-"]}


def distort(profile, chance):
    """Put extreme values in a few cells, columns or tables, with checksums that hold."""
    with h5py.File(profile, "r+") as file:
        for name in chance.sample(sorted(file), 3):
            rows = file[name][...]
            column = rows[chance.choice(rows.dtype.names)]
            where = chance.choice([chance.randrange(len(rows)), slice(None)])
            column[where] = chance.choice(EXTREMES[column.dtype.kind])
            file[name][...] = rows
            if chance.random() < 0.1:
                del file[name]


def test_reports_cope_with_whatever_the_reader_accepts(headroom, build):
    program = build("mpicc.openmpi -g -fopenmp -DWITH_MPI parallel.c", "parallel")
    sound = headroom.profile(program, "thread-skew", "0.2,0.4", ranks=2, threads=2, env=PASSIVE)
    end = time.monotonic() + int(os.environ.get("TEST_FUZZ_S", 0))
    statuses = []
    while len(statuses) < 16 or time.monotonic() < end:
        seed = len(statuses)
        distort(shutil.copy(sound, headroom.folder / "a.h5"), random.Random(seed))
        result = headroom("report", "--format", ["text", "html"][seed % 2], "a.h5", status=None,
                          env={"G_DEBUG": "fatal-criticals"}, timeout=20)
        assert result.returncode in (0, 2), f"seed {seed}: {result.stderr}"
        statuses.append(result.returncode)
    assert 0 in statuses
