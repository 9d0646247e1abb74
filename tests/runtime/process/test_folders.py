"""Missing folders, and a tree that users share."""

import json
import os
import re
import time

import pytest

from support.awkward import preloaded
from support.harness import MPIRUN, call
from support.jobs import names, needs_root, running, table_array, wait_until
from support.site import EVERYONE, STAFF, USERS, as_user


def test_ranks_agree_on_folders_that_they_have_to_make(site, headroom):
    preloaded(headroom, site.mpi, "finish", 0, launcher=[*MPIRUN, "-n", 2],
              env={"HEADROOM_OUTPUT": "new/%Y/%j/%p-%t/%e.h5"})
    profile, = (path for path in headroom.folder.rglob("*") if not path.is_dir())
    assert profile.name == "mpi.h5" and len(table_array(profile, "ranks")) == 2
    assert len(list(headroom.folder.rglob("*"))) == 5


def test_ranks_on_both_sides_of_midnight_share_a_profile(site):
    """Their time zones put rank 0 before it, and rank 1, for the next minute, after it."""
    site.set_up("%u/%F/a.h5")
    past = int(time.time()) % 86400
    zone = f"UTC+{past // 3600}:{past // 60 % 60}:{past % 60}"
    script = f'[ $OMPI_COMM_WORLD_RANK = 0 ] && export TZ=UTC+24 || export TZ={zone}; exec "$@"'
    site.run("sh", "-c", script, "sh", site.mpi, "finish", 0, ranks=2)
    profile, = site.files()
    assert len(table_array(profile, "ranks")) == 2


def test_no_variable_leads_out_of_the_tree(site):
    site.set_up("%u/%a/%j/%s-%e.h5")
    site.run("bash", "-c", f'exec -a ".." {site.openmp} 0', env={
        "SLURM_JOB_USER": "..", "SLURM_JOB_ACCOUNT": "../../x", "SLURM_JOB_ID": ".",
        "SLURM_STEP_ID": "/a\n"})
    assert site.names() == ["__/.._.._x/_/_a_-__.h5"]


def can(user, *command):
    return call([*as_user(user), *command], cwd="/", status=None).returncode == 0


def assert_private(site, path, owner):
    assert path.stat().st_uid == USERS[owner]
    assert can(owner, "cat", path) and can("carol", "cat", path)
    for other in {"alice", "bob", "mallory"} - {owner}:
        assert not can(other, "cat", path) and not can(other, "rm", "-f", path)
        top = site.tree / path.relative_to(site.tree).parts[0]
        assert top.stat().st_uid == 0 or not can(other, "mv", top, site.tree / "taken")


@pytest.fixture
def shared(site):
    def set_up(output):
        site.set_up(output, "quiet = yes")
        os.chown(site.tree, 0, STAFF)
    return set_up


@needs_root
@pytest.mark.parametrize("output, expected", [
    ("%u/%Y/a.h5", ["alice/YEAR/a.h5", "bob/YEAR/a.h5"]),
    ("%Y/%u/a.h5", ["YEAR/alice/a.h5", "YEAR.bob/bob/a.h5"]),
    ("a.h5", ["alice/a.h5", "bob/a.h5"])])
def test_only_the_owner_and_the_staff_can_read_whatever_the_umask(site, shared, output, expected):
    shared(output)
    for user, umask in ("alice", "000"), ("bob", "077"):
        assert site.run(site.openmp, 0, before=as_user(user, umask)).stderr == ""
    assert [re.sub(r"\d{4}", "YEAR", name) for name in site.names()] == expected
    for path, owner in zip(site.files(), ["alice", "bob"]):
        assert_private(site, path, owner)
        assert table_array(path, "run")["user"][0].decode() == owner


@needs_root
def test_names_that_another_user_took_first_are_passed_over(site, shared):
    shared("%u/a.h5")
    assert can("mallory", "sh", "-c", f"cd {site.tree} && mkdir -m 1777 alice trap && "
               "ln -s trap alice.alice && touch bob")
    site.run(site.mpi, "finish", 0, ranks=2, before=as_user("alice"))
    site.run(site.openmp, 0, before=as_user("bob"))
    assert names(site.tree / "alice") == names(site.tree / "trap") == []
    alices, = site.tree.glob("alice.alice.*/*")
    assert len(table_array(alices, "ranks")) == 2
    assert_private(site, alices, "alice")
    assert_private(site, site.tree / "bob.bob/a.h5", "bob")


@needs_root
@pytest.mark.parametrize("mode", [0o2775, 0o777], ids=oct)
def test_a_folder_of_the_users_that_another_could_have_moved_there(site, shared, mode):
    shared("%u/a.h5")
    planted = site.tree / "alice"
    planted.mkdir()
    os.chown(planted, USERS["alice"], EVERYONE)
    planted.chmod(mode)
    site.run(site.openmp, 0, before=as_user("alice"))
    assert site.names() == ["alice.alice/a.h5"]
    assert_private(site, site.files()[0], "alice")


@needs_root
def test_the_sites_own_folder_for_a_day_is_shared(site, shared):
    shared("day/%a/%u/a.h5")
    (site.tree / "day/none").mkdir(parents=True)
    for folder in site.tree / "day", site.tree / "day/none":
        folder.chmod(0o3773)
    site.run(site.openmp, 0, before=as_user("alice"))
    assert site.names() == ["day/none/alice/a.h5"]
    assert_private(site, site.files()[0], "alice")


@needs_root
def test_the_staff_alone_can_read_the_spool_of_a_killed_job(site, shared):
    shared("%u/a.h5")
    site.run(site.mpi, "abort", 0, ranks=2, before=as_user("alice", "077"), status=3)
    spool, = (site.tree / "alice").iterdir()
    assert can("carol", site.command, "report", spool) and not can("bob", "ls", spool)
    call([*as_user("alice", "077"), site.command, "recover", spool], cwd="/")
    assert_private(site, site.tree / "alice/a.h5", "alice")


@needs_root
def test_the_staff_sees_a_job_run_where_proc_hides_other_users(site, shared):
    shared("%u/a.h5")

    def kinds(*before):
        listed = call([*before, *as_user("carol"), site.command, "jobs", "--no-index", "-f", "json",
                       site.tree], cwd="/", status=None).stdout
        return listed and [file["kind"] for file in json.loads(listed)["skipped"]]

    with running([*as_user("alice"), "env", f"LD_PRELOAD={site.library}", site.openmp, 60], "/",
                 env={"HEADROOM_SAVE_INTERVAL": 0.1}):
        wait_until(lambda: kinds() == ["running"])
        hide = 'mount -t proc -o hidepid=2 proc /proc && exec "$@"'
        assert kinds("unshare", "-m", "sh", "-c", hide, "sh") == ["running"]


@needs_root
def test_without_a_group_for_the_staff_the_users_own_gets_nothing(site):
    site.set_up("%u/a.h5")
    call(["chmod", "g-s", site.tree])
    site.run(site.openmp, 0, before=as_user("alice", "000"))
    assert not can("bob", "cat", site.files()[0])
