"""A site's disk that is full, slow or gone costs a job only its profile."""

import pytest

from support.harness import call
from support.jobs import needs_root

pytestmark = needs_root


@pytest.fixture
def dead_disk(site, build):
    """Runs a job, for which the tree stops answering once a name in it matches."""
    def run(pattern, *command, **options):
        program = build("gcc -D_GNU_SOURCE dead_disk.c")
        result = site.run(*command, before=[program, site.tree, site.tree / pattern], status=None,
                          timeout=30, **options)
        if result.returncode == 77:
            pytest.skip("FUSE cannot be mounted here")
        assert result.returncode == 0, result.stderr
        return result
    return run


@pytest.mark.parametrize("pattern, seconds", [(".", 0), ("*/*/roll-*", 0.5)],
                         ids=["from the start", "while it runs"])
def test_an_mpi_job_ends_although_the_disk_never_answers(site, dead_disk, pattern, seconds):
    site.set_up("%u/a.h5", "disk_wait = 0.5 s")
    result = dead_disk(pattern, site.mpi, "finish", seconds, ranks=2)
    assert len(result.stdout.split()) == 2
    line, = result.stderr.splitlines()
    assert "is too slow, so the job goes on" in line


def test_so_does_a_program_on_its_own(site, dead_disk):
    site.set_up("%u/a.h5", "disk_wait = 0.3 s")
    result = dead_disk(".", site.openmp, 0)
    assert result.stdout == "done\n" and result.stderr.count("\n") == 1


def test_a_short_one_does_not_touch_the_disk(site, dead_disk):
    site.set_up("%u/a.h5", "shortest_run = 1 min", "disk_wait = 1 h", "quiet = yes")
    assert dead_disk(".", site.openmp, 0).stderr == ""


def test_a_profile_that_takes_too_long_to_write_stays_in_its_spool(site, headroom):
    site.set_up("%u/a.h5", "disk_wait = 1 s")
    kept = site.command.rename(site.folder / "kept")
    try:
        site.command.write_text("#!/bin/sh\nexec sleep 600\n")
        site.command.chmod(0o755)
        result = site.run(site.openmp, 0, timeout=30)
    finally:
        kept.rename(site.command)
    assert "longer than HEADROOM_DISK_WAIT allows; to finish the profile, run" in result.stderr
    headroom("recover", *site.tree.glob("*/*"))
    assert headroom.report(*site.files())["run"]["complete"]


def test_doctor_finds_a_tree_that_is_mounted_read_only(site):
    site.set_up()
    mount = f'mount --bind -o ro {site.tree} {site.tree} && exec "$@"'
    said = call(["unshare", "-m", "sh", "-c", mount, "sh", site.command, "doctor"], status=None)
    assert "this user cannot write there: Read-only file system" in said.stdout


def test_a_full_disk_costs_one_line(site):
    site.set_up()
    full = f'mount -t tmpfs -o nr_inodes=1 none {site.tree} && exec "$@"'
    result = site.run(site.mpi, "finish", 0, ranks=2,
                      before=["unshare", "-m", "sh", "-c", full, "sh"])
    line, = result.stderr.splitlines()
    assert len(result.stdout.split()) == 2 and "No space left on device" in line
