"""What a site's file of defaults leaves out, takes in and says."""

import json
import re
import sys

import pytest

from support.awkward import GENTLE
from support.harness import call, row
from support.jobs import names, table_array


def test_a_variable_overrides_the_file_and_the_profile_records_both(site):
    site.set_up("%a/%e.h5", "Name = site's", "comment = 'no. #1'  # a note", "quiet = yes")
    result = site.run(site.openmp, 0, env={"HEADROOM_NAME": "mine", "SLURM_JOB_ACCOUNT": "phys"})
    assert (result.stdout, result.stderr, site.names()) == ("done\n", "", ["phys/openmp.h5"])
    run, = table_array(site.files()[0], "run")
    assert (run["name"], run["comment"], run["account"]) == (b"mine", b"no. #1", b"phys")
    settings = dict(table_array(site.files()[0], "settings").tolist())
    assert (settings[b"HEADROOM_NAME"], settings[b"HEADROOM_QUIET"]) == (b"mine", b"yes")


def test_a_bad_line_is_named_once_for_a_job_and_by_doctor(site):
    site.set_up("%u/a.h5", "quiet = yes", "shortest_run = soon", "sample_rate = 100")
    message = f"{site.file}:3: SHORTEST_RUN = soon is ignored: it takes a time such as 30 s"
    line, = site.run(site.mpi, "finish", 0, ranks=2).stderr.splitlines()
    assert message in line and len(site.files()) == 1
    checks = json.loads(call([site.command, "doctor", "--format", "json"],
                             env={"HEADROOM_SAMPLE_RATE": 50}).stdout)["checks"]
    assert message in row(checks, topic="Settings")["text"]
    assert row(checks, topic="HEADROOM_QUIET")["text"] == "yes (line 2 of the site's file)"
    rate = row(checks, topic="HEADROOM_SAMPLE_RATE")
    assert rate["text"] == "50 (the variable, in place of line 4)"
    assert row(checks, topic="Site's tree")["status"] == "ok"


@pytest.mark.parametrize("line, kept", [
    ("skip_programs = other, open*", 0), ("skip_programs = /tmp/site-*/openmp", 0),
    ("skip_programs = open, /opt/*", 1), ("skip_users = bob al*", 0), ("skip_users = bob", 1)])
def test_programs_and_users_are_left_out(site, line, kept):
    site.set_up("%u/a.h5", "quiet = yes", line)
    result = site.run(site.openmp, 0, env={"SLURM_JOB_USER": "alice"})
    assert (result.stdout, result.stderr, site.names()) == ("done\n", "", ["alice/a.h5"] * kept)


def test_a_folder_is_left_out_by_either_name_of_a_link(site, tmp_path):
    (tmp_path / "apps").symlink_to(site.folder)
    for folder in tmp_path / "apps", site.folder:
        site.set_up("%u/a.h5", f"skip_programs = {folder}/")
        assert site.run(tmp_path / "apps/openmp", 0).stderr == "" and site.files() == []


@pytest.mark.parametrize("wait", ["", "disk_wait = 0"])
def test_a_short_run_leaves_nothing_and_says_why(site, wait):
    site.set_up("%u/a.h5", "shortest_run = 10 min", wait)
    said = "headroom: no profile: the run was shorter than HEADROOM_SHORTEST_RUN, which is 10 min\n"
    assert site.run(site.openmp, 0).stderr == said and names(site.tree) == []
    assert site.run(site.mpi, "finish", 0, ranks=2).stderr == said and site.files() == []


def test_a_run_that_is_long_enough_is_whole(site, headroom):
    site.set_up("%u/a.h5", "shortest_run = 0.2")
    assert "headroom report" in site.run(site.openmp, 0.25).stderr
    profile, = site.files()
    assert headroom.report(profile)["run"]["elapsed_s"] >= 0.25
    assert len(table_array(profile, "nodes")) == 1


def test_headroom_run_gets_its_profile_whatever_the_site_leaves_out(site, headroom):
    site.set_up("%u/a.h5", "shortest_run = 1 h", "quiet = yes", "skip_programs = *", "name = site")
    result = call([site.command, "run", site.openmp, 0], cwd=headroom.folder,
                  env={**GENTLE, "LD_PRELOAD": headroom.library})
    profile, = headroom.folder.iterdir()
    assert result.stderr.count("headroom report") == 1 and site.files() == []
    assert table_array(profile, "run")["name"] == b"site"


def test_serial_programs_but_no_commands_wrappers_or_brief_ones(site):
    site.set_up("%u/%e.h5", "serial = yes", "quiet = yes")
    script = (f"sleep 1.1 & {site.serial} 1.1 & {site.serial} 0 'sleep 1.1' & "
              f"for i in 1 2 3; do {site.serial} 0; ls /; done >/dev/null; wait")
    result = site.run("bash", "-c", script)
    assert (result.stdout, result.stderr) == ("done\ndone\n", "")
    profile, = site.files()
    assert table_array(profile, "run")["command"][0].endswith(b"serial 1.1")


def test_a_program_whose_forked_workers_do_the_work_is_kept(site):
    site.set_up("%u/%e.h5", "serial = yes", "quiet = yes")
    site.run(sys.executable, "-S", "-c", """import os, time
if os.fork() == 0:
    while time.process_time() < 0.3:
        pass
    os._exit(0)
time.sleep(1)
os.wait()""")
    profile, = site.files()
    assert table_array(profile, "ranks")["children_cpu_s"][0] > 0.25


def test_a_system_command_does_not_even_look_for_the_file(site):
    site.set_up("%u/%e.h5", "serial = yes")
    trace = call(["strace", "-E", f"LD_PRELOAD={site.library}", "/bin/true"]).stderr
    assert "libheadroom.so" in trace and not re.search(r"headroom\.conf|clone3?\(", trace)
