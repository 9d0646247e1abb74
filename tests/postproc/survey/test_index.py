"""The index of `headroom jobs` saves reading, and never changes an answer."""

import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support.harness import call
from support.jobs import needs_root
from support.site_profiles import job


@pytest.fixture
def filled(tree):
    for number in range(3):
        tree.add(f"{number}.h5", job([1, 0.5], job=str(number), cpus=4 + number))
    (tree.folder / "bad.h5").write_text("no")
    return tree


def reading(tree, *arguments, **options):
    """How many files a call read, and all else that it says."""
    result = tree.json(*arguments, **options)
    del result["totals"]["files_indexed"]
    return result["totals"].pop("files_read"), result


def test_only_new_and_changed_files_are_read(filled):
    read, first = reading(filled)
    assert read == 4 and reading(filled) == (0, first) and reading(filled, "--no-index")[0] == 4
    assert [path.stat().st_mode & 0o777 for path in (filled.index, filled.index.parent)] == [
        0o600, 0o700]

    before = (filled.folder / "0.h5").stat()
    filled.add("0.h5", job([1, 0.25], job="0", cpus=4))
    os.utime(filled.folder / "0.h5", ns=(before.st_atime_ns, before.st_mtime_ns))
    filled.add("deep/new.h5", job(job="9"))
    (filled.folder / "1.h5").unlink()
    assert reading(filled) == (2, reading(filled, "--no-index")[1])
    with closing(sqlite3.connect(filled.index)) as database:
        assert database.execute("SELECT count(*) FROM answers").fetchone() == (4,)


def test_another_analysis_reads_again(filled, tmp_path):
    reading(filled)
    assert reading(filled, env={"HEADROOM_NETWORK": "1us,1GB/s"})[0] == 4
    assert reading(filled)[0] == 4
    (tmp_path / "data/headroom/machines").mkdir(parents=True)
    (tmp_path / "data/headroom/machines/a.ini").write_text("[node]\n")
    assert reading(filled, env={"XDG_DATA_HOME": tmp_path / "data"})[0] == 4
    assert reading(filled)[0] == 4
    filled.headroom.command = shutil.copy2(filled.headroom.command, tmp_path / "headroom")
    assert reading(filled)[0] == 0
    with open(filled.headroom.command, "ab") as program:
        program.write(b"newer")
    assert reading(filled)[0] == 4


@pytest.mark.parametrize("start", [0, 200, 4096, 8000, 8192])
def test_a_damaged_index_is_made_again(filled, start):
    _, expected = reading(filled)
    with filled.index.open("r+b") as index:
        index.seek(start)
        index.write(b"\x55" * (100 if start == 8000 else 4000))
    assert [reading(filled)[1] for _ in range(2)] == [expected] * 2
    assert reading(filled) == (0, expected)


def test_an_index_that_cannot_be_used_is_no_obstacle(filled, tmp_path):
    _, expected = reading(filled, "--no-index")
    (tmp_path / "link").symlink_to("target")
    profile = (filled.folder / "0.h5").read_bytes()
    for index in "site/0.h5", "site/0.h5/below", "link", "site":
        assert reading(filled, "--index", index) == (4, expected)
    assert "it is some other file" in filled.run("--index", "site/0.h5").stderr
    assert (filled.folder / "0.h5").read_bytes() == profile and not (tmp_path / "target").exists()
    limited = call(["prlimit", "--fsize=4096", filled.headroom.command, "jobs", "site"],
                   cwd=tmp_path, env=filled.environment)
    assert "3 runs" in limited.stdout and "index" in limited.stderr


@needs_root
def test_another_users_index_is_not_used(filled):
    reading(filled)
    os.chown(filled.index, 12345, 12345)
    assert "belongs to another user" in filled.run().stderr and reading(filled)[0] == 4


def test_several_callers_at_once(filled):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: filled.run(), range(4)))
    assert {(result.stdout, result.stderr) for result in results} == {(filled.run().stdout, "")}
    assert reading(filled)[0] == 0
