#!/bin/bash
# Profiles one MPI and OpenMP run by preloading the library. Edit down to the line of dashes.
#SBATCH --job-name=hybrid
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --hint=nomultithread
#SBATCH --time=00:30:00

program=(./app input)
launcher=srun # or mpirun
prefix=$(dirname "$(realpath "$(command -v headroom)")")/..
# -------------------------------------------------------------------------------------------------
set -euo pipefail

threads=${SLURM_CPUS_PER_TASK:-1}
export OMP_NUM_THREADS=$threads OMP_PLACES=cores OMP_PROC_BIND=close
if [[ $launcher == srun ]]; then
    # From Slurm 22.05, srun does not take --cpus-per-task over from sbatch.
    launch=(srun --cpus-per-task="$threads" --cpu-bind=cores)
elif [[ $("$launcher" --version) == *HYDRA* ]]; then
    launch=("$launcher" -bind-to "core:$threads")
else
    launch=("$launcher" --map-by "slot:PE=$threads" --bind-to core -x LD_PRELOAD -x HEADROOM_OUTPUT
            -x HEADROOM_SHORTEST_RUN)
fi

profile=headroom-$SLURM_JOB_ID.h5
export HEADROOM_SHORTEST_RUN=0 # A site may keep only long runs.
LD_PRELOAD=$prefix/lib/libheadroom.so HEADROOM_OUTPUT=$profile "${launch[@]}" "${program[@]}"
"$prefix/bin/headroom" report "$profile"
