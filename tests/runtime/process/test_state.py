"""The whole state that a process can see of itself is the same with and without Headroom."""

import re
import signal

import pytest

from support.awkward import COUNTING, GENTLE
from support.counters import SKYLAKE, fake_pmu
from support.harness import MPIRUN, call

SOURCE = "-O2 -D_GNU_SOURCE -pthread state.c -lm"
PR_GET_PDEATHSIG = 2


def at_most(more):
    return lambda plain, profiled: int(profiled) - int(plain) <= more


def anything(plain, profiled):
    return True


# Stages and items, as regular expressions; how far they may differ; and why.
ALLOWED = [
    (".*", "variable (LD_PRELOAD|HEADROOM_OUTPUT|HEADROOM_RUN)", anything,
     "They start Headroom."),
    (".*", "variable (OMPI_MCA_mca_base_env_list_internal|PMIX_MCA_pmdl_ompi_include_envars)",
     lambda plain, profiled: profiled == "as at the start",
     "`headroom run` has mpirun pass those on to other nodes."),
    (".*", f"prctl {PR_GET_PDEATHSIG}", lambda plain, profiled: int(profiled) == signal.SIGKILL,
     "A program dies with `headroom run`, which cannot pass SIGKILL on."),
    (".*", "threads", at_most(2), "Headroom's own threads take and save the measurements."),
    (".*", "thread keys", at_most(1), "A key's destructor tells Headroom that a thread ends."),
    (".*", "low descriptors", at_most(1), "The spool."),
    (".*", "descriptors", at_most(1 + 3 * 10),
     "That, and the ten events behind the default counters in each of three threads."),
    (".*", "children used resources", anything,
     "Helpers run PAPI and hwloc and resolve symbols; the kernel adds up all children's use."),
    ("start|MPI_Init", "dlerror", lambda plain, profiled: profiled == "none",
     "A wrapper's first call looks up the real function, and glibc's dlsym drops an unread error."),
    ("start", "dlerror", lambda plain, profiled: "libomp" in profiled,
     "libomp leaves an error of its own, and looks for other symbols if it has a tool."),
    ("start|thread start|MPI_Finalize", "inexact flag", lambda plain, profiled: plain == "0",
     "Headroom rounds as it starts a thread's timer, like nearly all arithmetic."),
]


def allowed(stage, item, plain, profiled):
    return any(re.fullmatch(stages, stage) and re.fullmatch(items, item) and holds(plain, profiled)
               for stages, items, holds, _ in ALLOWED)


@pytest.fixture(params=["software events", "a stand-in PMU", "failing counters"])
def counters(request, build):
    return {"software events": COUNTING,
            "a stand-in PMU": {**SKYLAKE, **fake_pmu(build)},
            "failing counters": {"HEADROOM_COUNTERS": "NO_SUCH_EVENT"}}[request.param]


def compare(headroom, counters, plain_command, profiled_command, last_stages):
    """Runs both commands, and expects no difference but those allowed."""
    env = {**GENTLE, **counters, "HEADROOM_QUIET": "yes", "TZ": "XYZ-3"}
    results = [call(command, cwd=headroom.folder, env=env, timeout=60)
               for command in (plain_command, profiled_command)]
    plain, profiled = ({(stage, item): value for stage, item, value in
                        (line.split("\t") for line in result.stdout.splitlines())}
                       for result in results)
    assert {stage for stage, _ in plain} >= {"start", "thread", "work", "exit", *last_stages}
    assert headroom.report("a.h5")["run"]["complete"]
    differences = [(*key, plain.get(key), profiled.get(key)) for key in {**plain, **profiled}
                   if plain.get(key) != profiled.get(key)]
    unexpected = [" | ".join(map(str, one)) for one in differences if not allowed(*one)]
    assert not unexpected, "stage | item | without | with Headroom\n" + "\n".join(unexpected)
    assert results[0].stderr == results[1].stderr


def with_preload(headroom, counters):
    libraries = [headroom.library, *filter(None, [counters.get("LD_PRELOAD")])]
    return ["env", f"LD_PRELOAD={':'.join(map(str, libraries))}", "HEADROOM_OUTPUT=a.h5"]


def test_a_serial_program(headroom, build, counters):
    program = build(f"gcc {SOURCE}")
    compare(headroom, counters, [program], [*headroom.launcher("a.h5"), program], [])


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_an_openmp_program(headroom, build, counters, compiler):
    program = build(f"{compiler} -fopenmp {SOURCE}")
    compare(headroom, counters, [program], [*with_preload(headroom, counters), program],
            ["region", "worker"])


def test_an_mpi_program(mpi, counters):
    program = mpi.build("mpicc", f"-DWITH_MPI {SOURCE}")
    launcher = MPIRUN if mpi.name == "openmpi" else ["mpirun.mpich"]

    def two_ranks(*command):
        """Rank 0, which does most at the end, is the one that is heard."""
        return [*launcher, "-n", 1, *command, ":",
                "-n", 1, "sh", "-c", 'exec "$@" >/dev/null', "sh", *command]

    compare(mpi, counters, two_ranks("env", program),
            two_ranks(*with_preload(mpi, counters), program), ["MPI_Init", "MPI_Finalize"])
