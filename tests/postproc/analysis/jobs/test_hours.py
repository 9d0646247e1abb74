"""The core-hours of `headroom jobs`, on profiles whose answers are known."""

import random
import shutil

import pytest
from pytest import approx

from support.harness import TESTS, row
from support.site_profiles import GIB, HOUR, MARCH, job

PARTS = ["waiting_core_hours", "slow_work_core_hours", "idle_core_hours", "memory_core_hours"]


def hours(run):
    return [run["core_hours"], *(run[part] for part in PARTS)]


def test_each_kind_of_loss(tree):
    tree.add("healthy.h5", job([1, 1], cpus=2, memory=2 * GIB, job="1"))
    tree.add("uneven.h5", job([1, 0.5], hours=2, cpus=2, memory=2 * GIB, job="2"))
    tree.add("idle.h5", job([1], cpus=8, memory=GIB, job="3"))
    tree.add("greedy.h5", job([1], hours=0.5, cpus=1, memory=32 * GIB, job="4"))
    tree.add("large.h5", job([1], cpus=8, memory=32 * GIB, peak=30 * GIB, job="5"))
    tree.add("smt.h5", job([1] * 8, cpus=16, smt=2, memory=8 * GIB, job="6"))
    tree.add("crowded.h5", job([1] * 16, start=MARCH + 1))
    rows = tree.rows()
    assert list(rows)[:3] == ["idle", "greedy", "uneven"]
    assert hours(rows["healthy"]) == [2, 0, 0, 0, 0]
    assert hours(rows["uneven"]) == approx([4, 1, 0, 0, 0])
    assert hours(rows["idle"]) == [8, 0, 0, 7, 0]
    assert hours(rows["greedy"]) == [4, 0, 0, 0, 3.5]
    assert hours(rows["large"]) == [8, 0, 0, 0, 0]  # Its memory needs the whole node.
    assert hours(rows["smt"]) == [8, 0, 0, 0, 0]
    assert hours(rows["crowded"]) == [8, 0, 0, None, None]
    assert [(rows[name]["finding"], rows[name]["cause"]) for name in list(rows)[:3]] == [
        ("healthy", "idle_cores"), ("healthy", "unused_memory"),
        ("rank_imbalance", "rank_imbalance")]
    assert rows["idle"]["main_loss"] == "7 of 8 cores idle"
    assert {sum_["finding"]: sum_["lost_core_hours"] for sum_ in tree.json()["findings"]} == approx(
        {"idle_cores": 7, "unused_memory": 3.5, "rank_imbalance": 1, "healthy": 0})


def test_slurms_cpus_may_be_cores_or_pus(tree):
    """Nodes have 8 cores of 2 PUs."""
    cases = {"pus": (8, 16, "0-15", 4), "cores": (8, 8, "0-15", 8), "spared": (4, 14, "0-15", 2),
             "cpuset-of-pus": (4, -1, "0-1,8-9", 2), "cpuset-of-cores": (4, -1, "0-3,8-11", 4),
             "cpuset-of-a-container": (4, -1, "0-6,8-14", 2), "no-cpuset": (8, -1, "0-15", 4)}
    for name, (cpus, of_node, allowed, _) in cases.items():
        profile = job(cpus=cpus, smt=2, job=name, batch={"cpus_of_node": of_node})
        profile.tables["nodes"][0]["allowed"] = allowed
        tree.add(f"{name}.h5", profile)
    assert {name: run["given_cores"] for name, run in tree.rows().items()} == {
        name: case[-1] for name, case in cases.items()}


def test_a_run_whose_speedup_is_too_large_to_state_loses_all(tree):
    stuck = job(hours=2)
    stuck.tables["threads"][0].update(cpu_s=1, written_bytes=GIB)
    tree.add("stuck.h5", stuck)
    tree.add("uneven.h5", job([1, 0.5], start=MARCH + 1))
    worst = tree.json()["jobs"][0]
    assert (worst["finding"], worst["possible_speedup"]) == ("file_io", None)
    assert worst["lost_core_hours"] == approx(2, rel=0.002)


def test_steps_divide_their_job(tree):
    def step(name, number, ranks, start_h, length_h=1, **more):
        tree.add(f"{name}.h5", job([1] * ranks, length_h, MARCH + start_h * HOUR, cpus=8,
                                   job=number, step=name, program=f"/opt/{name}", **more))

    step("first", "1", 8, 0)
    step("second", "1", 2, 1)
    step("left", "2", 6, 0)
    step("right", "2", 2, 0, length_h=2)
    step("script", "3", 1, 0, length_h=2, rank={"children_cpu_s": 8 * HOUR})
    step("child", "3", 8, 1)
    step("elsewhere", "3", 8, 1, batch={"cluster": "other"})
    rows = tree.rows()
    assert {name: (run["core_hours"], run["idle_core_hours"]) for name, run in rows.items()} == {
        "first": (8, 0), "second": (8, 6), "left": (6, 0), "right": (10, 6),
        "script": (8, 0), "child": (8, 0), "elsewhere": (8, 0)}
    assert row(tree.json()["slurm_jobs"], job="2")["core_hours"] == 16
    assert tree.rows("--program", "left") == {"left": rows["left"]}


def test_tasks_of_an_array_hold_their_own_cores(tree):
    for task in range(3):
        tree.add(f"{task}.h5", job(cpus=4, job=str(100 + task), step="0",
                                   batch={"array_job": "102", "array_task": str(task)}))
    result = tree.json()
    assert [(run["label"], run["job"], run["lost_core_hours"]) for run in result["jobs"]] == [
        ("102_0.0", "100", 3), ("102_1.0", "101", 3), ("102_2.0", "102", 3)]
    assert [(array["job"], array["runs"], array["core_hours"])
            for array in result["slurm_jobs"]] == [("102", 3, 12)]
    assert "Worst as a whole: job 102 lost ~9.00 in 3 runs" in tree.run().stdout


def test_killed_runs_and_missing_ranks(tree):
    tree.add("killed.h5", job([1, 0.5], cpus=4, job="1", rank={"complete": 0}))
    tree.add("partial.h5", job([1, 0.5], cpus=4, job="2", ranks=4))
    rows = tree.rows()
    assert hours(rows["killed"]) == [4, 0.5, None, 2, None]
    assert hours(rows["partial"]) == [4, 0.5, None, 0, None]
    assert {(run["finding"], run["complete"]) for run in rows.values()} == {("incomplete", False)}


def test_a_run_counts_once(tree):
    shutil.copy(tree.add("a.h5", job(hours=2)), tree.folder / "b.h5")
    tree.add("0-while-running.h5", job(hours=1, rank={"complete": 0}))
    result = tree.json("site/a.h5", "site/.")
    assert [run["core_hours"] for run in result["jobs"]] == [2]
    assert [file["kind"] for file in result["skipped"]] == ["copy", "copy"]


def test_an_old_profile_has_nulls_with_reasons(tree):
    report = tree.headroom.report(shutil.copy(TESTS / "runtime/format/format-1.h5", tree.folder))
    result = tree.json()
    [run] = result["jobs"]
    assert run["core_hours"] > 0 and run["finding"] == report["findings"][0]["kind"]
    for key in "user", "account", "given_cores", "idle_core_hours", "memory_core_hours":
        assert run[key] is None and result["not_measured"][f"jobs.{key}"]
    assert [user["user"] for user in result["users"]] == [None]
    assert "for want of a date, user or account on record: 1 run" in tree.run("-u", "ada").stdout


def test_sums_agree_and_nothing_exceeds_what_was_held(tree):
    dice = random.Random(1)
    for number in range(40):
        slurm_job = dice.randrange(10)
        tree.add(f"{number}.h5", job(
            [dice.random() for _ in range(dice.randint(1, 4))], dice.uniform(0.1, 1),
            MARCH + dice.uniform(0, HOUR), f"user{slurm_job % 3}", 1 + slurm_job % 8,
            (1 + slurm_job) * GIB, dice.randrange(GIB, 4 * GIB), job=str(slurm_job),
            account=dice.choice(["", "bio"]), program=dice.choice(["/a", "/b"]),
            rank={"complete": dice.random() < 0.9}))
    result = tree.json()
    lost = [run["lost_core_hours"] for run in result["jobs"]]
    assert len(lost) == 40 and lost == sorted(lost, reverse=True)
    for run in result["jobs"]:
        parts = [run[part] or 0 for part in PARTS]
        assert min(parts) >= 0 and approx(sum(parts)) == run["lost_core_hours"] <= run["core_hours"]
    for table in "users", "accounts", "programs", "slurm_jobs", "days", "findings":
        assert sum(sum_["lost_core_hours"] for sum_ in result[table]) == approx(sum(lost))
    assert result["totals"]["lost_core_hours"] == approx(sum(lost))
    for whole in result["slurm_jobs"]:
        number = int(whole["job"])  # Its runs lie within two hours, and 4 GiB are a core's.
        assert whole["core_hours"] <= 2 * max(1 + number % 8, (1 + number) / 4)


@pytest.mark.parametrize("ranks", [0, 2])
def test_real_runs_have_the_figures_of_their_reports(tree, build, ranks):
    """The loops of the second serial run are costed from what was remembered of the first."""
    program = build("mpicc.openmpi -O2 -g uneven_sum.c" + (" -DWITH_MPI" if ranks else ""))
    for number in range(1 if ranks else 2):
        tree.headroom.profile(program, ranks=ranks).rename(tree.folder / f"{number}.h5")
    for run in tree.json("--readers", 1)["jobs"]:
        report = tree.headroom.report(run["file"])
        assert (run["finding"], run["finding_title"], run["parallel_efficiency"]) == (
            report["findings"][0]["kind"], report["findings"][0]["title"],
            report["efficiency"]["parallel"])
        for key in "possible_speedup", "elapsed_s", "threads", "user", "program":
            assert run[key] == report["run"][key]
        assert report["loops"][0]["cycles_per_iteration"] > 0
        kept = min(run["parallel_efficiency"], 1 / (run["possible_speedup"] or 1))
        assert run["lost_core_hours"] == approx(run["core_hours"] * (1 - kept))
