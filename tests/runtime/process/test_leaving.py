"""A process that ends in an unusual way leaves a profile, no spool, and its own status."""

import pytest

from support.awkward import marked, preloaded
from support.harness import call
from support.jobs import names, table_array

GNU = "gcc -O0 -g -D_GNU_SOURCE -fopenmp leaving.c"
LLVM = "clang -O0 -g -D_GNU_SOURCE -fopenmp leaving.c"
ONE_THREAD = {"OMP_NUM_THREADS": 1}


def starts(headroom, name="a.h5"):
    assert headroom.report(name)["run"]["complete"]
    return sum(region["starts"] for region in table_array(headroom.folder / name, "regions"))


@pytest.mark.parametrize("scenario, status, regions", [
    ("all-exit", 4, 1), ("short both-exit", 0, 1)])
def test_threads_that_exit_at_once(headroom, build, scenario, status, regions):
    for run in range(8):
        preloaded(headroom, build(GNU), *scenario.split(), status=status,
                  env={"HEADROOM_OUTPUT": f"{run}.h5"})
        assert starts(headroom, f"{run}.h5") == regions
    assert len(names(headroom.folder)) == 8


@pytest.mark.parametrize("command", [GNU, LLVM], ids=["libgomp", "libomp"])
@pytest.mark.parametrize("scenario, status, regions", [
    ("region-at-exit short", 0, 2), ("short _exit", 4, 1), ("short quick_exit", 4, 1)])
def test_other_ways_to_exit(headroom, build, command, scenario, status, regions):
    preloaded(headroom, build(command), *scenario.split(), status=status)
    assert names(headroom.folder) == ["a.h5"] and starts(headroom) == regions


@pytest.mark.parametrize("scenario, output", [
    ("long echo", "one two\n"), ("short env", "A=1\n"), ("long execveat", "three\n")])
def test_exec_ends_the_profile(headroom, build, scenario, output):
    assert preloaded(headroom, build(GNU), *scenario.split()).stdout == output
    assert names(headroom.folder) == ["a.h5"] and starts(headroom) == 1


def test_failed_execs_leave_one_profile_of_the_whole_run(headroom, build):
    preloaded(headroom, build(GNU), "short", "failed-exec", "long")
    assert names(headroom.folder) == ["a.h5"] and starts(headroom) == 2


def test_a_failed_exec_removes_no_earlier_profile(headroom, build):
    (headroom.folder / "a.h5").write_text("earlier")
    preloaded(headroom, build(GNU), "short", "failed-exec", "short")
    assert names(headroom.folder) == ["a-1.h5", "a.h5"] and starts(headroom, "a-1.h5") == 2
    assert (headroom.folder / "a.h5").read_text() == "earlier"


@pytest.mark.parametrize("scenario, status, regions", [
    ("short vfork short", 0, 2), ("short vfork vfork vfork short exit", 4, 2),
    ("long daemon", 0, 1), ("short SYS_exit", 4, 1)])
def test_ends_that_pass_the_exit_handlers_by(headroom, build, scenario, status, regions):
    preloaded(headroom, build(GNU), *scenario.split(), env=ONE_THREAD, status=status)
    assert names(headroom.folder) == ["a.h5"] and starts(headroom) == regions
    assert table_array(headroom.folder / "a.h5", "ranks")[0]["exit_status"] == status


def test_a_spool_that_is_deleted_is_made_again(headroom, build):
    marked(headroom, build(GNU), "long", "empties-folder", "short")
    assert names(headroom.folder) == ["a.h5"] and starts(headroom) == 2


@pytest.mark.parametrize("scenario, status", [
    ("short", 0), ("short _exit-in-malloc", 4), ("short exit-in-malloc", 4)])
def test_without_our_thread_no_handler_meets_malloc(headroom, build, scenario, status):
    shim = build("gcc -O2 -D_GNU_SOURCE -shared -fPIC allocator_lock.c", "allocator_lock.so")
    result = preloaded(headroom, build(GNU), *scenario.split(), libraries=[headroom.library, shim],
                       env=ONE_THREAD, status=status)
    assert "cannot start a thread" in result.stderr
    assert ("no profile" in result.stderr.splitlines()[-1]) == bool(status)
    assert names(headroom.folder) == ([] if status else ["a.h5"])


def test_a_program_may_need_to_be_one_thread(headroom, build):
    if refusal := call([build(GNU), "unshare"]).stdout:
        pytest.skip(f"there are no user namespaces here: {refusal}")
    assert preloaded(headroom, build(GNU), "short", "unshare", "short",
                     env=ONE_THREAD).stdout == ""
    assert names(headroom.folder) == ["a.h5"] and starts(headroom) == 2


def test_a_pipe_ends_after_the_program_has_unshared_its_descriptors(headroom, build):
    if refusal := call([build(GNU), "unshare-files"]).stdout:
        pytest.skip(f"unshare is forbidden here: {refusal}")
    assert preloaded(headroom, build(GNU), "short", "unshare-files", "short",
                     env=ONE_THREAD).stdout == ""
    assert names(headroom.folder) == ["a.h5"] and starts(headroom) == 2


@pytest.mark.parametrize("length", [245, 260])
def test_long_names(headroom, build, length):
    name = "n" * length + ".h5"
    result = headroom("run", "-o", name, build(GNU), "short")
    written, = names(headroom.folder)
    assert (written == name, "too long" in result.stderr) == (length < 250, length > 250)
    assert result.stderr.endswith(f"{written}\n") and starts(headroom, written) == 1


def test_a_handler_cannot_cut_the_last_save_short(headroom, build):
    preloaded(headroom, build("gcc -O1 -fopenmp alarm_at_exit.c"))
    assert names(headroom.folder) == ["a.h5"]
    assert headroom.report("a.h5")["run"]["complete"]
