"""Files that are not sound profiles get a quick error that names the cause."""

import os
import random

import h5py
import numpy
import pytest

from support.harness import TESTS, call
from support.synthetic import Synthetic, table_array

FORMAT_1 = TESTS / "runtime/format/format-1.h5"


@pytest.fixture
def path(tmp_path):
    run = Synthetic()
    run.rank(window_s=2)
    run.write(tmp_path / "run.h5")
    return tmp_path / "run.h5"


@pytest.fixture
def refusal(headroom, path):
    def message():
        result = call(["prlimit", f"--as={2 << 30}", headroom.command, "report", path],
                      status=2, timeout=10)
        assert result.stdout == "" and result.stderr.count("\n") == 1
        assert str(path) in result.stderr
        return result.stderr
    return message


@pytest.mark.parametrize("keep, cause", [(0, "is empty"), (5, "is truncated"), (30, "is truncated"),
                                         (3000, "is truncated"), (-1, "is truncated")])
def test_cut_short(path, refusal, keep, cause):
    path.write_bytes(FORMAT_1.read_bytes()[:keep])
    assert cause in refusal()


def test_not_hdf5(path, refusal):
    path.write_text("rank,time\n0,1.5\n")
    assert "not an HDF5 file" in refusal()
    path.unlink()
    assert "No such file" in refusal()
    os.mkfifo(path)
    assert "pipe" in refusal()
    path.unlink()
    path.mkdir()
    assert "folder" in refusal()


@pytest.mark.parametrize("version, cause", [(None, "not a Headroom profile"), (2, "newer Headroom"),
                                            ("one", "damaged"), ([1, 1], "damaged")])
def test_other_formats(path, refusal, version, cause):
    with h5py.File(path, "r+") as file:
        del file.attrs["format_version"]
        if version:
            file.attrs["format_version"] = version
    assert cause in refusal()


@pytest.mark.parametrize("table, rows, cause", [
    ("threads", 2**25 + 1, "the limit is 33554432"), ("samples", 2**60, "the limit is"),
    ("phases", 2**31, "the limit is 2147483647"),
    # 100,000 ranks of 128 threads, each with a full table of samples, are within the limits.
    ("threads", 12_800_000, "does not hold"), ("samples", 12_800_000 * 3072, "does not hold"),
    ("samples", 5000, "does not hold")])
def test_absurd_sizes(path, refusal, table, rows, cause):
    with h5py.File(path, "r+") as file:
        file.pop(table, None)
        file.create_dataset(table, (rows,), table_array(table, 0).dtype, chunks=(100,))
    assert cause in refusal()


@pytest.mark.parametrize("replacement, cause", [
    (numpy.zeros(3), "not a table"), (numpy.zeros((2, 2), [("rank", "i4")]), "not a table"),
    (numpy.zeros(1, [("rank", "S4")]), "wrong type"),
    (numpy.zeros(1, [("rank", "i4"), ("thread", "i4")]), "/threads lacks the column team_member"),
    (table_array("threads", 1, useful_s=numpy.nan), "useful_s in row 0"),
    (h5py.ExternalLink("run.h5", "/ranks"), "cannot be opened")])
def test_wrong_tables(path, refusal, replacement, cause):
    with h5py.File(path, "r+") as file:
        del file["threads"]
        file["threads"] = replacement
    assert cause in refusal()


def test_columns_are_matched_by_name(headroom, path):
    before = headroom.report(path)
    with h5py.File(path, "r+") as file:
        old = file.pop("ranks")[...]
        columns = [(name, old.dtype[name].newbyteorder(">")) for name in reversed(old.dtype.names)]
        new = numpy.zeros(len(old), [("from_the_future", "f8"), *columns])
        for name in old.dtype.names:
            new[name] = old[name]
        file["ranks"] = new
        file["another_table"] = [1, 2, 3]
    assert headroom.report(path) == before


def test_a_flipped_bit_never_changes_a_number(headroom, path):
    sound = FORMAT_1.read_bytes()
    path.write_bytes(sound)
    expected = headroom("report", "--format", "json", path).stdout
    chance, refused = random.Random(1), 0
    for _ in range(40):
        damaged = bytearray(sound)
        damaged[chance.randrange(len(sound))] ^= 1 << chance.randrange(8)
        path.write_bytes(damaged)
        result = headroom("report", "--format", "json", path, status=None)
        assert (result.returncode, result.stdout) in [(0, expected), (2, "")]
        refused += result.returncode == 2
    assert refused > 20
