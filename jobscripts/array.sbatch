#!/bin/bash
# A thread sweep as a job array: each index is a thread count. Edit down to the line of dashes, then:
#   job=$(sbatch --parsable array.sbatch)
#   sbatch --dependency=afterany:$job array-analysis.sbatch array-$job
#SBATCH --job-name=array
#SBATCH --array=1,2,4,8,16
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --hint=nomultithread
#SBATCH --time=00:30:00

program=(./app input) # {threads} in a word stands for the count
repeats=3
launcher=srun # or mpirun
# -------------------------------------------------------------------------------------------------
set -euo pipefail

# Some versions of Slurm set SLURM_NTASKS only after --ntasks.
tasks=${SLURM_NTASKS:-$((SLURM_JOB_NUM_NODES * ${SLURM_NTASKS_PER_NODE:-1}))}

# The sweep passes the count to the launcher as --cpus-per-task, and binds threads to those cores.
headroom sweep --launcher "$launcher" --ranks "$tasks" --threads "$SLURM_ARRAY_TASK_ID" \
    --repeat "$repeats" -o "array-$SLURM_ARRAY_JOB_ID/$SLURM_ARRAY_TASK_ID" -- "${program[@]}"
