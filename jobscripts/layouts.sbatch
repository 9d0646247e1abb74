#!/bin/bash
# Finds the best ranks x threads on a fixed number of cores. Edit down to the line of dashes.
# If the time runs out, submit it again: finished runs are kept.
#SBATCH --job-name=layouts
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=32
#SBATCH --hint=nomultithread
#SBATCH --time=01:00:00

program=(./app input) # {ranks} and {threads} in a word stand for the counts
threads=1,2,4,8,16    # in a rank; each must divide --ntasks-per-node
repeats=3
results=layouts
launcher=srun # or mpirun
# -------------------------------------------------------------------------------------------------
set -uo pipefail

# Some versions of Slurm set SLURM_NTASKS only after --ntasks.
tasks=${SLURM_NTASKS:-$((SLURM_JOB_NUM_NODES * ${SLURM_NTASKS_PER_NODE:-1}))}

# The allocation has a task for each core. The sweep regroups them with --cpus-per-task.
headroom sweep --launcher "$launcher" --cores "$tasks" --threads "$threads" \
    --repeat "$repeats" -o "$results" -- "${program[@]}"
status=$?
# Status 1 says that some runs failed, and the rest are still worth reading.
((status <= 1)) && headroom scaling -- "$results" && exit "$status"
