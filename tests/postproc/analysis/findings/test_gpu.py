"""Time beneath a GPU's runtime is named as waiting for it, with a stand-in library and PoCL."""

import pytest
from pytest import approx

from support.harness import PASSIVE, PROGRAMS, call, retrying, row, timing
from support.sets import document, notes, save
from support.synthetic import IS_BLOCKED, Synthetic

WRONG_ADVICE = {"healthy", "locks", "off_cpu", "file_io", "serial_code", "thread_imbalance"}


def kinds(result):
    return {finding["kind"] for finding in result["findings"]}


def line_of(text):
    lines = (PROGRAMS / "gpu_host.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


@pytest.fixture(scope="module")
def host(build):
    library = build("gcc -O2 -g -shared -fPIC fake_gpu.c", "libcuda.so.1")
    return build(f"gcc -O2 -g -fopenmp gpu_host.c {library}")


@retrying
def test_each_way_to_wait_is_found_by_path(headroom, host):
    result = headroom.measure(host, "every-wait")
    assert result["gpu"]["runtime"] == "CUDA"
    assert [thread["role"] for thread in result["threads"]] == ["main", "gpu"]
    assert not kinds(result) & WRONG_ADVICE
    finding, waits = row(result["findings"], kind="gpu_wait"), result["gpu_waits"]
    with timing():
        assert result["efficiency"]["parallel"] > 0.95
        assert result["gpu"]["share"] == approx(0.9, abs=0.1)
        assert (finding["function"], finding["line"]) == ("solve", line_of("gpuSpin(300)"))
        spin = row(waits, call="gpuSpin")
        assert spin["path"].endswith("every_wait;solve;gpuSpin")
        assert (spin["spinning_s"], spin["blocked_s"]) == approx((0.3, 0), abs=0.04)
        for function in ["copy_back", "finish", "drain"]:
            wait = row(waits, function=function)
            assert (wait["spinning_s"], wait["blocked_s"]) == approx((0, 0.2), abs=0.06)


def test_a_run_that_never_waits_is_still_not_healthy(headroom, host):
    result = headroom.measure(host, "no-wait")
    assert row(result["findings"], kind="gpu_wait")["basis"] == "verdict"
    assert "healthy" not in kinds(result)


def test_a_team_that_waits_for_the_gpu_has_no_serial_code_to_mend(headroom, host):
    result = headroom.measure(host, "between-regions", threads=2, env=PASSIVE)
    assert "gpu_wait" in kinds(result)
    assert not kinds(result) & {"healthy", "serial_code"}


def test_without_samples_the_time_is_unknown(headroom, host):
    result = headroom.measure(host, "one-wait", env={"HEADROOM_SAMPLE_RATE": 0})
    assert result["gpu"]["spinning_s"] is result["gpu"]["blocked_s"] is None
    assert "sampling was off" in row(result["findings"], kind="gpu_wait")["evidence"]
    assert "healthy" not in kinds(result)


@retrying
def test_pocl(headroom, build, tmp_path):
    output = headroom.new_name()
    done = call([*headroom.launcher(output), build("gcc -O2 -g opencl.c -lOpenCL")], status=None,
                env={"POCL_CACHE_DIR": tmp_path / "cache"})
    if "wrong: platform" in done.stderr:
        pytest.skip("needs an OpenCL platform, such as PoCL")
    result = headroom.report(output)
    assert result["gpu"]["runtime"] == "OpenCL" and result["run"]["threads"] == 1
    assert "gpu_wait" in kinds(result)
    assert not kinds(result) & (WRONG_ADVICE | {"vectorise_loop", "page_faults"})
    with timing():
        wait = row(result["gpu_waits"], path="main;step;clFinish")
        assert wait["blocked_s"] == approx(float(done.stdout), rel=0.25)
        assert result["efficiency"]["parallel"] > 0.9


def waiting_in(library, *calls, seconds=6, blocked=False, state="useful", **thread):
    """A run of 10 s. The last call is inside the library."""
    run = Synthetic()
    run.rank(10, [dict(cpu_s=10 - seconds * blocked, **{"looks": 100, **thread})])
    run.function(calls[-1], f"/opt/gpu/{library}")
    run.path("main", "on_host", cpu_s=10 - seconds)
    run.path("main", "solve", *calls, cpu_s=seconds, state=state,
             activity=IS_BLOCKED if blocked else 0)
    return run


@pytest.mark.parametrize("library, entry, runtime, advice", [
    ("libcudart.so.12", "cudaDeviceSynchronize", "CUDA", "Synchronise less"),
    ("libcuda.so.550.54.15", "cuCtxSynchronize", "CUDA", "Synchronise less"),
    ("libamdhip64.so.6", "hipMemcpy", "HIP", "pinned"),
    ("libhsa-runtime64.so.1", "hsa_amd_memory_pool_allocate", "HIP", "Allocate once"),
    ("libOpenCL.so.1", "clBuildProgram", "OpenCL", "start-up"),
    ("libze_loader.so.1", "zeCommandListAppendLaunchKernel", "Level Zero", "fewer and larger"),
    ("libsycl.so.7", "wait", "SYCL", "Synchronise less"),
    ("libomptarget.so.14", "__tgt_target_data_update", "OpenMP or OpenACC offload", "pinned"),
    ("libgomp-plugin-nvptx.so.1", "GOMP_OFFLOAD_run", "OpenMP or OpenACC offload", "Synchronise"),
])
def test_runtimes_and_advice(report, library, entry, runtime, advice):
    result = report(waiting_in(library, entry))
    assert result["gpu"] == {"runtime": runtime, "spinning_s": 6, "blocked_s": 0,
                             "share": approx(0.6)}
    finding = result["findings"][0]
    assert (finding["kind"], finding["function"]) == ("gpu_wait", "solve")
    assert (finding["speedup"], finding["speedup_high"]) == (None, approx(2.5))
    assert advice in finding["advice"]


@pytest.mark.parametrize("entry, seconds, found", [
    ("clGetPlatformIDs", 0.1, False), ("clGetPlatformIDs", 1, True), ("clFinish", 0.1, True)])
def test_a_short_look_for_devices_is_no_use_of_one(report, entry, seconds, found):
    result = report(waiting_in("libOpenCL.so.1", entry, seconds=seconds))
    assert ("gpu_wait" in kinds(result)) == found


def test_a_cuda_runtime_that_is_linked_into_the_program(report):
    result = report(waiting_in("libcuda.so.1", "cudaMemcpy", "libcudart_static_4d8b", "inner"))
    assert row(result["gpu_waits"], call="cudaMemcpy")["function"] == "solve"


def test_what_a_gpu_aware_mpi_asks_for_stays_mpis(report):
    result = report(waiting_in("libcuda.so.1", "cuMemcpy", state="mpi", mpi_s=6))
    assert result["gpu"]["spinning_s"] == 0


def test_where_the_look_is_refused_blocked_time_is_unknown(report):
    result = report(waiting_in("libcuda.so.1", "cuMemcpy", looks=-1))
    assert (result["gpu"]["spinning_s"], result["gpu"]["blocked_s"]) == (6, None)
    assert result["not_measured"]["gpu.blocked_s"]
    assert "at least 60.0%" in result["findings"][0]["evidence"]


def test_compare_names_a_longer_wait(headroom, tmp_path):
    sides = [save(waiting_in("libcuda.so.1", "cuMemcpy", seconds=seconds, blocked=True),
                  tmp_path / f"{seconds}.h5") for seconds in (2, 6)]
    result = document(headroom, "compare", *sides)
    assert row(result["unseen"], key="gpu_wait_s")["values"] == [2, 6]
    assert "Waits for a GPU take 6.00 s in r1, and 2.00 s in r0" in notes(result)
