"""Spends the same CPU time in each of several ways. The argument is python_callee.c's library."""

import asyncio
import ctypes
import fractions
import sys
import threading
import time

EACH_S = 0.16
CALLBACK = ctypes.CFUNCTYPE(None)
library = ctypes.CDLL(sys.argv[1])


def burn(seconds=EACH_S):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for i in range(20000): i * i % 7  # noqa: E701 The hot line.


def plain():
    burn()


def generator():
    for _ in range(8):
        yield burn(EACH_S / 8)


def consumer():
    return list(generator())


async def coroutine():
    for _ in range(4):
        await asyncio.sleep(0)
        burn(EACH_S / 4)


def called_back():
    burn()


def through_c():
    library.call_back(CALLBACK(called_back))


def into_c():
    library.native_work(ctypes.c_double(EACH_S))


def beside_team():
    time.sleep(EACH_S)


def into_team():
    library.team_work(ctypes.c_double(EACH_S), CALLBACK(beside_team))


def in_standard_library():
    end = time.thread_time() + EACH_S
    while time.thread_time() < end:
        sum(map(fractions.Fraction, range(1, 300), range(2, 301)))


def recursive(depth):
    return recursive(depth - 1) if depth else burn()


class Grid:
    def __init__(self):
        burn()


def asleep():
    time.sleep(2 * EACH_S)


def first_thread():
    burn()


def second_thread():
    burn()


def compiled_again_and_again():
    """Each function is freed before the next is made, mostly at the same address."""
    for name in ["made_first", "made_again"] * 4:
        names = {"burn": burn}
        exec(f"def {name}(): burn({EACH_S / 4})", names)
        names.pop(name)()


plain()
consumer()
asyncio.run(coroutine())
through_c()
into_c()
into_team()
in_standard_library()
recursive(700)
Grid()
threads = [threading.Thread(target=target) for target in (first_thread, second_thread, asleep)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
compiled_again_and_again()
