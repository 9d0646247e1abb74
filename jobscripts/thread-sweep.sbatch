#!/bin/bash
# Finds how many threads pay off, in one allocation. Edit down to the line of dashes.
# If the time runs out, submit it again: finished runs are kept.
#SBATCH --job-name=thread-sweep
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --hint=nomultithread
#SBATCH --time=01:00:00

program=(./app input) # {threads} in a word stands for the count
threads=1,2,4,8,16    # at most --cpus-per-task
repeats=3
results=thread-sweep
launcher=srun # or mpirun
# -------------------------------------------------------------------------------------------------
set -uo pipefail

# Some versions of Slurm set SLURM_NTASKS only after --ntasks.
tasks=${SLURM_NTASKS:-$((SLURM_JOB_NUM_NODES * ${SLURM_NTASKS_PER_NODE:-1}))}

# The sweep gives each run its own --cpus-per-task, and binds its threads to those cores.
headroom sweep --launcher "$launcher" --ranks "$tasks" --threads "$threads" \
    --repeat "$repeats" -o "$results" -- "${program[@]}"
status=$?
# Status 1 says that some runs failed, and the rest are still worth reading.
((status <= 1)) && headroom scaling -- "$results" && exit "$status"
