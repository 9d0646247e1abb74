"""Page faults and the allocator."""

from pairs import Pair

C = "gcc -O2 -g -fopenmp $PROGRAMS/faulting.c -lm -o faulting"
CXX = "g++ -O2 -g -fopenmp $PROGRAMS/faulting.cpp -o vector"
FORTRAN = "gfortran -O2 -g -fopenmp $PROGRAMS/faulting.f90 -o work"
ADVISED = "The advised `malloc` settings"

PAIRS = [
    Pair("faults-heap", "page_faults", ADVISED, "./faulting heap 500", build=C),
    Pair("faults-large", "page_faults", ADVISED, "./faulting large 45", build=C, threads=2),
    Pair("faults-private", "page_faults", ADVISED, "./faulting private 20", build=C, threads=2),
    Pair("faults-mapped", "page_faults", "One mapping for all steps", "./faulting mapped 110",
         "./faulting kept 110", C),
    Pair("faults-c++", "page_faults", ADVISED, "./vector 35", build=CXX, threads=2),
    Pair("faults-fortran", "page_faults", ADVISED, "./work 35", build=FORTRAN),
    Pair("faults-numpy", "page_faults", ADVISED, "/usr/bin/python3 $PROGRAMS/faulting.py 1024 300"),
    Pair("small-blocks", "allocator", "Buffers that are kept", "./faulting small 140",
         "./faulting reused 140", C),
]
