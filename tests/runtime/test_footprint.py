"""What the preload brings into a process, and what it takes from it."""

import re
import sys

import pytest

from support.awkward import COUNTING, GNU_OPENMP, OPEN_MPI, SERIAL, TWO_RANKS, marked, preloaded
from support.counters import fake_pmu
from support.harness import MPIRUN, call
from support.jobs import names

INTERPOSED = """
    _Exit _exit __asan_default_options __cyg_profile_func_enter __sysv_signal bsd_signal dlclose
    dlsym __gmon_start__
    execl execle execlp execv execve execvp execvpe exit fexecve setns unshare close_range
    ompt_start_tool pthread_barrier_wait pthread_cond_clockwait pthread_cond_timedwait
    pthread_cond_wait pthread_create pthread_join pthread_mutex_lock pthread_mutex_timedlock
    pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_sigmask sem_clockwait sem_timedwait sem_wait
    sigaction signal sigprocmask sysv_signal
    cnd_timedwait cnd_wait mtx_lock mtx_timedlock thrd_create thrd_join
    daemon dlopen execveat pthread_spin_lock sigset ssignal
    __longjmp_chk _longjmp longjmp sigaltstack siglongjmp""".split()


def symbols(library, which):
    """Without their versions, which nm also lists as absolute symbols."""
    lines = call(["nm", "-D", which, library]).stdout.splitlines()
    return {line.split()[-1].partition("@")[0] for line in lines if " A " not in line}


def test_the_export_list(headroom):
    exported = symbols(headroom.library, "--defined-only")
    families = re.compile(r"P?MPIX?_|GOMP_|omp_|__kmpc_|headroom_|hr_")
    assert sorted(name for name in exported if not families.match(name)) == sorted(INTERPOSED)
    assert ({name for name in exported if name.startswith("PMPI_")}
            == {"P" + name for name in exported if name.startswith("MPI_")})
    for_the_plugin = symbols(next(headroom.prefix.glob("lib/headroom/mpi/*/mpi.so")),
                             "--undefined-only")
    assert {name for name in exported if name.startswith("hr_")} - for_the_plugin == set()


def test_it_needs_only_the_c_library(headroom):
    needed = re.findall(r"NEEDED +([^.]+)", call(["objdump", "-p", headroom.library]).stdout)
    assert "libc" in needed and set(needed) <= {"libc", "ld-linux-x86-64"}


def test_an_unprofiled_process_gets_no_library_thread_handler_or_descriptor(headroom):
    def libraries(result):
        return set(re.findall(r"/(lib[^/.]+)\.so", result.stdout))

    def threads_and_signals(result):
        return re.findall(r"^(?:Threads|SigCgt|SigBlk):.*", result.stdout, re.M)

    look = ["cat", "/proc/self/maps", "/proc/self/status"]
    with_us, without = preloaded(headroom, *look), call(look)
    assert libraries(with_us) - libraries(without) == {"libheadroom"}
    assert threads_and_signals(with_us) == threads_and_signals(without)
    assert preloaded(headroom, "ls", "/proc/self/fd").stdout.split() == ["0", "1", "2", "3"]


def test_a_whole_script_runs_as_before(headroom, slurm):
    script = f"""ls -d /usr | sort; srun -n 1 echo step; {" ".join(MPIRUN)} -n 2 echo rank
        {sys.executable} -c 'import threading; threading.Thread(target=print, args=[1]).start()'
        (exit 3) & wait $!"""
    result = preloaded(headroom, "bash", "-c", script, status=3,
                       env={**slurm.env, "HEADROOM_TYPO": "1"})
    assert (result.stdout, result.stderr) == ("/usr\nstep\nrank\nrank\n1\n", "")
    assert names(headroom.folder) == []


def test_a_preloaded_launcher_leaves_the_profile_to_its_program(headroom, build):
    assert preloaded(headroom, *TWO_RANKS, build(OPEN_MPI), "plain").stdout == "done\n"
    assert names(headroom.folder) == ["a.h5"]
    assert headroom.report("a.h5")["run"]["ranks"] == 2


@pytest.mark.parametrize("scenario, env", [("handlers", {}), ("plain", {"HEADROOM_DISABLE": "1"})])
def test_no_region_or_no_wish_means_no_profile(headroom, build, scenario, env):
    result = preloaded(headroom, build(GNU_OPENMP), scenario, env=env)
    assert (result.stdout, result.stderr, names(headroom.folder)) == ("done\n", "", [])


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("ahead", ["NOTHING", "A_LOCK", "A_REGION", "A_PLUGIN"])
def test_a_program_that_links_openmp_is_measured_only_if_it_can_reach_a_region(headroom, build,
                                                                               compiler, ahead):
    program = build(f"{compiler} -fopenmp -DAHEAD_IS_{ahead} links_openmp.c")
    result = preloaded(headroom, program, env=COUNTING)
    untouched = result.stdout == call([program]).stdout
    assert untouched == (ahead in ("NOTHING", "A_LOCK"))
    assert (result.stderr, names(headroom.folder)) == ("", [])


def test_the_default_counters_start_papi_only_where_there_is_a_pmu(headroom, build):
    def papi_was_loaded(env):
        marked(headroom, "true", env={**env, "LD_DEBUG": "files", "LD_DEBUG_OUTPUT": "loader"})
        logs = [log.read_text() for log in headroom.folder.glob("loader.*")]
        return any("file=libpapi" in log for log in logs)

    assert not papi_was_loaded(fake_pmu(build, "absent"))
    assert papi_was_loaded(fake_pmu(build))


def test_a_program_built_with_address_sanitizer_starts(headroom, build):
    result = marked(headroom, build(f"{SERIAL} -fsanitize=address"), "plain")
    assert result.stdout == "done\n" and headroom.report("a.h5")["run"]["complete"]


def test_secrets_stay_out_of_the_profile(headroom, build):
    secrets = ["AWS_SECRET_ACCESS_KEY", "DATABASE", "SLURM_JWT", "HEADROOM_TOKEN", "UCX_IB_PKEY",
               "I_MPI_AUTH_METHOD", "FI_proxy_password", "MPICH_DB_PASS"]
    preloaded(headroom, build(OPEN_MPI), "plain", launcher=TWO_RANKS,
              env={"OMP_SCHEDULE": "guided,77", **dict.fromkeys(secrets, "hunter2")})
    dump = call(["h5dump", "-w", "0", headroom.folder / "a.h5"]).stdout
    assert "guided,77" in dump and "hunter2" not in dump and "precondition_transports" not in dump
