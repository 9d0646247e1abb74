#!/bin/bash
# Tries settings that need no rebuild, in one allocation. Edit down to the line of dashes.
# If the time runs out, submit it again: finished runs are kept.
#SBATCH --job-name=tune
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=32
#SBATCH --hint=nomultithread
#SBATCH --time=01:00:00

program=(./app input) # runs many times; {ranks} and {threads} in a word stand for the counts
threads=1,2,4         # in a rank; each must divide --ntasks-per-node, and 1 alone for pure MPI
budget=55m            # a little under --time
check=''              # a shell command that tests each run, such as: 'grep -q CONVERGED'
results=tuning
launcher=srun # or mpirun
# -------------------------------------------------------------------------------------------------
set -uo pipefail

# Some versions of Slurm set SLURM_NTASKS only after --ntasks.
tasks=${SLURM_NTASKS:-$((SLURM_JOB_NUM_NODES * ${SLURM_NTASKS_PER_NODE:-1}))}

# The allocation has a task for each core. Layouts regroup them with --cpus-per-task.
headroom tune --launcher "$launcher" --cores "$tasks" --threads "$threads" --budget "$budget" \
    ${check:+--check "$check"} -o "$results" -- "${program[@]}"
