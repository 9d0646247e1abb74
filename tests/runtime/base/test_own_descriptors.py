"""The files that Headroom's thread opens take no number from the program."""

import pytest

from support.awkward import SERIAL, marked, preloaded

NO_CLOSE_RANGE = "gcc -O2 -pthread -DFORBIDDEN=436 no_counters.c"


@pytest.mark.parametrize("has_close_range", [True, False], ids=["new kernel", "old kernel"])
def test_the_lowest_free_descriptor_stays_free(headroom, build, has_close_range):
    program = build("mpicc.openmpi -O2 -D_GNU_SOURCE lowest_descriptor.c")
    with_pipe = ["/bin/sh", "-c", 'mkfifo f; exec 7<>f 8<f 9>f 7<&-; exec "$@"', "sh"]
    kernel = [] if has_close_range else [build(NO_CLOSE_RANGE)]
    # Without a daemon or threads of MPI's, which would open files too.
    done = preloaded(headroom, program, 8, 9, launcher=[*kernel, *with_pipe],
                     env={"OMPI_MCA_ess_singleton_isolated": 1})
    assert done.stdout == "0 1\n"
    report = headroom.report("a.h5")
    assert report["blocked"] and report["run"]["complete"]


@pytest.mark.parametrize("env", [{}, {"HEADROOM_COUNTERS": "none"}])
def test_a_filter_that_kills_for_close_range_does_not_end_the_program(headroom, build, env):
    done = marked(headroom, build(f"{NO_CLOSE_RANGE} -DKILLS", "env"), build(SERIAL), "plain",
                  env=env)
    assert done.stdout == "done\n" and headroom.report("a.h5")["run"]["complete"]
