"""A lock answers as it does without Headroom, whatever its kind and whoever else watches it."""

import errno

from support.awkward import marked
from support.harness import call


def test_every_kind_of_lock_gives_the_same_answers(headroom, build):
    program = build("gcc -O2 -pthread lock_kinds.c")
    plain = call([program]).stdout
    assert f" {errno.EOWNERDEAD} 0 {errno.ENOTRECOVERABLE} {errno.ENOTRECOVERABLE} " in plain
    assert marked(headroom, program, timeout=20).stdout == plain


def test_thread_sanitizer_still_sees_the_order_of_locks(headroom, build):
    program = build("gcc -O1 -g -pthread -fsanitize=thread lock_kinds.c")
    assert "lock-order-inversion" in marked(headroom, program, "both-orders", status=66).stderr
