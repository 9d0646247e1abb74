"""Source text with time in the margin, on profiles whose every number is chosen."""

import csv
import hashlib
import io
import json
import os

import pytest
from pytest import approx

from support.harness import row
from support.synthetic import CUT, IS_BLOCKED, Synthetic

UNREAD, BY_COMPILER, AS_FOUND, NEWER = range(4)
BUILT_AT_S = 1_700_000_000
LIBC = "/lib/libc.so.6"
DEFINITIONS = {1: "int main(void) {", 20: "void solve(void) {", 40: "double dot(void) {"}
TEXT = "".join(DEFINITIONS.get(line, f"    statement_{line};") + "\n" for line in range(1, 61))


class Program(Synthetic):
    """One rank that ran for 10 s, from a file with `main`, `solve` and `dot`."""

    def __init__(self, file, text=TEXT, evidence=AS_FOUND):
        super().__init__(start_unix_s=BUILT_AT_S + 100)
        self.file = str(file)
        self.thread = {}
        module = self.module(file_time_ns=BUILT_AT_S * 10**9)
        self.add("sources", module=module, file=self.file, producer="GNU C17")
        for line, name in zip(DEFINITIONS, ["main", "solve", "dot"]):
            self.function(name, file=self.file, line=line)
        content = text if isinstance(text, bytes) else text.encode()
        if evidence is not None:
            self.add("source_files", module=module, file=self.file, evidence=evidence,
                     md5=hashlib.md5(content).hexdigest() * (evidence in (BY_COMPILER, AS_FOUND)))

    def at(self, line, **columns):
        """The address of a line, in the function that holds it unless the columns say otherwise."""
        function = columns.pop("function", min(line // 20, 2))
        address = {"module": self.module(), "offset": 0x1000 * (function + 1) + 1 + line % 250}
        locations = self.tables["locations"]
        if not any(address.items() <= known.items() for known in locations):
            self.add("locations", function=function, file=self.file, line=line, **address,
                     **columns)
        return address

    def write(self, path):
        self.tables["locations"].sort(key=lambda location: (location["module"], location["offset"]))
        if not self.tables["ranks"]:
            self.rank(window_s=10, threads=[self.thread])
        return super().write(path)


def write_source(path, text=TEXT, age_s=50):
    """`age_s` is by how much it is older than the program."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    os.utime(path, (BUILT_AT_S - age_s, BUILT_AT_S - age_s))
    return path


@pytest.fixture
def source(tmp_path):
    return write_source(tmp_path / "built/src/cg.c")


def hot_program(file, **options):
    run = Program(file, **options)
    run.path(run.at(5), run.at(45), cpu_s=10)
    return run


def margin(result, key):
    return {line["line"]: line[key] for line in result["source_lines"] if line[key] is not None}


def outcome(result):
    """The status of the one file, and whether the report has its text."""
    [file] = result["source_files"]
    assert (file["reason"] is None) == (file["status"] == "verified")
    return file["status"], bool(result["source_lines"])


def test_margins_hold_each_kind_of_time(report, source):
    run = Program(source)
    run.thread = {"mpi_s": 3}
    run.path(run.at(5), run.at(25), run.at(45), cpu_s=4)
    run.path(run.at(5), run.at(26), cpu_s=1)
    run.path(run.at(6), run.at(45), cpu_s=1)
    run.path(run.at(5), run.at(27), run.function("memcpy", LIBC), cpu_s=2)
    run.path(run.at(7), run.function("write", LIBC), cpu_s=2, activity=IS_BLOCKED)
    run.mpi_path(run.at(5), run.at(28), call="MPI_Barrier", time_s=3)
    result = report(run, "--view", "source")
    assert margin(result, "cpu_s") == approx({45: 5, 26: 1})
    assert margin(result, "callee_s") == approx({5: 7, 6: 1, 25: 4, 27: 2})
    assert margin(result, "mpi_s") == approx({5: 3, 28: 3})
    assert margin(result, "blocked_s") == approx({7: 2})
    assert margin(result, "coverage") == approx({45: 5 / 8, 26: 1 / 8})
    assert margin(result, "blocked_share") == approx({7: 2 / 10})
    assert margin(result, "mpi_share") == approx({5: 0.3, 28: 0.3})
    assert all(line["text"] == TEXT.splitlines()[line["line"] - 1]
               for line in result["source_lines"])
    hottest = [line for line in result["source_lines"] if line["excerpt"] == 1]
    assert [line["line"] for line in hottest] == list(range(42, 49))
    assert hottest[0]["heading"] == "cg.c:45 in dot"
    assert not margin(result, "caveat")


def test_a_line_that_recurs_counts_once_and_idle_time_not_at_all(report, source):
    run = Program(source)
    run.path(run.at(5), run.at(25), run.at(46), run.at(25), run.at(45), cpu_s=6)
    run.path(run.at(5), run.function("gomp_wait", "/lib/libgomp.so.1"), cpu_s=4, state="idle")
    assert margin(report(run), "callee_s") == approx({5: 6, 25: 6, 46: 6})


def test_a_line_that_calls_itself_is_not_its_own_callee(report, source):
    run = Program(source)
    run.path(run.at(25), cpu_s=2)
    run.path(run.at(25), run.at(25), cpu_s=5)
    run.path(run.at(25), run.at(25), run.at(45), cpu_s=3)
    assert margin(report(run), "callee_s") == approx({25: 3})


def test_paths_share_the_exact_time_of_a_call_site(report, source):
    run = Program(source)
    run.thread = {"mpi_s": 9}
    site = run.at(45)
    function = run.mpi_call("MPI_Barrier", 8, **site)["function"]
    for caller, estimate_s in [(5, 0.3), (25, 0.1)]:
        run.add("mpi_paths", context=run.context(CUT, run.at(caller), site), function=function,
                time_s=estimate_s, **site)
    run.mpi_call("MPI_Bcast", 1, **run.at(55))  # No path was sampled.
    run.path(run.at(6), cpu_s=1)
    assert margin(report(run), "mpi_s") == approx({45: 8, 5: 6, 25: 2, 55: 1})


def test_inlined_code_is_a_callee_of_the_line_that_calls_it(report, source):
    run = Program(source)
    run.add("inlined_functions", module=run.module(), name="dot", file=run.file, line=40)
    run.add("inlined_calls", function=0, file=run.file, line=25)
    run.path(run.at(5), run.at(45, function=1, inlined_call=0), cpu_s=10)
    result = report(run)
    assert margin(result, "cpu_s") == {45: 10}
    assert margin(result, "callee_s") == {5: 10, 25: 10}
    assert margin(result, "function") == {5: "main", 25: "solve", 45: "dot"}
    assert row(result["functions"], name="dot")["cpu_s"] == 10
    assert margin(result, "function_id")[45] == row(result["functions"], name="dot")["function_id"]
    assert row(result["functions"], name="solve")["compiled_s"] == 10


def test_a_profile_without_paths_says_so(report, text, source):
    run = Program(source)
    run.thread = {"mpi_s": 3}
    run.sample(run.at(45), 7)
    run.mpi_call("MPI_Barrier", 3, **run.at(25))
    result = report(run)
    assert [margin(result, key) for key in ["cpu_s", "callee_s", "mpi_s"]] == [{45: 7}, {}, {25: 3}]
    assert "has no call paths" in " ".join(text(run, "--view", "source").split())


def test_the_terminal_has_shares_beside_the_text(text, source):
    lines = text(hot_program(source), "--view", "source").splitlines()
    assert ["Self", "Callees", "Line"] in [line.split() for line in lines]
    start = lines.index("  cg.c:45 in dot")
    assert [line.split() for line in lines[start + 3:start + 5]] == [
        ["44", "statement_44;"], ["100.0%", "45", "statement_45;"]]


def test_a_changed_file_is_not_shown(report, text, source):
    write_source(source, TEXT.replace("statement_45", "statement_54"))  # Same size, same time.
    run = hot_program(source)
    assert outcome(report(run)) == ("changed", False)
    assert outcome(report(run, "--source", source.parent)) == ("changed", False)
    shown = " ".join(text(run, "--view", "source").split())
    assert "has changed since the build" in shown and "statement" not in shown


@pytest.mark.parametrize("evidence", [AS_FOUND, NEWER])
def test_a_forced_file_has_a_warning_on_each_excerpt(report, text, source, evidence):
    run = hot_program(source, text="what was built", evidence=evidence)
    options = ["--view", "source", "--source", source.parent, "--force-source"]
    result = report(run, *options)
    assert outcome(result) == ("changed", True)
    assert margin(result, "caveat").keys() == margin(result, "heading").keys() == {2, 42}
    assert text(run, *options).count("This may not be the text that was built") == 2
    assert "--force-source" in text(run, "--view", "source")


def test_one_function_has_all_its_lines_and_no_others(report, source):
    run = hot_program(source)
    body = run.function("solve [OpenMP body 0]", file=run.file, line=33, parent="solve")
    run.path(run.at(5), run.at(21), cpu_s=0.004)
    run.path(run.at(5), run.at(32), body, cpu_s=0.008)
    assert margin(report(run), "cpu_s").keys() == {45}
    assert margin(report(run, "--view", "source", "--function", "solve"), "cpu_s") == approx(
        {21: 0.004, 33: 0.008})


def test_system_code_that_only_leads_to_the_time_is_left_out(report, source):
    run = Program(source)
    starter = run.function("std::thread::run", file="/usr/include/c++/12/thread", line=9)
    run.path(starter, run.at(45), cpu_s=10)
    assert outcome(report(run)) == ("verified", True)


@pytest.mark.parametrize("moved_to, given", [
    ("new/src/cg.c", "new"), ("new/src/cg.c", "new/src/"), ("new/src/cg.c", "new/build"),
    ("new/was renamed/deep/cg.c", "new")])
def test_a_moved_tree_is_found_by_its_checksum(report, tmp_path, moved_to, given):
    run = hot_program("/nonexistent/project/src/cg.c")
    moved = write_source(tmp_path / moved_to, age_s=-500)
    write_source(tmp_path / "new/cg.c", "another file of that name\n")
    (tmp_path / given).mkdir(exist_ok=True)
    assert outcome(report(run)) == ("missing", False)
    result = report(run, "--source", given)
    assert outcome(result) == ("verified", True)
    assert result["source_files"][0]["path"] == str(moved)


@pytest.mark.parametrize("options", [["--source=~/deep"], ["--source", "home/deep/new/cg.c"],
                                     ["--source", "home", "--source", "elsewhere"]])
def test_the_tree_as_people_name_it(text, tmp_path, options):
    write_source(tmp_path / "home/deep/new/cg.c")
    (tmp_path / "elsewhere").mkdir()
    shown = text(hot_program("/nonexistent/cg.c"), "--format", "json", *options,
                 env={"HOME": tmp_path / "home"})
    assert outcome(json.loads(shown)) == ("verified", True)


@pytest.mark.parametrize("built, found", [("\n", "\r\n"), ("\r\n", "\n")])
def test_other_line_ends_are_the_same_text(report, source, built, found):
    write_source(source, TEXT.replace("\n", found))
    assert outcome(report(hot_program(source, text=TEXT.replace("\n", built)))) == (
        "verified", True)


def test_two_files_of_one_name_are_told_apart(report, tmp_path):
    run = hot_program("/nonexistent/mesh/cg.c")
    other = "/nonexistent/flow/cg.c"
    run.path(run.function("relax", file=other, line=45), cpu_s=1)
    run.add("source_files", module=run.module(), file=other, evidence=AS_FOUND, md5="0" * 32)
    write_source(tmp_path / "new/mesh/cg.c")
    result = report(run, "--source", "new", "--force-source")
    assert [line["source"] for line in result["lines"]] == ["mesh/cg.c:45", "flow/cg.c:45"]
    assert margin(result, "heading")[42] == "mesh/cg.c:45 in dot"
    assert row(result["source_files"], file=other)["status"] == "missing"
    assert {line["file"] for line in result["source_lines"]} == {run.file}


def test_a_tree_beside_the_profile_needs_no_option(report, tmp_path):
    write_source(tmp_path / "src/cg.c")
    assert outcome(report(hot_program("/nonexistent/src/cg.c"))) == ("verified", True)


@pytest.mark.parametrize("evidence, content, age_s, expected", [
    (None, TEXT, 50, ("plausible", True)),
    (UNREAD, TEXT, 50, ("plausible", True)),
    (UNREAD, TEXT, -1, ("changed", False)),
    (NEWER, TEXT, 50, ("changed", False)),
    (UNREAD, "#include <math.h>\n" + TEXT, 50, ("changed", False)),
    (UNREAD, TEXT.replace("    statement_45", "\n    statement_45"), 50, ("changed", False)),
    (UNREAD, "something else;\n" * 60, 50, ("unverified", False)),
], ids=["old profile", "unread", "newer", "was newer", "shifted", "shifted inside", "unrelated"])
def test_without_a_checksum_it_takes_a_tree_and_evidence(report, source, evidence, content, age_s,
                                                         expected):
    write_source(source, content, age_s)
    run = hot_program(source, evidence=evidence)
    assert not report(run)["source_lines"]
    assert outcome(report(run, "--source", source.parent.parent)) == expected


@pytest.mark.parametrize("name", ["notes.txt", "outside/cg.c"])
def test_a_profile_cannot_put_other_files_in_a_page(headroom, tmp_path, name):
    tree = write_source(tmp_path / "tree/other.c").parent
    private = write_source(tree / name if name == "notes.txt" else tmp_path / name)
    for spelling in [private, tree / ".." / private.relative_to(tmp_path)]:
        for options in [{"evidence": UNREAD}, {"text": "a guess"}]:
            profile = hot_program(spelling, **options).write(headroom.new_name())
            page = headroom("report", "--format", "html", "--source", tree, "--force-source",
                            profile).stdout
            assert "source_lines" in page and "statement_45" not in page


@pytest.mark.parametrize("kind, reason", [
    ("pipe", "is not a regular file"), ("folder", None), ("loop", "cannot be opened"),
    ("huge", "is larger than 16 MiB"), ("binary", "is not text"), ("empty", "is empty")])
def test_what_is_no_text_file_is_harmless(headroom, tmp_path, kind, reason):
    path = tmp_path / "cg.c"
    content = {"binary": b"statement\0" * 60}.get(kind, b"")
    {"pipe": lambda: os.mkfifo(path), "folder": path.mkdir,
     "loop": lambda: path.symlink_to(path)}.get(kind, lambda: write_source(path, content))()
    if kind == "huge":
        os.truncate(path, 1 << 36)
    for evidence in [AS_FOUND, UNREAD]:
        profile = hot_program(path, text=content, evidence=evidence).write(headroom.new_name())
        result = headroom.report(profile, "--source", tmp_path, "--force-source")
        assert not outcome(result)[1]
        assert not reason or result["source_files"][0]["reason"] == f"It {reason}."


def test_lines_beyond_the_file_are_left_out(report, source):
    run = hot_program(source)
    run.path(run.at(2**31 - 1), cpu_s=0.5)
    run.path(run.at(60), cpu_s=0.5)
    assert max(line["line"] for line in report(run)["source_lines"]) == 60


@pytest.mark.parametrize("start, ending", [(b"\xef\xbb\xbf", b"\r\n"), (b"", b"\r")])
def test_line_ends_of_other_systems(report, source, start, ending):
    content = start + TEXT.encode().replace(b"\n", ending).rstrip()
    run = hot_program(write_source(source, content), text=content)
    run.path(run.at(1), cpu_s=0.5)
    run.path(run.at(60), cpu_s=0.5)
    shown = margin(report(run), "text")
    assert [shown[1], shown[45], shown[60]] == [TEXT.splitlines()[i] for i in (0, 44, 59)]


def test_hostile_text_stays_text(report, text, source):
    lines = TEXT.encode().splitlines()
    lines[41:48] = [b"\x1b]0;title\x07\x1b[2J\xc2\x9b", b"</script><img src=x>", b"=1+1",
                    "a\u202eb\tπ".encode(), b"caf\xe9", b"x" * 3_000_000, b"%s%n"]
    content = b"\n".join(lines)
    run = hot_program(write_source(source, content), text=content)
    shown = margin(report(run), "text")
    assert [shown[line] for line in range(42, 49)] == [
        "�]0;title��[2J�", "</script><img src=x>", "=1+1", "a�b     π", "café", "x" * 240 + "…",
        "%s%n"]
    terminal = text(run, "--view", "source", env={"COLUMNS": 60})
    assert "\x1b" not in terminal and max(map(len, terminal.splitlines())) <= 60
    assert "</script><img" not in text(run, "--format", "html")
    cells = csv.DictReader(io.StringIO(text(run, "--format", "csv", "--table", "source_lines")))
    assert row(list(cells), line="44")["text"] == "'=1+1"


def test_no_source_leaves_the_text_out(text, source):
    run = hot_program(source)
    assert "statement_45" in text(run, "--format", "html")
    assert "statement_45" not in text(run, "--format", "html", "--no-source")


def test_source_must_be_a_folder(headroom, source):
    profile = hot_program(source).write(headroom.new_name())
    done = headroom("report", "--source", source.parent / "typo", profile, status=2)
    assert "--source takes a folder" in done.stderr
    assert "add --source DIR" in headroom("report", "--force-source", profile, status=2).stderr
