#!/usr/bin/env bash
#SBATCH --job-name=poplake-campaign
#SBATCH --cpus-per-task=8
#SBATCH --mem=8G
#SBATCH --time=02:00:00
#
# Usage: POPLAKE_LAKE=... NIGHTLY_APP=... sbatch --array=0-15 deploy/campaign.sbatch LIST [FLAG...]
#
# Shares out the traces that LIST names, one per line, among the tasks of an array with consecutive indices.
# The flags are those of `poplake ingest`. Submitting again adds only the runs that are missing.
set -euo pipefail

mapfile -t traces < <(grep . "$1")
((${#traces[@]} > 0)) || { echo "$1 names no trace" >&2; exit 2; }
share=()
for ((index = SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN; index < ${#traces[@]}; index += SLURM_ARRAY_TASK_COUNT)); do
    share+=("${traces[index]}")
done
if ((${#share[@]} > 0)); then
    deploy/nightly.sh ingest "${@:2}" -- "${share[@]}"
fi
