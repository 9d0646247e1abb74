"""Each installed job script, edited at the top as a user would and submitted to a real Slurm."""

import re
import shlex
import shutil

import pytest
from pytest import approx

from support.harness import PASSIVE, TESTS, call, row
from support.jobs import wait_until
from support.sets import document

HYBRID = "mpicc.openmpi -O2 -g -fopenmp -DWITH_MPI parallel.c"
AWKWARD = "a=b 'c' \"d\" <é> $e;\n*"


class Jobs:
    def __init__(self, slurm, headroom):
        self.slurm, self.headroom = slurm, headroom
        self.folder = headroom.folder
        self.has_no_task_count = False

    def submit(self, template, options=None, settings=None, before=(), after=()):
        """Copy a template, change its #SBATCH `options` and its `settings`, and submit it."""
        text = (self.headroom.prefix / "share/headroom/jobscripts" / template).read_text()
        top, dashes, rest = text.partition("\n# ---")
        edits = {f"#SBATCH --{name}": value for name, value in (options or {}).items()}
        for name, value in {**edits, **(settings or {})}.items():
            value = f"({shlex.join(map(str, value))})" if isinstance(value, list) else value
            top, found = re.subn(f"(?m)^{name}=.*", lambda _: f"{name}={value}", top)
            assert found == 1, f"{template} has no {name}"
        # As in Slurm 23.02 before 23.02.5, which does not derive these from --ntasks-per-node.
        early_slurm = "\nunset SLURM_NTASKS SLURM_NPROCS" if self.has_no_task_count else ""
        (self.folder / template).write_text(top + early_slurm + dashes + rest)
        path = f"{self.headroom.command.parent}:/usr/bin:/bin"
        # mpirun gives both nodes, which are one machine, the same files for shared memory.
        return self.slurm.submit(*before, template, *after, cwd=self.folder,
                                 env={**PASSIVE, "PATH": path, "OMPI_MCA_btl": "self,tcp"})

    def output(self, job):
        states = self.slurm.wait(job)
        text = "".join(path.read_text() for path in sorted(self.folder.glob("slurm-*.out")))
        logs = "".join(path.read_text() for path in self.folder.glob("**/ranks*.log"))
        assert states == {"COMPLETED"}, text + logs
        return text


@pytest.fixture
def jobs(slurm, headroom):
    return Jobs(slurm, headroom)


@pytest.fixture
def program(build, tmp_path):
    """A short hybrid program whose name and last argument would break careless quoting."""
    shutil.copy(build(HYBRID), tmp_path / AWKWARD)
    return [f"./{AWKWARD}", "thread-skew", "0.5", AWKWARD]


def assert_each_thread_has_its_own_core(report):
    for rank in range(report["run"]["ranks"]):
        bindings = [r["binding"] for r in report["thread_placement"] if r["rank"] == rank]
        assert all(binding.isdigit() for binding in bindings)
        assert len(set(bindings)) == len(bindings)


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_hybrid_on_two_nodes(jobs, headroom, program, launcher):
    jobs.has_no_task_count = launcher == "srun"
    job = jobs.submit("hybrid.sbatch", {"ntasks-per-node": 1, "cpus-per-task": 2},
                      {"program": program, "launcher": launcher})
    assert "Parallel efficiency" in jobs.output(job)
    report = headroom.report(jobs.folder / f"headroom-{job}.h5")
    assert (report["run"]["ranks"], report["run"]["threads"], report["run"]["job"]) == (2, 4, job)
    assert report["run"]["nodes"] == 2
    assert shlex.split(report["run"]["command"])[1:] == program[1:]
    assert_each_thread_has_its_own_core(report)
    assert len(list(jobs.folder.glob("*.h5*"))) == 1


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_thread_sweep(jobs, headroom, program, launcher):
    jobs.has_no_task_count = launcher == "srun"
    job = jobs.submit("thread-sweep.sbatch", {"cpus-per-task": 2},
                      {"program": program, "threads": "1,2", "repeats": 1, "launcher": launcher,
                       "results": "'my results'"})
    assert "Strong scaling" in jobs.output(job)
    points = document(headroom, "scaling", "my results")["points"]
    assert [point["layout"] for point in points] == ["1x1", "1x2"]
    report = headroom.report(jobs.folder / "my results/ranks1-threads2-run1.h5")
    assert shlex.split(report["run"]["command"])[1:] == program[1:]
    assert_each_thread_has_its_own_core(report)


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_layouts_on_two_nodes(jobs, headroom, program, launcher):
    jobs.has_no_task_count = launcher == "srun"
    job = jobs.submit("layouts.sbatch", {"ntasks-per-node": 2},
                      {"program": program, "threads": "1,2", "repeats": 1, "launcher": launcher})
    assert "Use the layout" in jobs.output(job)
    points = document(headroom, "scaling", "layouts")["points"]
    assert [point["layout"] for point in points] == ["4x1", "2x2"]
    report = headroom.report("layouts/ranks2-threads2-run1.h5")
    assert report["run"]["nodes"] == 2
    assert_each_thread_has_its_own_core(report)


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_array_with_a_dependent_analysis(jobs, program, launcher):
    jobs.has_no_task_count = launcher == "srun"
    array = jobs.submit("array.sbatch", {"array": "1,2", "cpus-per-task": 2},
                        {"program": program, "repeats": 1, "launcher": launcher})
    analysis = jobs.submit("array-analysis.sbatch", before=[f"--dependency=afterany:{array}"],
                           after=[f"array-{array}"])
    assert re.search(r"\n +1x1 .*\n +1x2 ", jobs.output(analysis))
    assert jobs.slurm.states(array) == {"COMPLETED"}
    assert "1x2" in (jobs.folder / f"array-{array}/scaling.html").read_text()


def test_a_tuning_on_two_nodes_is_cancelled_and_resumed(jobs):
    """Ranks on n2 are slow unless they have two threads."""
    script = ('echo $SLURMD_NODENAME $OMP_NUM_THREADS; '
              '[ $SLURMD_NODENAME != n2 -o $OMP_NUM_THREADS = 2 ] || sleep 0.4')
    (jobs.folder / "headroom").mkdir()
    unwanted = ["keep-memory", "huge-pages", "jemalloc", "tcmalloc", "mimalloc", "openblas-serial"]
    (jobs.folder / "headroom/candidates.txt").write_text(" off\n".join([*unwanted, ""]))

    def submit():
        return jobs.submit("tune.sbatch", {"ntasks-per-node": 2},
                           {"program": ["sh", "-c", script], "threads": "1,2",
                            "check": "'grep -q \"n2 $OMP_NUM_THREADS\"'"},
                           before=[f"--export=ALL,XDG_CONFIG_HOME={jobs.folder}"])

    first, journal = submit(), jobs.folder / "tuning/runs.tsv"
    wait_until(lambda: journal.exists() and "screen" in journal.read_text(), pause=0.02)
    jobs.slurm("scancel", first)
    assert jobs.slurm.wait(first) == {"CANCELLED"}
    output = jobs.output(submit())
    assert "Resuming after" in output and "failed" not in journal.read_text().partition("\n")[2]
    assert "srun --ntasks=2 --cpus-per-task=2" in (jobs.folder / "tuning/tuned.sh").read_text()


def test_a_sweep_in_an_allocation_goes_past_a_point_too_large(jobs, headroom, program):
    done = jobs.slurm("salloc", "--nodes=2", "--ntasks-per-node=2", headroom.command, "sweep",
                      "--ranks", "1,3,5", "-o", "out", "--", *program, cwd=jobs.folder, status=1)
    assert "1 of 3 runs failed" in done.stderr
    assert "srun: error" in (jobs.folder / "out/ranks5-threads1-run1.log").read_text()
    assert [point["ranks"] for point in document(headroom, "scaling", "out")["points"]] == [1, 3]


@pytest.mark.alone
def test_gromacs_from_sbatch_to_a_scaling_report(jobs, headroom):
    call([TESTS / "testbed/water-box", jobs.folder])
    mdrun = ["gmx_mpi", "mdrun", "-ntomp", "{threads}", "-nsteps", 100, "-nobackup"]
    job = jobs.submit("thread-sweep.sbatch", {"cpus-per-task": 2},
                      {"program": mdrun, "threads": "1,2", "repeats": 1})
    assert "Strong scaling of gmx_mpi" in jobs.output(job)
    report = document(headroom, "scaling", "thread-sweep")
    assert [point["layout"] for point in report["points"]] == ["1x1", "1x2"]
    tree = {r["key"]: r["at"] for r in report["efficiency_tree"]}
    efficiency = report["points"][1]["efficiency"]
    assert tree["global"]["1x2"] / tree["global"]["1x1"] == approx(efficiency)
    assert row(report["placement"], layout="1x2")["cores_used"] == 2
    assert any("libgromacs" in function["module"] for function in report["functions"])
