"""In real runs of programs with one flaw, that flaw is the first finding."""

import os

import pytest

from support.harness import PASSIVE, retried, timing

pytestmark = pytest.mark.alone

MPI = "mpicc.openmpi -O2 -g -DWITH_MPI parallel.c"
OPENMP = "gcc -O2 -g -fopenmp parallel.c"
HYBRID = "mpicc.openmpi -O2 -g -fopenmp -DWITH_MPI parallel.c"
TWO_RANKS, TWO_THREADS = dict(ranks=2), dict(threads=2)
BOTH = dict(ranks=2, threads=2, env=PASSIVE)
FIRST_PU = min(os.sched_getaffinity(0))
ONE_CORE = dict(threads=2, env={"OMP_PLACES": f"{{{FIRST_PU}}},{{{FIRST_PU}}}",
                                "OMP_PROC_BIND": "true", **PASSIVE})
# With no other core to move to, sharing one is a lack of cores.
SHARING = ["shared_core", "oversubscribed"]


@pytest.mark.parametrize("source, arguments, options, kinds, function", [
    (MPI, "rank-skew 2,1", TWO_RANKS, ["rank_imbalance"], None),
    (MPI, "rank-rotate 2,1", TWO_RANKS, ["serialisation"], None),
    (MPI, "pipeline 1", TWO_RANKS, ["serialisation"], "pipeline"),
    (MPI, "bulk 1", TWO_RANKS, ["network"], "bulk"),
    (OPENMP, "thread-skew 2,1", TWO_THREADS, ["thread_imbalance"], "thread_skew"),
    (OPENMP, "thread-rotate 2,1", TWO_THREADS, ["thread_imbalance"], "thread_rotate"),
    (OPENMP, "amdahl 1,1", TWO_THREADS, ["serial_code"], None),
    (OPENMP, "critical 1", TWO_THREADS, ["locks"], "critical"),
    (OPENMP, "tasks 2", TWO_THREADS, ["healthy"], None),
    (HYBRID, "thread-skew 4,2,2,1 sleep", BOTH, ["rank_imbalance", "thread_imbalance"], None),
    (HYBRID, "funnelled 4,2 sleep", BOTH, ["rank_imbalance"], None),
    (OPENMP, "thread-skew 2,2", ONE_CORE, SHARING, None),
    ("gcc -O2 -g synced_writes.c", "", {}, ["file_io"], None),
    ("gcc -O0 -g -DITERATIONS=100000 hot.c", "", {}, ["optimisation"], None),
])
def test_first_finding(headroom, build, source, arguments, options, kinds, function):
    def check():
        findings = headroom.measure(build(source), *arguments.split(), **options)["findings"]
        assert all(finding["evidence"] and finding["advice"] for finding in findings)
        with timing():
            assert findings[0]["kind"] in kinds, findings
            assert function in (None, findings[0]["function"])
    retried(check)
