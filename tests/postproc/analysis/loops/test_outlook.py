"""Where a loop's data lies, what vectors gain there, and the findings that follow."""

import json

import pytest
from pytest import approx

from support.assembled import loop
from support.harness import row
from support.swept import CORES, DIVISIONS, KIB, MIB, NODE, TRIAD, Swept, apart

SUM = "vaddsd xmm0, xmm0, [rsi+8*rax]"
NODE_FILE = f"""[node]
cpu=Test CPU
family=25
model=1
sockets=1
numa_domains=1
cores={CORES}
l3_bytes={NODE["l3_bytes"]}
memory_bytes={63 << 30}
[rates]
date=2025-01-31
clock_ghz=3.2
core_l2_gb_per_s=33
core_l3_gb_per_s=22
core_memory_gb_per_s=11
"""


@pytest.fixture
def report(headroom, tmp_path):
    """Of a run, with no rates but those that the test puts in tmp_path."""
    folders = {"XDG_DATA_HOME": tmp_path / "user", "XDG_DATA_DIRS": tmp_path / "site"}

    def of(run, *arguments, **variables):
        return json.loads(headroom("report", "--format=json", *arguments,
                                   run.write(headroom.new_name()),
                                   env={**folders, **variables}).stdout)
    return of


def findings(result, kind):
    return [finding for finding in result["findings"] if finding["kind"] == kind]


def test_the_gain_falls_with_the_distance_of_the_data(report, tmp_path):
    run = Swept(tmp_path)
    for phase, size in enumerate([4 * KIB, 64 * KIB, 2 * MIB]):
        run.sweep(f"size{phase}", TRIAD, 2, size, phase=phase)
    run.sweep("size3", TRIAD, 3, 200 * MIB, iteration_s=2e-9, phase=3)
    result = report(run, "--view=loops")
    loops = [row(result["loops"], function=f"size{phase}") for phase in range(4)]
    assert [found["data_in"] for found in loops] == ["L1", "L2", "L3", "memory"]
    gains = [found["expected_gain"] for found in loops]
    assert gains == sorted(gains, reverse=True) and gains[0] > 3 and gains[3] < 1.05
    assert all(found["expected_gain_low"] <= found["expected_gain"] <= found["expected_gain_high"]
               for found in loops)
    assert {found["fully_vectorised"] for found in loops} == {loops[0]["fully_vectorised"]}
    assert loops[3]["footprint_bytes"] == approx(600 * MIB, rel=0.1)
    assert loops[3]["bytes_per_s"] == approx(12e9, rel=0.02)
    assert (loops[3]["bottleneck"], loops[3]["bound_by"]) == ("memory", "memory")
    assert loops[3]["bottleneck_in_l1"] == loops[0]["bottleneck"]
    assert loops[3]["flops_per_byte"] == approx(2 / 32)
    assert loops[3]["estimated_gflops"] == approx(1, rel=0.02)
    bounds = result["loop_bounds"]
    assert bounds["memory_gb_per_s"] == approx(16, rel=0.02)
    for bound in "arithmetic", "memory":
        assert bounds[f"bound_by_{bound}"] == approx(
            sum(found["coverage"] for found in loops if found["bound_by"] == bound))


def test_loops_that_take_turns_evict_each_other(report, tmp_path):
    for phases, level in ((0, 1, 2), "L1"), ((0, 0, 0), "L2"):
        run = Swept(tmp_path)
        for number, phase in enumerate(phases):
            run.sweep(f"loop{number}", TRIAD, 3, 8 * KIB, phase=phase)
        assert {found["data_in"] for found in report(run, "--view=loops")["loops"]} == {level}


def test_few_trips_limit_the_gain(report, tmp_path):
    run = Swept(tmp_path)
    for phase, trips in enumerate([3, 6, 64]):
        run.sweep(f"trips{trips}", TRIAD, 3, 4 * KIB, trips=trips, phase=phase)
    loops = report(run, "--view=loops")["loops"]
    gains = {found["trip_count"]: found["expected_gain"] for found in loops}
    assert gains[3] == 1 and gains[6] < 1.4 and gains[64] > 2.8


def test_the_nest_shows_tiles_that_samples_cannot(report, tmp_path):
    moves = {"repeated": "nop", "reloaded": "mov rsi, [rsp+8]", "next_row": "add rsi, r10",
             "next_index": "mov r9, rcx; add rcx, 512", "swapped": "xchg rsi, rdi",
             "spilled": "add qword ptr [rsp+8], 4096; mov rsi, [rsp+8]",
             "from_table": "mov rsi, [r11+8*r8]"}
    run = Swept(tmp_path)
    for phase, (name, work) in enumerate(moves.items()):
        run.sweep(name, TRIAD, 1, 1024 * MIB, trips=512, phase=phase, outer=work)
    run.sweep("indexed", f"{TRIAD}; mov r10d, [r11+4*rax]; xor [rbx+8*r10], rax", 1, 1024 * MIB,
              trips=512, phase=len(moves), outer="nop")
    loops = report(run, "--view=loops")["loops"]
    assert row(loops, function="indexed", level="innermost")["data_in"] != "L1"
    for name in moves:
        found = row(loops, function=name, level="innermost")
        if name in ("repeated", "reloaded"):
            assert found["data_in"] == "L1" and found["expected_gain"] > 2.5, name
        else:
            assert found["expected_gain"] is None, name


def test_where_arrays_lie_changes_the_gain(report, tmp_path):
    run = Swept(tmp_path)
    run.sweep("aligned", TRIAD, 1, 4 * KIB)
    run.sweep("unaligned", TRIAD, 1, 4 * KIB, phase=1, place=lambda *at: apart(*at) + 16)
    run.sweep("keeps_loads", f"{TRIAD}; vaddsd xmm4, xmm3, xmm3; vmovapd xmm3, xmm0", 1, 4 * KIB,
              phase=2)
    run.sweep("overlapping", TRIAD, 1, 4 * KIB, phase=3,
              place=lambda stream, at: apart(stream % 2, at + stream // 2))
    run.sweep("in_place", TRIAD, 1, 4 * KIB, phase=4,
              place=lambda stream, at: apart(stream % 2, at))
    run.sweep("matrix", TRIAD, 1, 200 * MIB, iteration_s=6e-10, trips=512, phase=5,
              place=lambda stream, at: apart(stream, at % 512 if stream else at))
    loops = {found["function"]: found for found in report(run, "--view=loops")["loops"]}
    gains = {name: found["expected_gain"] for name, found in loops.items()}
    assert 2 < gains["unaligned"] < 0.9 * gains["aligned"]
    assert gains["keeps_loads"] < gains["aligned"] == gains["in_place"]
    assert gains["overlapping"] is None and "dependency" in loops["overlapping"]["needs"]
    assert loops["matrix"]["data_in"] == "memory"
    assert loops["matrix"]["flops_per_byte"] == approx(2 / 8), "only the matrix comes from memory"


def test_shuffles_cost_a_vector_loop_its_time(report, tmp_path):
    run = Swept(tmp_path)
    records = [";".join(TRIAD.replace("8*rax", f"r10+{8 * field}") for field in range(fields))
               + f"; add r10, {8 * fields}" for fields in (3, 4)]
    bodies = [TRIAD.replace("8*rax", "r10") + f"; add r10, {step}" for step in (-8, 8)] + records
    for phase, body in enumerate(bodies):
        run.sweep(f"loop{phase}", body, 1, 4 * KIB, phase=phase)
    loops = report(run, "--view=loops")["loops"]
    backward, forward, three, four = (row(loops, function=f"loop{phase}")["expected_gain"]
                                      for phase in range(4))
    assert 1 < backward < 0.85 * forward and three < 0.7 * four


def test_a_cpu_that_halves_vectors_gains_all_lanes_only_in_a_chain(report, tmp_path):
    run = Swept(tmp_path, {**NODE, "vector_isa": "avx512", "model": 17})
    run.sweep("sum", SUM, 1, 4 * KIB)
    run.sweep("triad", TRIAD, 1, 4 * KIB, phase=1)
    run.sweep("quotients", f"{TRIAD}; vdivsd xmm4, xmm0, xmm1;" + 9 * "vmulsd xmm5, xmm0, xmm1;",
              1, 4 * KIB, phase=2)
    gains = {found["function"]: found["expected_gain"]
             for found in report(run, "--view=loops")["loops"]}
    assert gains["sum"] > 5 and 2.5 < gains["triad"] < 0.85 * gains["sum"]
    assert 2.5 < gains["quotients"] < 4


def test_a_slow_gather_is_no_blocked_loop(report, tmp_path):
    run = Swept(tmp_path)
    start = run.sweep("gather", f"{TRIAD}; mov r10d, [rdx+8*rax]; vmulsd xmm4, xmm1, [rbx+8*r10]",
                      10, 200 * MIB, iteration_s=3e-8, trips=7)
    run.add("loop_streams", **start, line_bytes=64, loads=1, scattered=1)
    run.add("loop_ranges", stream=3, low=1 << 32, high=(1 << 32) + 100 * MIB)
    result = report(run)
    assert (result["loops"][0]["data_in"], result["loops"][0]["bound_by"]) == ("memory", "memory")
    assert "through an index" in row(result["findings"], kind="memory_bound")["advice"]


def test_a_loop_round_a_call_has_no_level(report, tmp_path):
    run = Swept(tmp_path)
    run.code("polls", loop("call elsewhere; add qword ptr [rsp+8], 1; mov r8, [rsp+16]"), hot=10)
    found, = report(run, "--view=loops")["loops"]
    assert found["data_in"] is None and found["bound_by"] is None
    assert "without optimisation" not in found["no_gain_because"]


def test_flags_alone_are_not_promised_to_vectorise_many_arrays(report, tmp_path):
    for arrays, warns in (3, False), (6, True):
        run = Swept(tmp_path)
        run.add("sources", module=run.module(), file="a.c", producer="GNU C17 12.2.0 -g -O2")
        run.sweep("update", TRIAD, 10, 2 * KIB, arrays=arrays)
        run.tables["functions"][0].update(source=0, file="a.c")
        advice = row(report(run)["findings"], kind="vectorise_loop")["advice"]
        assert "-O3" in advice and ("omp simd" in advice) == warns


def test_a_streaming_loop_is_promised_nothing(report, tmp_path):
    run = Swept(tmp_path)
    run.sweep("triad", TRIAD, 10, 200 * MIB, iteration_s=2e-9)
    result = report(run)
    assert [finding["kind"] for finding in result["findings"]] == ["memory_bound"]
    finding, = result["findings"]
    assert finding["speedup"] is None and "12.0 GB/s" in finding["evidence"]
    assert "block of about 256 KiB" in finding["advice"] and "Single" in finding["advice"]
    assert "Fuse" not in finding["advice"] and "fewer" not in finding["advice"]
    without_llvm = report(run, PATH=tmp_path)
    assert findings(without_llvm, "memory_bound")
    assert without_llvm["loops"][0]["expected_gain"] is None


def test_threads_share_the_l3_and_the_memory(report, tmp_path):
    alone, crowd = Swept(tmp_path), Swept(tmp_path, threads=CORES)
    alone.sweep("triad", TRIAD, 10, 4 * MIB)
    assert report(alone, "--view=loops")["loops"][0]["data_in"] == "L3"
    for name in "first", "second":
        crowd.sweep(name, TRIAD, 5, 4 * MIB, iteration_s=6.4e-9)
    result = report(crowd)
    assert {found["data_in"] for found in result["loops"]} == {"memory"}
    advice = row(result["findings"], kind="memory_bound")["advice"]
    assert "32 threads share" in advice and "Fuse" in advice


def test_one_rebuild_is_one_finding(report, tmp_path):
    run = Swept(tmp_path, threads=2)
    run.sweep("small", TRIAD, 3, 4 * KIB)
    run.sweep("large", DIVISIONS, 4, 200 * MIB, iteration_s=5e-9, phase=1)
    run.sweep("sum", SUM, 2, 4 * KIB, phase=2)
    result = report(run)
    saved = {found["function"]: found["busiest_thread_s"] * (1 - 1 / found["expected_gain"])
             for found in result["loops"]}
    assert row(result["loops"], function="large")["bound_by"] == "arithmetic"
    both, reordered = findings(result, "vectorise_loop")
    assert "and 1 more" in both["title"] and both["basis"] == "measured"
    assert both["speedup"] == approx(10 / (10 - saved["small"] - saved["large"]))
    assert 1 < both["speedup_low"] < both["speedup"] < both["speedup_high"]
    assert reordered["speedup"] == approx(10 / (10 - saved["sum"]))
    assert result["run"]["possible_speedup"] == approx(10 / (10 - sum(saved.values())))


@pytest.mark.parametrize("body, needs", [
    ("vaddsd xmm0, xmm0, [rsi+8*rax]; vmovsd [rdi+8*rax], xmm0", "dependency"),
    ("mov edx, [r8+4*rax]; vmulsd xmm0, xmm1, [rsi+8*rdx]; vmovsd [rdi+8*rax], xmm0", "contiguous"),
    (f"{TRIAD}; vcomisd xmm0, xmm2; ja out", "known length"),
    (f"{SUM}; vmovsd [rdi], xmm0", "local variable")])
def test_a_loop_that_must_be_rewritten_gets_no_number(headroom, report, tmp_path, body, needs):
    run = Swept(tmp_path)
    run.sweep("hard", body, 10, 4 * KIB, after="out: ret")
    result = report(run)
    found, = result["loops"]
    assert needs in found["needs"] and found["fully_vectorised"] > 2
    assert found["expected_gain"] is None and "source must change" in found["no_gain_because"]
    assert row(result["findings"], kind="vectorise_loop")["speedup"] is None
    if needs == "local variable":
        assert "stores to one variable" in " ".join(run.report(headroom, arguments=[]).split())


def test_the_test_that_sqrt_makes_for_errno_takes_only_a_flag(report, tmp_path):
    run = Swept(tmp_path)
    run.sweep("root", "vmovsd xmm0, [rsi+8*rax]; vucomisd xmm1, xmm0; ja negative;"
              "vsqrtsd xmm0, xmm0, xmm0; back: vmovsd [rdi+8*rax], xmm0", 10, 4 * KIB,
              after="negative: call elsewhere; jmp back")
    found, = report(run, "--view=loops")["loops"]
    assert found["needs"] == "-fno-math-errno" and found["expected_gain"] > 2


def test_only_what_has_a_vector_form_is_promised_a_gain(report, tmp_path):
    work = {"to_int": "vcvttsd2si r8d, xmm0", "to_long": "vcvttsd2si r8, xmm0",
            "from_int": "vcvtsi2sd xmm5, xmm1, r8d", "from_long": "vcvtsi2sd xmm5, xmm1, r8",
            "high_product": "mulx r8, r9, r10", "floor": "vroundsd xmm5, xmm0, xmm0, 9"}
    for isa, without in (("avx2", {"to_long", "from_long", "high_product"}),
                         ("avx512", {"high_product"})):
        run = Swept(tmp_path, {**NODE, "vector_isa": isa, "model": 1 if isa == "avx2" else 17})
        for phase, name in enumerate(work):
            run.sweep(name, f"{TRIAD}; {work[name]}", 1, 4 * KIB, phase=phase)
        loops = report(run, "--view=loops")["loops"]
        assert {found["function"] for found in loops if not found["expected_gain"]} == without
        assert row(loops, function="floor")["needs"] == "-fno-trapping-math"


def test_the_rest_of_a_vector_loop_is_no_loop_to_vectorise(report, tmp_path):
    for inner, told in ("vaddpd ymm0, ymm1, [rsi+8*rax]", False), (TRIAD, True):
        run = Swept(tmp_path)
        run.code("rows", f"again: mov rax, r9; top: hot: {inner}; add rax, 4; cmp rax, rcx;"
                 f"jne top; rest: {TRIAD}; {TRIAD}; dec r8; jne again; ret", hot=3, rest=7)
        assert bool(findings(report(run), "vectorise_loop")) == told


def test_without_addresses_only_what_holds_at_any_level_is_said(report, tmp_path):
    run = Swept(tmp_path)
    run.code("triad", loop(TRIAD), hot=4)
    run.code("wide", loop("lea rdx, [4*rax]; vmulpd ymm0, ymm1, [rsi+8*rdx];"
                          "vmovupd [rdi+8*rdx], ymm0"), hot=3)
    run.code("no_arrays", loop("vcvtsi2sd xmm1, xmm3, eax; vdivsd xmm1, xmm2, xmm1;"
                               "vaddsd xmm0, xmm0, xmm1"), hot=2)
    triad, wide, no_arrays = report(run, "--view=loops")["loops"]
    assert [triad[key] for key in ("footprint_bytes", "data_in", "expected_gain")] == [None] * 3
    assert "no addresses" in triad["no_data_because"] and triad["no_gain_because"]
    assert wide["expected_gain"] == 1 and no_arrays["expected_gain"] > 2


def test_counters_stand_in_for_addresses(report, tmp_path):
    run = Swept(tmp_path)
    run.code("triad", loop(TRIAD), hot=10)
    iterations = 10 / 2e-9
    counts = {"PAPI_TOT_INS": 6 * iterations, "PAPI_L3_TCM": iterations * 24 / 64}
    run.tables["samples"][0]["counts"] = list(counts.values())
    for number, (name, count) in enumerate(counts.items()):
        run.add("counters", counter=number, name=name)
        run.add("thread_counters", counter=number, total=count, useful=count)
    found, = report(run, "--view=loops")["loops"]
    assert (found["data_in"], found["bound_by"], found["rate_is_measured"]) == (
        "memory", "memory", True)
    assert found["bytes_per_s"] == approx(12e9) and found["expected_gain"] < 1.1


@pytest.mark.parametrize("owner, text, used", [
    ("user", NODE_FILE, True), ("site", NODE_FILE, True),
    ("user", NODE_FILE.replace("model=1", "model=17"), False),
    ("user", NODE_FILE.replace(str(63 << 30), str(128 << 30)), False)])
def test_measured_rates_serve_only_their_kind_of_node(report, tmp_path, owner, text, used):
    path = tmp_path / owner / "headroom/machines/compute.ini"
    path.parent.mkdir(parents=True)
    path.write_text(text)
    run = Swept(tmp_path)
    run.sweep("triad", TRIAD, 10, 64 * KIB)
    result = report(run, "--view=loops")
    assert result["loop_bounds"]["rates_file"] == (str(path) if used else None)
    assert result["loop_bounds"]["l2_gb_per_s"] == (33 if used else 75)
    assert (result["loops"][0]["expected_gain"] < 1.1) == used


@pytest.mark.parametrize("text", [NODE_FILE.replace("_s=33", "_s=-1"), "not a key file"],
                         ids=["negative", "garbage"])
def test_a_bad_file_of_rates_is_named_and_passed_over(headroom, tmp_path, text):
    path = tmp_path / "headroom/machines/compute.ini"
    path.parent.mkdir(parents=True)
    path.write_text(text)
    run = Swept(tmp_path)
    run.sweep("triad", TRIAD, 10, 64 * KIB)
    said = " ".join(run.report(headroom, arguments=[], env={"XDG_DATA_HOME": tmp_path}).split())
    assert "compute.ini was passed over" in said and "typical of this CPU" in said
