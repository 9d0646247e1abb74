"""Profiles of loops in assembly whose arrays and rates are chosen by the test."""

import random

from support.assembled import Assembled, loop

KIB, MIB = 1 << 10, 1 << 20
# A Zen 3 server with a core for each MiB of L3, which therefore does not look like a guest.
NODE = dict(vendor="AuthenticAMD", family=25, model=1, vector_isa="avx2", l1d_bytes=32 * KIB,
            l2_bytes=512 * KIB, l3_bytes=32 * MIB)
CORES = 32
TRIAD = ("vmovsd xmm0, [rsi+8*rax]; vfmadd213sd xmm0, xmm1, [rdx+8*rax];"
         "vmovsd [rdi+8*rax], xmm0")
DIVISIONS = TRIAD.replace(";vmovsd [", ";" + 3 * "vdivsd xmm0, xmm0, xmm1;" + "vmovsd [")
SAMPLES, PERIOD_S = 100, 0.004


def apart(stream, element):
    return ((stream + 1) << 40) + 8 * element


class Swept(Assembled):
    """A run of 10 s, with each thread on the core of its number."""

    def __init__(self, folder, cpu=None, threads=1):
        super().__init__(folder, cpu or NODE, threads)
        self.threads = threads
        self.random = random.Random(1)
        self.tables["nodes"][0]["memory_bytes"] = 64 << 30
        for core in range(CORES):
            self.add("pus", machine=1, pu=core, core=core)
        for thread in range(threads):
            self.add("thread_pus", thread=thread, pu=thread, cpu_s=10)

    def sweep(self, name, body, seconds, array_bytes, iteration_s=None, trips=None, phase=0,
              after="", place=None, outer=None, arrays=3):
        """Add a loop in which each thread loads two arrays of its own and stores the others.

        Without `iteration_s`, sweeps are shorter than a sample. Loops of one phase take turns.
        Only the first thread has addresses. `after` is code that follows the function's return,
        and `outer` is the work of a loop round this one. `place(stream, element)` gives
        the addresses of another layout."""
        code = f"{loop(body)}; {after}"
        if outer:
            code = "again: mov rax, r9;" + code.replace("ret", f"{outer}; dec r8; jne again; ret")
        start = self.code(name, code, hot=seconds)
        if outer:
            start = {**start, "offset": start["offset"] + 3}  # Past that `mov`.
        for thread in range(1, self.threads):
            self.sample(start, seconds, thread=thread)
        first = len(self.tables["loop_streams"])
        for stream in range(arrays):
            self.add("loop_streams", **start, line_bytes=8, loads=int(stream < 2),
                     stores=int(stream >= 2))
        length = array_bytes // 8
        for sample in range(SAMPLES):
            sequence = 10000 * phase + sample // 4 * 40 + sample % 4 + first // 3 * 4
            at = (int(sequence * PERIOD_S / iteration_s) % length if iteration_s else
                  self.random.randrange(length))
            row = len(self.tables["loop_samples"])
            self.add("loop_samples", **start, sequence=sequence,
                     cpu_s=sequence * PERIOD_S, trips=trips or length,
                     left=(trips or length) - at % (trips or length))
            for stream in range(first, first + arrays):
                self.add("loop_addresses", sample=row, stream=stream, step_bytes=8,
                         address=(place or apart)(stream - first, at) + (first << 40))
        return start
