"""Profiles of loops written in assembly, with samples chosen by the test."""

import re

from support.harness import call
from support.synthetic import Synthetic

ZEN_3 = dict(vendor="AuthenticAMD", family=25, model=1, vector_isa="avx2")
SKYLAKE_SP = dict(vendor="GenuineIntel", family=6, model=0x55, vector_isa="avx512")


def loop(body):
    """A counted loop round some instructions, with its time at the first of them."""
    return f"top: hot: {body}; add rax, 1; cmp rax, rcx; jne top; ret"


class Assembled(Synthetic):
    def __init__(self, folder, cpu=None, threads=1):
        super().__init__()
        self.folder = folder
        self.rank(window_s=10, threads=[{}] * threads)
        self.add("machines", **{"machine": 1, "architecture": "x86_64", "model_name": "Test CPU",
                                **(cpu or ZEN_3)})
        self.add("nodes", host="node0", machine=1)

    def code(self, name, text, thread=0, **seconds):
        """Add a function. Each keyword gives the time at the label of that name."""
        source, objects, binary = (self.folder / f"code.{end}" for end in ("s", "o", "bin"))
        source.write_text(f".intel_syntax noprefix\n{text}\n")
        call(["as", source, "-o", objects])
        call(["objcopy", "-O", "binary", "-j", ".text", objects, binary])
        labels = {label: int(at, 16) for at, label in
                  re.findall(r"(\w+) t (\w+)", call(["nm", objects]).stdout)}
        code, index = binary.read_bytes(), len(self.tables["functions"])
        start = self.function(name, size_bytes=len(code), code_start=len(self.tables["code"]))
        self.tables["code"] += [{"byte": byte} for byte in code]
        for label, cpu_s in seconds.items():
            address = {**start, "offset": start["offset"] + labels[label]}
            if labels[label]:
                self.add("locations", function=index, **address)
            self.sample(address, cpu_s, thread=thread)
        return start

    def report(self, headroom, **options):
        self.write(self.folder / "loops.h5")
        return headroom("report", "--view", "loops", *options.pop("arguments", ["--format=json"]),
                        "loops.h5", **options).stdout
