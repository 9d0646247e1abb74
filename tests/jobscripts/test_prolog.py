"""The site's TaskProlog: what it prints, and jobs on a real Slurm that know nothing of it."""

import json
import os
import shutil
import time

import pytest

from support.harness import PASSIVE, call, row
from support.jobs import table_array
from support.slurm import cluster

LOADER_OF_32_BITS = "/lib/ld-linux.so.2"


def prolog_of(site):
    return site.prefix / "share/headroom/site/task-prolog"


def preload_of(site):
    if not os.path.exists(LOADER_OF_32_BITS):
        return str(site.library)
    return f"{site.prefix}/lib/headroom/platforms/$PLATFORM/libheadroom.so"


@pytest.mark.parametrize("preload, disable, printed", [
    ("", "", "export LD_PRELOAD=OURS"),
    ("libm.so.6 libdl.so.2", "no", "export LD_PRELOAD=libm.so.6:libdl.so.2:OURS"),
    ("OURS:libm.so.6", "", "export LD_PRELOAD=libm.so.6:OURS"),
    ("/mine/libheadroom.so", "", ""),
    ("libm.so.6", " Yes", ""),
    ("libm.so.6:OURS", "1", "export LD_PRELOAD=libm.so.6"),
    ("OURS", "yes", "unset LD_PRELOAD")])
def test_a_users_preload_and_refusal_hold(site, preload, disable, printed):
    for ours in str(site.library), preload_of(site):
        env = {"LD_PRELOAD": preload.replace("OURS", ours), "HEADROOM_DISABLE": disable,
               "SLURM_PROCID": 1}
        out = call([prolog_of(site)], env=env).stdout
        assert out.strip().replace(preload_of(site), "OURS") == printed


@pytest.mark.skipif(not os.path.exists(LOADER_OF_32_BITS), reason="needs libc6-i386")
def test_a_32_bit_program_prints_as_before(site):
    """The C library is such a program. Some shell may have expanded the name on its way."""
    result = call(["/lib32/libc.so.6"], env={"LD_PRELOAD": preload_of(site)})
    assert result.stdout.startswith("GNU C Library") and result.stderr == ""
    expanded = preload_of(site).replace("$PLATFORM", "")
    assert call(["true"], env={"LD_PRELOAD": expanded}).stderr == ""


def test_a_heterogeneous_job_has_all_its_components(site):
    jobs = "7|7|100|400|cpu=4,mem=1G 8|7|100|400|cpu=2,mem=70M"
    script = f'timeout() {{ [ $4 = squeue ] && echo "{jobs}"; }}; . "$0"'
    result = call(["sh", "-c", script, prolog_of(site)], env={"SLURM_JOB_ID": 7})
    assert result.stdout.splitlines()[1:] == ["export HEADROOM_JOB=7:100:400:1094:6:"]


def test_without_the_library_it_does_nothing_and_succeeds(site, tmp_path):
    result = call([shutil.copy(prolog_of(site), tmp_path)])
    assert result.stdout == result.stderr == ""


@pytest.mark.parametrize("shell", [["sh"], ["bash", "--posix"]], ids=" ".join)
@pytest.mark.parametrize("resources, mebibytes", [
    ("cpu=1,mem=4000M,node=1", 4000), ("mem=2G,cpu=1,gres/gpu:MI250X=1", 2048),
    ("cpu=1,mem=1.50G", 1536), ("cpu=1,mem=3T,node=1", 3 << 20), ("cpu=1,gres/gpumem=8G", "")])
def test_memory_in_any_unit_whatever_the_users_shell_options(site, shell, resources, mebibytes):
    jobs = f"8|N/A|1|2|mem=1M 7|N/A|100|400|{resources}"
    script = f'timeout() {{ [ $4 = sinfo ] && echo 64 64 || echo "{jobs}"; false; }}; . "$0"'
    result = call([*shell, "-c", script, prolog_of(site)],
                  env={"SLURM_JOB_ID": 7, "SHELLOPTS": "errexit:nounset"})
    assert result.stdout.splitlines()[1:] == [f"export HEADROOM_JOB=7:100:400:{mebibytes}:1:64"]


@pytest.fixture(scope="module")
def jobs(site, tmp_path_factory):
    """The folder of the jobs' output, and each job's id. The site uses the example of a file."""
    site.set_up()
    example = (site.prefix / "share/headroom/site/headroom.conf").read_text()
    site.file.write_text(example.replace("/shared/headroom", str(site.tree)).replace("1 min", "0"))
    folder = tmp_path_factory.mktemp("jobs")
    (folder / "script").write_text(
        f"#!/bin/bash\nfor i in $(seq 50); do ls / | wc -l; done >/dev/null\n{site.openmp} 0\n"
        f"srun -n 1 {site.serial} 1.1\nHEADROOM_DISABLE=yes srun -n 1 {site.openmp} 0\n"
        "echo $LD_PRELOAD\n")
    with cluster(LS_TASK_PROLOG=prolog_of(site), LS_MEM_PER_CPU=100, LS_CPUS=4) as slurm:
        def submit(*arguments, env=None):
            return slurm.submit(*arguments, cwd=folder, env={**PASSIVE, **(env or {})})
        ids = {"mpi": submit("-A", "phys", "-t", 5, "-N", 2, "--ntasks-per-node=2", "--mem=150",
                             f"--wrap=srun --ntasks-per-node=1 -n 2 -c 1 {site.mpi} finish 0",
                             env={"SQUEUE_STATES": "PD", "SQUEUE_PARTITION": "other"}),
               "serial": submit("--export=NONE", f"--wrap={site.serial} 1.1"),
               "array": submit("--array=3-4", f"--wrap={site.openmp} 0"),
               "script": submit("script", env={"LD_PRELOAD": "libm.so.6"})}
        assert slurm.wait() == {"COMPLETED"}
    return folder, ids


def allocation_of(run):
    return run["job_cpus"], run["job_memory_bytes"], run["job_time_limit_s"]


def test_an_mpi_job_has_what_slurm_gave_it(site, jobs, headroom):
    profile, = site.tree.glob(f"*/????-??-??/{jobs[1]['mpi']}.0-mpi-*.h5")
    run = headroom.report(profile)["run"]
    user = call(["id", "-un"]).stdout.strip()
    assert profile.parents[1].name == user and (run["ranks"], run["complete"]) == (2, True)
    assert (run["user"], run["account"], run["partition"]) == (user, "phys", "local")
    assert allocation_of(run) == (4, 300 << 20, 300)
    job, = table_array(profile, "batch_job")
    assert (job["nodes"], job["step_nodes"], job["step_tasks"], job["step_cpus"]) == (2, 2, 2, 2)
    assert job["cpus_of_node"] == 4
    assert 0 <= time.time() - job["start_unix_s"] < 600


def test_a_serial_job_that_exports_nothing(site, jobs, headroom):
    profile, = site.tree.glob(f"*/*/{jobs[1]['serial']}.*")
    run = headroom.report(profile)["run"]
    assert run["elapsed_s"] >= 1.1 and run["program"].endswith("serial")
    assert allocation_of(run) == (1, 100 << 20, None)


def test_each_task_of_an_array(site, jobs):
    rows = [table_array(path, "batch_job")[0] for path in site.files()]
    tasks = [job for job in rows if job["array_job"].decode() == jobs[1]["array"]]
    assert sorted(job["array_task"] for job in tasks) == [b"3", b"4"]
    assert all(job["start_unix_s"] > 0 for job in tasks)


def test_a_script_prints_as_before_and_only_its_programs_are_profiled(site, jobs):
    folder, ids = jobs
    assert (folder / f"slurm-{ids['script']}.out").read_text().split() == [
        "done", "done", "done", f"libm.so.6:{preload_of(site)}"]
    profiles = sorted(site.tree.glob(f"*/*/{ids['script']}.*"))
    assert [path.name.split("-")[1] for path in profiles] == ["openmp", "serial"]
    assert len(site.files()) == 6
    assert not any("headroom:" in path.read_text() for path in folder.glob("slurm-*"))


def test_they_are_ranked_with_what_they_were_given(site, jobs, headroom):
    ranking = json.loads(headroom("jobs", "--no-index", "-f", "json", site.tree).stdout)
    assert len(ranking["jobs"]) == len(site.files()) and ranking["skipped"] == []
    mpi = row(ranking["jobs"], job=jobs[1]["mpi"], account="phys", given_bytes=300 << 20)
    assert mpi["given_cores"] in (2, 4)  # Slurm's CPUs are this machine's PUs.
    assert mpi["idle_core_hours"] == pytest.approx(
        (mpi["given_cores"] - 2) * mpi["elapsed_s"] / 3600)
    assert row(ranking["slurm_jobs"], job=jobs[1]["array"])["runs"] == 2
