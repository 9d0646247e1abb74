#!/bin/bash
# Reads what array.sbatch left, whether or not all of its tasks succeeded:
#   sbatch --dependency=afterany:$job array-analysis.sbatch array-$job
#SBATCH --job-name=array-analysis
#SBATCH --ntasks=1
#SBATCH --time=00:05:00

results=${1:?name the folder of the array, as in array-1234}
# -------------------------------------------------------------------------------------------------
set -euo pipefail

headroom scaling -- "$results"
headroom scaling --format html -o "$results/scaling.html" -- "$results"
