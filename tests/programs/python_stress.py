"""python_stress.py SEED STEPS: makes and frees frames, code, threads and processes.

It prints a sum that depends only on its arguments, and ends while daemon threads still run."""

import functools
import gc
import os
import random
import signal
import sys
import threading
import warnings


def leaf(x):
    return x + 1


def calls(rng):
    return sum(leaf(i) for i in range(rng.randrange(300)))


def callbacks(rng):
    numbers = sorted(range(rng.randrange(1, 200)), key=leaf)
    return functools.reduce(lambda a, b: a + leaf(b), numbers)


def deep(depth):
    return deep(depth - 1) + 1 if depth else 0


def recursion(rng):
    return deep(rng.randrange(900))


def fails(depth):
    return fails(depth - 1) if depth else 1 // depth


def exceptions(rng):
    try:
        return fails(rng.randrange(60))
    except ZeroDivisionError:
        return 1


def delegates(depth):
    yield from delegates(depth - 1) if depth else range(20)


def generators(rng):
    next(delegates(5))
    return sum(delegates(rng.randrange(30)))


def compiles(rng):
    number, names = rng.randrange(10**9), {}
    exec(compile(f"def made_{number}():\n return sum(range(3000))", f"<made {number}>", "exec"),
         names)
    return names.pop(f"made_{number}")()


def threads(rng):
    results = []
    thread = threading.Thread(target=lambda: results.append(calls(rng) + recursion(rng)))
    thread.start()
    thread.join()
    return results[0]


def collects(rng):
    return gc.collect(0) * 0


def forks(rng):
    if rng.randrange(20):
        return 0
    child = os.fork()
    if child == 0:
        os._exit((calls(rng) + recursion(rng) + threads(rng)) % 100)
    return os.waitpid(child, 0)[1]


def churn(rng):
    return rng.choice([calls, callbacks, recursion, exceptions, generators, compiles, threads,
                       collects, forks])(rng)


def on_signal(*_):
    return 0


def for_ever(rng):
    while True:
        calls(rng), callbacks(rng), recursion(rng), generators(rng)


seed, steps = map(int, sys.argv[1:])
warnings.simplefilter("ignore")  # Of forks beside threads.
sys.setswitchinterval(1e-4)
signal.signal(signal.SIGVTALRM, on_signal)
signal.setitimer(signal.ITIMER_VIRTUAL, 0.001, 0.001)
generator = random.Random(seed)
print(sum(churn(generator) for _ in range(steps)))
signal.setitimer(signal.ITIMER_VIRTUAL, 0)
for number in range(3):
    threading.Thread(target=for_ever, args=[random.Random(number)], daemon=True).start()
calls(generator)
