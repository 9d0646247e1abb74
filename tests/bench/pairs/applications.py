"""Real programs. LULESH is not packaged: set the variable LULESH to a build without MPI."""

import os

from pairs import Pair

# A slab of liquid that fills the lower 60% of its box, so that one rank has five times the atoms.
SLAB = """
units lj
processors 2 1 1
boundary f p p
lattice fcc 0.8442
region box block 0 40 0 10 0 10
create_box 1 box
region slab block 0.5 24 INF INF INF INF
create_atoms 1 region slab
mass 1 1.0
velocity all create 0.7 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neigh_modify every 20 delay 0 check no
fix 1 all nve
fix 2 all wall/reflect xlo EDGE xhi EDGE
if "${version} == fixed" then "balance 1.0 shift x 20 1.0"
run 400
"""
LAMMPS = "mpirun -n 2 lmp -in in.slab -log none -var version"
GROMACS = ("mpirun -n 2 gmx_mpi mdrun -s water/topol.tpr -ntomp 1 -nsteps 250 -notunepme "
           "-noconfout -nobackup")
LULESH = os.environ.get("LULESH", "lulesh2.0")

PAIRS = [
    Pair("lammps-slab", "rank_imbalance", "Its `balance` command", f"{LAMMPS} flawed",
         f"{LAMMPS} fixed", files={"in.slab": SLAB}, needs=["lmp"]),
    Pair("gromacs-pme", "rank_imbalance", "No separate rank for PME", f"{GROMACS} -npme 1",
         f"{GROMACS} -npme 0", "$PROGRAMS/../testbed/water-box water",
         timer=r"Time: +\S+ +(\S+)", needs=["gmx_mpi"]),
    Pair("lulesh", "page_faults", "The advised `malloc` settings", f"{LULESH} -s 30 -i 70",
         needs=[LULESH]),
]
