"""Whatever lies in a tree of profiles is listed, and does not stop `headroom jobs`."""

import os
import random
import shutil

import h5py

from support.harness import TESTS, call
from support.jobs import needs_root, running, wait_until
from support.site_profiles import job

FORMAT_1 = TESTS / "runtime/format/format-1.h5"


def left_out(result):
    return {os.path.basename(file["file"]): (file["kind"], file["reason"])
            for file in result["skipped"]}


def test_files_that_are_no_profiles(tree, tmp_path):
    tree.add("any name", job())
    tree.add(".headroom-draft", job(job="1"))
    tree.add("counted.h5", job(kind="count", job="2"))
    (tree.folder / "output.txt").write_text("not listed")
    (tree.folder / "cut.h5").write_bytes(FORMAT_1.read_bytes()[:3000])
    os.mkfifo(tree.folder / "pipe.h5")
    (tmp_path / "secret").mkdir()
    secret = job(job="3").write(tmp_path / "secret/run.h5")
    (tree.folder / "link.h5").symlink_to(secret)
    (tree.folder / "folder").symlink_to(secret.parent)
    with h5py.File(tree.add("external.h5", job()), "a") as file:
        del file["ranks"]
        file["ranks"] = h5py.ExternalLink(secret, "ranks")
    spool = next(FORMAT_1.parent.glob("*.spool-*"))
    (tree.folder / spool.name).mkdir()
    (tree.folder / spool.name / "node-node1").symlink_to(spool / "node-node1")
    result = tree.json()
    assert [run["file"] for run in result["jobs"]] == ["site/any name"]
    assert {name: kind for name, (kind, _) in left_out(result).items()} == {
        "counted.h5": "other", "cut.h5": "damaged", "pipe.h5": "other", "link.h5": "other",
        "folder": "other", "external.h5": "damaged", spool.name: "unreadable"}
    assert left_out(result)["cut.h5"][1] == "It is truncated: it ends after 3000 bytes"
    assert "7 files left out" in tree.run("-f", "csv").stderr


@needs_root
def test_unreadable_files_and_other_peoples_links(tree, tmp_path):
    tree.add("good.h5", job())
    tree.add("private.h5", job(job="1")).chmod(0)
    tree.add("closed/run.h5", job(job="2")).parent.chmod(0)
    (tmp_path / "theirs").symlink_to(job(job="3").write(tmp_path / "elsewhere.h5"))
    os.lchown(tmp_path / "theirs", 12345, 12345)
    (tmp_path / "ours").symlink_to("site")
    text = call(["setpriv", "--bounding-set=-dac_override,-dac_read_search", tree.headroom.command,
                 "jobs", "--no-index", "ours", "theirs"], cwd=tmp_path).stdout
    assert "1 run on" in text and "2 unreadable, 1 other" in text
    assert text.count("Permission denied") == 2 and "symbolic link" in text


def test_files_that_crash_or_hang_the_library(tree, build):
    """A stand-in makes the library's reads of certain files fail in those ways."""
    for name in "a", "crashes", "spins", "sticks", "z":
        tree.add(f"{name}.h5", job(job=name))
    faulty = {"LD_PRELOAD": build("gcc -D_GNU_SOURCE -shared -fPIC bad_reads.c", "bad_reads.so"),
              "ASAN_OPTIONS": "verify_asan_link_order=0:handle_segv=0"}
    result = tree.json("--timeout", 0.3, env=faulty)
    assert [run["job"] for run in result["jobs"]] == ["a", "z"]
    reasons = left_out(result)
    assert "crashed" in reasons["crashes.h5"][1] and "300 ms of CPU" in reasons["spins.h5"][1]
    assert reasons["sticks.h5"] == ("unreadable", "Reading it had not ended after 3.00 s")
    assert sorted(left_out(tree.json())) == ["crashes.h5", "spins.h5"]
    assert sorted(left_out(tree.json("--timeout", 10))) == ["crashes.h5"]


def test_every_randomly_damaged_file_is_accounted_for(tree):
    dice = random.Random(1)
    sound = tree.add("sound.h5", job([1, 0.5], cpus=4, start=0)).read_bytes()
    for number in range(100):
        damaged = bytearray(sound)
        for _ in range(dice.choice([1, 4, 30])):
            damaged[dice.randrange(len(damaged))] = dice.randrange(256)
        (tree.folder / f"{number}.h5").write_bytes(damaged)
    result = tree.json("--timeout", 1)
    assert len(result["jobs"]) + len(result["skipped"]) == 101 and len(result["skipped"]) > 10
    assert [run["lost_core_hours"] for run in result["jobs"] if "sound" in run["file"]] == [2.5]


def test_a_running_job_is_listed_and_once_killed_is_ranked(tree, tmp_path):
    program = shutil.copy("/bin/sleep", tmp_path / "sleeper")
    with running([*tree.headroom.launcher(tree.folder / "run.h5"), program, 60], tmp_path):
        wait_until(lambda: list(tree.folder.glob("*.spool-*/node-*"))
                   and [kind for kind, _ in left_out(tree.json()).values()] == ["running"])
        wait_until(lambda: tree.headroom.report("site/run.h5")["run"]["elapsed_s"] > 0)
    report = tree.headroom.report("site/run.h5")
    os.remove(program)
    os.mkfifo(program)
    [run] = tree.json()["jobs"]
    assert (run["finding"], run["program"], run["elapsed_s"]) == (
        "incomplete", "sleeper", report["run"]["elapsed_s"])
    assert tree.json()["totals"]["files_read"] == 0
