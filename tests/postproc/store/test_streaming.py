"""Tables are read in pieces. Where those end changes no figure, and hides no damage."""

import json
import random
import re

import h5py
import numpy
import pytest
from pytest import approx

from support.cluster import THREADS, cluster
from support.harness import call, row
from support.synthetic import Synthetic, table_array, write_arrays

FILTERS = {"compression": "gzip", "shuffle": True, "fletcher32": True}
LITTLE_MEMORY = ["prlimit", f"--data={100 << 20}"]
RANKS, LEAVES = 4, 150  # More rows in a rank than the reader checks at once.


def in_chunks(arrays, path, rows):
    with h5py.File(write_arrays(path, {}), "r+") as file:
        for table, array in arrays.items():
            file.create_dataset(table, data=array, chunks=(min(rows, len(array)),), **FILTERS)
    return path


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """Rank r spends (r + 1) × 10 ms in each leaf and the rest in MPI. Rank 1 has no samples."""
    run = Synthetic()
    leaves = [run.function(f"leaf{i}") for i in range(LEAVES)]
    for rank in range(RANKS):
        leaf_s = 0.01 * (rank + 1)
        run.rank(10, [dict(mpi_s=10 - LEAVES * leaf_s)])
        run.mpi_path("main", "exchange", call="MPI_Allreduce", time_s=10 - LEAVES * leaf_s,
                     rank=rank)
        for leaf in leaves * (rank != 1):
            run.path("main", "solve", leaf, cpu_s=leaf_s, rank=rank)
    return run.write(tmp_path_factory.mktemp("plain") / "run.h5")


@pytest.fixture
def arrays(plain):
    with h5py.File(plain) as file:
        return {table: data[()] for table, data in file.items()}


@pytest.mark.parametrize("rows", [1, 7, LEAVES, 200])
def test_figures_do_not_depend_on_the_chunks(headroom, plain, arrays, tmp_path, rows):
    report = headroom.report(in_chunks(arrays, tmp_path / "run.h5", rows))
    paths = {row["path"]: row["inclusive_s"] for row in report["call_paths"]}
    assert paths["main;solve"] == approx(LEAVES * (0.01 + 0.03 + 0.04))
    assert paths[f"main;solve;leaf{LEAVES - 1}"] == approx(0.08)
    assert report["mpi"][0]["time_s"] == approx(RANKS * 10 - LEAVES * 0.1)
    whole = headroom.report(plain)
    for key in "functions", "call_paths", "mpi_sites", "findings", "threads":
        assert report[key] == whole[key]


@pytest.mark.parametrize("table, row, column, value, cause", [
    ("samples", 449, "cpu_s", -1, "cpu_s in row 449 of /samples is negative"),
    ("samples", 308, "module", 9, "module in row 308 of /samples refers to nothing"),
    ("samples", 308, "rank", 0, "row 308 of /samples is out of order"),  # The first of a chunk.
    ("contexts", 140, "parent", 140, "parent in row 140 of /contexts refers to nothing"),
    ("path_times", 449, "context", LEAVES + 3, "context in row 449 of /path_times refers to"),
    ("path_times", 449, "time_s", 6, "by row 449 of /path_times, time_s is more time than")])
def test_every_row_is_checked(headroom, arrays, tmp_path, table, row, column, value, cause):
    arrays[table][column][row] = value
    assert cause in headroom("report", in_chunks(arrays, tmp_path / "run.h5", 7), status=2).stderr


@pytest.mark.parametrize("from_end", [1, 3, 6, 20])
def test_a_damaged_chunk_is_refused(headroom, arrays, tmp_path, from_end):
    path = in_chunks(arrays, tmp_path / "run.h5", 200)
    with h5py.File(path) as file:
        chunk = file["samples"].id.get_chunk_info(1)
    damaged = bytearray(path.read_bytes())
    damaged[chunk.byte_offset + chunk.size - from_end] ^= 4
    path.write_bytes(damaged)
    assert "/samples fails its checksum" in headroom("report", path, status=2).stderr


@pytest.fixture
def too_large(arrays, tmp_path):
    """Rank 0 has more samples than fit in LITTLE_MEMORY."""
    del arrays["samples"]
    path, rows, chunks = in_chunks(arrays, tmp_path / "run.h5", 200), 10_000, 400
    with h5py.File(path, "r+") as file:
        samples = table_array("samples", rows)
        data = file.create_dataset("samples", (rows * chunks,), samples.dtype, chunks=(rows,),
                                   compression_opts=1, **FILTERS)
        data[:rows] = samples
        _, stored = data.id.read_direct_chunk((0,))
        for chunk in range(1, chunks):
            data.id.write_direct_chunk((chunk * rows,), stored)
    return path


def test_a_rank_too_large_for_memory_gets_an_error(headroom, too_large):
    result = call([*LITTLE_MEMORY, headroom.command, "report", too_large], status=2)
    assert "more memory than there is" in result.stderr


def test_recover_checks_a_profile_without_holding_it(headroom, too_large):
    result = call([*LITTLE_MEMORY, headroom.command, "recover", too_large])
    assert "is already a profile" in result.stderr


def test_json_lists_the_outliers_of_very_many_threads(headroom, tmp_path):
    ranks, straggler = 2**17 // THREADS + 1, 20_000
    profile = cluster(tmp_path / "run.h5", ranks, straggler)
    view = ["report", profile, "--format", "json", "--view", "threads"]
    result = headroom(*view)
    brief = json.loads(result.stdout)
    listed = [(row["rank"], row["thread"]) for row in brief["threads"]]
    assert listed[:2] == [(0, 0), (0, 1)] and (straggler, 0) in listed and len(listed) < 20_000
    note = row(brief["notes"], section="threads", listed_rows=len(listed), all_rows=ranks * THREADS)
    assert f"Only {len(listed):,} of the {ranks * THREADS:,} rows" in note["text"]
    assert result.stderr == f"headroom: `threads` is abridged. {note['text']}\n"
    for every_row in ["--all"], ["--table", "threads"]:
        assert headroom(*view, *every_row).stdout.count('{"rank"') == ranks * THREADS


def test_json_has_twelve_significant_digits(headroom, arrays, tmp_path):
    chance = random.Random(1)
    times = [0.1, 1e-4, 9.99999999999e-5, 0.99999999999995, 99999999999.95, 123456789012.5,
             1.0000000000005, 0.125 + 2**-42, *(10 ** chance.uniform(-7, 14) for _ in range(2000))]
    arrays["threads"] = numpy.concatenate([arrays["threads"], table_array(
        "threads", len(times), rank=RANKS - 1, thread=1 + numpy.arange(len(times)),
        runnable_s=times)])
    text = headroom("report", write_arrays(tmp_path / "run.h5", arrays), "--format", "json",
                    "--table", "threads").stdout
    assert re.findall(r'"runnable_s": ([^,]*)', text)[RANKS:] == [
        f"{time:.0f}" if time.is_integer() else f"{time:.12g}" for time in times]
