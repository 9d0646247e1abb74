"""NumPy temporaries: faulting.py KIBIBYTES STEPS. From 4 MiB on, NumPy asks for huge pages."""

import sys

import numpy


def step(field):
    parts = [field * weight for weight in range(1, 7)]  # temporaries touches
    return sum(float(numpy.sqrt(part, out=part).sum()) for part in parts)


FIELD = numpy.ones(int(sys.argv[1]) * 128)
print(sum(step(FIELD) for _ in range(int(sys.argv[2]))))
