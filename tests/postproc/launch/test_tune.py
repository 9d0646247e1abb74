"""`headroom tune` outside Slurm. The unit test `search` has its statistics."""

import json
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest
from pytest import approx

from support.harness import MPIRUN, PASSIVE, call, retried, row, timing
from support.jobs import FAKE_NODES, needs_root, running, wait_until

TUNABLE = "gcc -O2 -g -fopenmp tunable.c"
# Ten times as fast with FAST set.
SLEEP = 'if [ -n "$FAST" ]; then sleep 0.01; else sleep 0.1; fi'
AWKWARD = "a=b \"c\" <é> $e; `f` \\ *"


def options(headroom, table, folder="out"):
    """Those that try just the candidates of this table."""
    (headroom.folder / "table").write_text(table)
    names = ",".join(line.split()[0] for line in table.splitlines())
    return ["tune", "--format", "json", "--candidates", "table", "--try", names, "-o", folder]


def tune(headroom, *arguments, **more):
    return json.loads(headroom(*arguments, **more).stdout)


def winner(headroom, table, *arguments, **more):
    """The result of a tuning that ought to have one, and its folder."""
    def check():
        shutil.rmtree(headroom.folder / "out", ignore_errors=True)
        result = tune(headroom, *options(headroom, table), *arguments, **more)
        with timing():
            assert result["best"]
        return result

    return retried(check)


def sourced(headroom, then="env -0", env=None, shell="sh"):
    return call([shell, "-euc", f". out/tuned.sh; {then}"], cwd=headroom.folder, env=env).stdout


def exported(headroom, **more):
    return dict(entry.split("=", 1) for entry in sourced(headroom, **more).split("\0")[:-1])


def is_alive(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().rpartition(")")[2].split()[0] != "Z"


@pytest.mark.alone
def test_page_faults_are_cured_and_the_script_repeats_it(headroom, build):
    program = build(TUNABLE)

    def seconds(command):
        start = time.monotonic()
        call(["sh", "-c", command, program], cwd=headroom.folder)
        return time.monotonic() - start

    def check():
        shutil.rmtree(headroom.folder / "out", ignore_errors=True)
        result = tune(headroom, "tune", "-f", "json", "-o", "out", "--", program, "faults")
        with timing():
            assert result["best"]["speedup"] > 2
            assert row(result["trials"], name="keep-memory")["reason"] == "page_faults"
            assert row(result["trials"], name="keep-memory")["predicted_high"] > 2
            assert row(result["trials"], name="jemalloc")["speedup"] > 1.5
            assert seconds("$0 faults") > 2 * seconds(". out/tuned.sh; $0 faults")
        assert result["best"]["low"] < result["best"]["speedup"] < result["best"]["high"]
        assert result["best"]["settings"].items() <= exported(headroom).items()
        assert not any(name.startswith("OMP") for trial in result["trials"]
                       for name in trial["settings"])

    retried(check)
    again = headroom("tune", "-o", "out", "--", program, "faults")
    assert "baseline:" not in again.stderr and "Nothing was run" in again.stderr
    assert "Predicted" in again.stdout and ". out/tuned.sh" in again.stdout


@pytest.mark.alone
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_schedule_gains_what_the_imbalance_predicts(headroom, build, compiler):
    def check():
        shutil.rmtree(headroom.folder / "out", ignore_errors=True)
        result = tune(headroom, "tune", "-f", "json", "--try", "dynamic", "-o", "out", "--",
                      build(TUNABLE.replace("gcc", compiler)), "schedule",
                      env={**PASSIVE, "OMP_NUM_THREADS": 2, "OMP_SCHEDULE": "static"})
        with timing():
            assert result["best"]["settings"] == {"OMP_SCHEDULE": "dynamic"}
            assert 1.4 < result["best"]["speedup"] < 2.2
            assert result["trials"][0]["predicted"] == approx(2, rel=0.25)

    retried(check)


@pytest.mark.parametrize("command, has_one", [
    ([TUNABLE, "schedule"], True),
    (["gcc -O2 -g -fopenmp parallel.c", "thread-skew", "0.1,0.1", "sleep"], False)])
def test_schedules_are_tried_only_where_a_loop_asks_for_one(headroom, build, command, has_one):
    (headroom.folder / "table").write_text("asks A=1 needs=runtime_schedule")
    with running([headroom.command, "tune", "--candidates", "table", "-o", "out", "--",
                  build(command[0]), *command[1:]], headroom.folder,
                 {**PASSIVE, "OMP_NUM_THREADS": 2}) as job:
        trying = next(line for line in job.stderr if line.startswith("Trying"))
    assert "bind-close" in trying and ("asks" in trying) == has_one


def test_what_crashes_hangs_or_fails_the_check_never_wins(headroom):
    script = f"""
        case $FAST in
        crash) kill -SEGV $$ ;;
        exit) echo "no licence" >&2; exit 3 ;;
        wrong) echo 41; exit ;;
        hang) setsid sleep 99 & echo $! >orphan; wait ;;
        esac
        {SLEEP}; echo 42; echo $$ >&2"""
    table = "\n".join(f"{name} FAST={name}" for name in ["crash", "exit", "wrong", "hang", "good"])
    check = 'grep -q 4 && cmp "$TUNE_OUTPUT" "$TUNE_REFERENCE"'
    result = winner(headroom, table, "--check", check, "--", "sh", "-c", script)
    assert {trial["name"]: trial["outcome"] for trial in result["trials"]} == {
        "good": "best", "crash": "failed", "exit": "failed", "wrong": "failed check",
        "hang": "cut off"}
    assert 'status 3, after "no licence"' in row(result["trials"], name="exit")["failure"]
    assert row(result["trials"], name="wrong")["speedup"] is None
    assert not is_alive((headroom.folder / "orphan").read_text().strip())


def test_what_stops_early_with_status_0_never_wins(headroom):
    script = f"""echo start; [ "$FAST" != stop ] || {{ echo "threads must be even"; exit; }}
        {SLEEP}; echo "sum 4$FAST"; echo "done in $$ s"; echo -----"""
    result = winner(headroom, "stop FAST=stop\nless FAST=1", "--", "sh", "-c", script)
    assert result["best"]["name"] == "less"
    failure = row(result["trials"], name="stop")["failure"]
    assert '"done in' in failure and 'stopped early, after "threads must be even"' in failure
    assert any('the baseline prints "sum 4", and' in note["text"] for note in result["notes"])


def test_files_that_earlier_runs_left_deceive_nothing(headroom):
    script = """[ ! -e restart ] || echo >>restarted; : >restart
        case $FAST in crash) exit 1 ;; idle) exit ;; esac; echo 42 >result.dat"""
    result = tune(headroom, *options(headroom, "crash FAST=crash\nidle FAST=idle"), "--check",
                  "rm restart; grep -q 42 <result.dat", "--", "sh", "-c", script)
    assert "did not write result.dat" in row(result["trials"], name="idle")["failure"]
    assert not (headroom.folder / "restarted").exists()


def test_a_serial_program_under_a_script_is_profiled(headroom, build):
    script = 'cat /dev/null; "$0" faults; sleep 0.01'
    with running([headroom.command, "tune", "-o", "out", "--", "sh", "-c", script,
                  build("gcc -O2 -g tunable.c")], headroom.folder) as job:
        next(line for line in job.stderr if line.startswith("Trying"))
    assert row(headroom.report("out/profile.h5")["findings"], kind="page_faults")


def test_a_run_during_which_tune_was_suspended_is_checked_and_made_again(headroom):
    script = """echo "run $FAST" >>runs
        [ -z "$FAST" -o -e once ] || { : >once; kill -STOP $PPID; sleep 0.02; kill -CONT $PPID; }"""
    tune(headroom, *options(headroom, "fast FAST=1"), "--check", "echo check >>runs", "--",
         "sh", "-c", script + '; [ -z "$FAST" ]')
    assert "run 1\ncheck\nrun 1\ncheck\n" in (headroom.folder / "runs").read_text()


def test_a_named_candidate_that_is_not_tried_says_why(headroom):
    result = tune(headroom, *options(headroom, "same A=1\nvague B={advised}"), "true", env={"A": 1})
    assert [note["text"] for note in result["notes"] if note["section"] == "trials"] == [
        "same was not tried, as the baseline has its settings already.",
        "vague was not tried, as the profile gives no value for its placeholder."]
    assert result["notes"][0]["text"] == "No gain: none of the candidates could be tried here."


def test_lists_compose_and_runs_are_timed_without_headroom(headroom, build):
    users = {"LD_PRELOAD": f"libm.so.6:{headroom.library}",
             "GLIBC_TUNABLES": "glibc.malloc.check=0"}
    table = (f"lists FAST='{AWKWARD}' LD_PRELOAD=libnone.so|libjemalloc.so.2 "
             "GLIBC_TUNABLES=glibc.malloc.hugetlb=1\nabsent LD_PRELOAD=libnone.so")
    script = f'echo "$LD_PRELOAD" >>preloads; {SLEEP}'
    result = winner(headroom, table, "--", "sh", "-c", script, env=users)
    settings = result["best"]["settings"]
    assert settings["FAST"] == AWKWARD
    assert settings["LD_PRELOAD"].endswith("/libjemalloc.so.2:libm.so.6")
    assert settings["GLIBC_TUNABLES"] == "glibc.malloc.check=0:glibc.malloc.hugetlb=1"
    preloads = (headroom.folder / "preloads").read_text().splitlines()
    assert set(preloads) == {users["LD_PRELOAD"], "libm.so.6", settings["LD_PRELOAD"]}
    assert preloads[0] == users["LD_PRELOAD"] != preloads[1]
    assert "no such library: absent" in row(result["notes"], section="trials")["text"]
    for shell in ("sh", "bash"):
        after = exported(headroom, env={**users, "LD_PRELOAD": "libm.so.6"}, shell=shell)
        assert settings.items() <= after.items()


@needs_root
def test_settings_reach_other_nodes_from_the_tuning_and_from_the_script(headroom):
    agent = headroom.folder / "agent"
    agent.write_text(f'#!/bin/sh\nexec env -i HOME="$HOME" PATH="$PATH" {FAKE_NODES[2]} "$@"\n')
    agent.chmod(0o755)
    mpirun = [*MPIRUN, *FAKE_NODES[:2], agent, *FAKE_NODES[3:], "-x", "HOME", "-H", "na", "-n", 1]
    job = " ".join(map(str, mpirun)) + " sh -c 'echo $(hostname) $FAST'"
    # The job itself is too slow to repeat, so it runs once with the setting.
    script = f'[ -z "$FAST" -o -e seen ] || {job} >seen; {SLEEP}'
    winner(headroom, "fast FAST=yes", "--", "sh", "-c", f"{script}; [ $FAST ] || sleep 0.3")
    assert (headroom.folder / "seen").read_text() == "na yes\n"
    assert sourced(headroom, job) == "na yes\n"
    assert sourced(headroom, "echo $SLURM_EXPORT_ENV", env={"SLURM_EXPORT_ENV": "NONE"}) == "FAST\n"


def test_a_winning_layout_can_be_started_from_the_script(headroom):
    script = 'echo {ranks} $OMP_NUM_THREADS "$0"; [ {ranks} = 2 ] || sleep 0.1'
    result = winner(headroom, "absent LD_PRELOAD=libnone.so", "--cores", 4, "--launcher", "none",
                    "--", "sh", "-c", script, AWKWARD + "'\n")
    assert {trial["name"] for trial in result["trials"]} == {"layout-2x2", "layout-1x4"}
    assert (result["best"]["ranks"], result["best"]["threads"]) == (2, 2)
    assert sourced(headroom, "run_tuned") == f"2 2 {AWKWARD}'\n\n"


def test_each_run_reads_piped_input(headroom):
    call(["sh", "-c", 'echo 42 | "$@"', "-", headroom.command, *options(headroom, "slow SLOW=0.1"),
          "--", "sh", "-c", "cat >>seen; sleep ${SLOW-0}"], cwd=headroom.folder)
    seen = (headroom.folder / "seen").read_text().splitlines()
    assert len(seen) >= 4 and set(seen) == {"42"}


def test_a_program_that_nothing_is_suggested_for_runs_once(headroom):
    done = headroom("tune", "-f", "json", "-o", "out", "--", sys.executable, "-Sc", "pass")
    result = json.loads(done.stdout)
    assert (result["best"], result["trials"], result["tuning"]["verdict"]) == (None, [], "no_gain")
    assert done.stderr.index("many times") < done.stderr.index("profile baseline")
    assert sourced(headroom) == call(["sh", "-euc", "env -0"], cwd=headroom.folder).stdout


@pytest.mark.parametrize("sleep, budget", [(60, 0.3), (0.4, 1)])
def test_a_budget_too_small_gives_no_verdict(headroom, sleep, budget):
    result = tune(headroom, *options(headroom, "fast FAST=1"), "--budget", budget, "--",
                  "sleep", sleep, timeout=20)
    assert (result["best"], result["tuning"]["verdict"]) == (None, "undecided")
    assert result["notes"][-1]["text"].startswith("No verdict")
    assert "not finished" in (headroom.folder / "out/tuned.sh").read_text()


@pytest.mark.parametrize("arguments, message", [
    (["--", "sh", "-c", "echo run >>runs; echo no input >&2; exit 4"],
     'the command fails with no setting changed: exit status 4, after "no input"'),
    (["--check", "false", "--", "sh", "-c", "echo run >>runs"], "the check fails with no setting"),
])
def test_a_baseline_that_fails_is_said_at_once(headroom, arguments, message):
    assert message in headroom("tune", "-o", "out", *arguments, status=2).stderr
    assert (headroom.folder / "runs").read_text() == "run\n"
    headroom("tune", "-o", "out", "true")


def test_a_failure_of_everything_is_not_held_against_a_candidate(headroom):
    """As when a Slurm job is past its limit, and srun starts no more steps."""
    script = f'echo >>runs; [ $(wc -l <runs) -lt 3 -o -e mended ] || exit 1; {SLEEP}'
    arguments = [*options(headroom, "fast FAST=1"), "--", "sh", "-c", script]
    assert "did not at first" in headroom(*arguments, status=2).stderr
    assert "not finished" in (headroom.folder / "out/tuned.sh").read_text()
    (headroom.folder / "mended").touch()
    assert tune(headroom, *arguments)["trials"][0]["speedup"] > 0


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_tuning_leaves_nothing_running_and_resumes(headroom, ending):
    folder = headroom.folder
    script = f"""echo "run $FAST" >>runs
        [ $(wc -l <runs) != 5 ] || {{ setsid sleep 99 & echo $! >orphan; wait; }}; {SLEEP}"""
    arguments = [*options(headroom, "fast FAST=1"), "--", "sh", "-c", script]
    restoring = ["env", "--default-signal=INT"]
    with running([*restoring, headroom.command, *arguments], folder) as job:
        noted = folder / "orphan"
        orphan = wait_until(lambda: noted.exists() and noted.read_text(), pause=0.01)
        assert "another tune is running" in headroom(*arguments, status=2).stderr
        job.send_signal(ending)
        assert "resumes" in job.communicate(timeout=20)[1]
        assert job.returncode == -ending
        assert not is_alive(orphan.strip())

    journal = (folder / "out/runs.tsv").read_text()
    assert "made with \"command: sh -c" in headroom(*arguments, "more", status=2).stderr
    assert "without \"variable: OMP_PLACES=cores" in headroom(
        *arguments, env={"OMP_PLACES": "cores"}, status=2).stderr
    (folder / "out/runs.tsv").write_text(journal + "\nscreen\tfast@")
    done = headroom(*arguments)
    assert "Resuming after" in done.stderr and "profile baseline" not in done.stderr
    assert (folder / "out/runs.tsv").read_text().startswith(journal)
    assert json.loads(done.stdout)["tuning"]["finished"]


def test_the_users_table_is_read_as_editors_save_it(headroom):
    (headroom.folder / "headroom").mkdir()
    (headroom.folder / "headroom/candidates.txt").write_bytes(
        b"\xef\xbb\xbfmine:\tA='x y'  B=2 # caf\xe9\r\n\r\n  # jemalloc\r\nJemalloc off\r\n"
        b"keep-memory C=3 when=no_profile\rfor-mpi D=4 needs=mpi")
    result = tune(headroom, "tune", "-f", "json", "--budget", 5, "-o", "out", "--",
                  "sh", "-c", "[ -e once ] && [ -n \"$C$A$LD_PRELOAD$GLIBC_TUNABLES\" ] && exit 1; "
                  "touch once", env={"XDG_CONFIG_HOME": headroom.folder})
    settings = {trial["name"]: trial["settings"] for trial in result["trials"]}
    assert (settings["mine"], settings["keep-memory"]) == ({"A": "x y", "B": "2"}, {"C": "3"})
    assert not {"jemalloc", "for-mpi"} & settings.keys()


@pytest.mark.parametrize("line, message", [
    ("A=1", "cannot name a candidate"),
    ("export A=1", "cannot name a candidate"),
    ("../x A=1", "cannot name a candidate"),
    ("ok B=1", "an earlier line is named ok"),
    ("x", "sets no variable"),
    ("x A = 1", "no space round the ="),
    ("x A='1", "quote is not closed"),
    ("x A=“1”", "word processor"),
    ("x A=1 A=2", "set twice"),
    ("x A;B=1", "neither a variable"),
    ("x A=1 wehn=mpi", "neither a variable"),
    ("x A=1 when=page_fault", 'no fact "page_fault"'),
    ("x PATH=/opt:$PATH", "not expanded"),
    ("x off", "no candidate x to turn off"),
])
def test_a_bad_line_is_named(headroom, line, message):
    (headroom.folder / "table").write_text(f"ok A=1\n{line}\n")
    said = headroom("tune", "--candidates", "table", "-o", "out", "true", status=2).stderr
    assert "table, line 2: " in said and message in said
    assert not (headroom.folder / "out").exists()


@pytest.mark.parametrize("arguments, message", [
    (["true"], "name a folder"),
    (["-o", "out"], "name a command"),
    (["-o", "out", "--budget", "1:30", "true"], "is not a time"),
    (["-o", "out", "--budget", "nan", "true"], "is not a time"),
    (["-o", "out", "--format", "pprof", "true"], "choose from text, json, csv, html"),
    (["-o", "out", "--try", "jemaloc", "true"], "choose from all, keep-memory"),
    (["-o", "out", "--candidates", "none", "true"], "cannot read none"),
    (["-o", "out", "echo", "{ranks}"], "say which layouts"),
    (["-o", "out", "-t", "1,2", "echo", "{cores*1000}"], "not do the same work"),
    (["-o", "/proc/none", "true"], "cannot write in"),
    (["-o", "out", "./none"], "cannot run ./none"),
])
def test_bad_usage(headroom, arguments, message):
    assert message in headroom("tune", *arguments, status=2).stderr
